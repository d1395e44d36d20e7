"""A frame of trials into statistics, tables and figures."""
