"""Figures, intervals and tests, from verdicts that are already there."""
