"""The two papers: their corpus, training, tables and human studies."""
