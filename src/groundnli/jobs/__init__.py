"""Long passes over a file: which rows, the runner, its journal, and the Ray engine."""
