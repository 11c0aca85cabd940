"""Torch modules: tensors in, tensors out. docs/models.md has the formulas."""
