"""Exact values in a text: numbers, units, dates, ids and names, and how two of them compare."""
