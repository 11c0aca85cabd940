"""How much of a checked data set is unsupported."""
