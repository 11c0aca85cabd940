"""Recipes, batching, the training loop, and runs on disk."""
