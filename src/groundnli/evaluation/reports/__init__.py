"""What `evaluate`, `audit` and `compare` show."""
