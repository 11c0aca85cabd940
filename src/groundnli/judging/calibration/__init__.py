"""Turning signals into probabilities: heads, their files, and fitting them."""
