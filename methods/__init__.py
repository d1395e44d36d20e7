"""Turn labelled and unlabelled windows into a classifier."""
