"""The named settings of each published model."""
