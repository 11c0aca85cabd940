"""Copying an input in its own format, but for the records that a curator changes."""
