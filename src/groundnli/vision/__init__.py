"""Opening photos, and their features."""
