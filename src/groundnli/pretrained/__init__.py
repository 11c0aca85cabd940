"""The default judge: a photo scorer, a text scorer and their calibration."""
