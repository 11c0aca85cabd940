"""Fetching, building, describing and splitting the corpus."""
