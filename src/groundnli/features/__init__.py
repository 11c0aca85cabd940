"""A backbone's vectors for photos, and their store. Audits and trained models share them."""
