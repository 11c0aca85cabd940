"""The contract that every other layer shares: examples, verdicts, judges and errors."""
