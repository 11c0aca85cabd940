"""Stages 3 to 5: the fitted models and cut-offs that turn features into labels."""
