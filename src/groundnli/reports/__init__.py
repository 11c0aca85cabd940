"""The kit for tables, plots and HTML."""
