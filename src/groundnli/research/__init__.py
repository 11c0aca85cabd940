"""The two papers: their corpus, models, training, tables and human studies."""
