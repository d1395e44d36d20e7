"""A frame of trials into statistics and tables."""
