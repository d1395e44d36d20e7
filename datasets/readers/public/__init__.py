"""The public data sets, as downloaded."""
