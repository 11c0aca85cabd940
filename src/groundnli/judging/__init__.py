"""The default judge: signals, presets, and the calibration that makes probabilities of them."""
