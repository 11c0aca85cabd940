"""Metrics. Judges are known here only by their protocol."""
