"""Training an adapter for the default judge on photos and their captions."""
