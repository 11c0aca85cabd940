"""The machine: devices and precision, model downloads, SQLite, safe file writes, progress."""
