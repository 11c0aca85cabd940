"""Sources and sinks of rows, one module a format; and opening photos."""
