"""A curator's loop: check, review, export, calibrate; and explaining a verdict."""
