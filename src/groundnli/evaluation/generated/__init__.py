"""Scoring generated sentences."""
