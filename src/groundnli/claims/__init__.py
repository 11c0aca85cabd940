"""What a claim's text tells by itself, with no model."""
