"""Choose what a report shows from all that a store holds."""
