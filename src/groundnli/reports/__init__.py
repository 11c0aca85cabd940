"""Plots, tables and HTML, made from plain results."""
