"""From results and decisions to a cleaned data set."""
