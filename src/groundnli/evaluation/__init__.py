"""Scoring, auditing and comparing systems. Judges are known here only by their protocol."""
