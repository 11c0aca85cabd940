"""Trained models: their architectures, word vectors and recipes, and the runs that hold them."""
