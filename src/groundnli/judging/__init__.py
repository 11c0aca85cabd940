"""The default judge. `pipeline.py` shows a claim's way through its five stages."""
