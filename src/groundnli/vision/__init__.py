"""Opening photos."""
