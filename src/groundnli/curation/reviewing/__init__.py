"""A curator's pass over the results of `check`."""
