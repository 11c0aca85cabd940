"""A trained model's tokens and word vectors."""
