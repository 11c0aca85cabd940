"""Tables of examples, the corpus and its splits, tokens and vocabulary."""
