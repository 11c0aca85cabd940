"""Long, resumable jobs: the runner, its inputs, its journal, and the local and Ray engines."""
