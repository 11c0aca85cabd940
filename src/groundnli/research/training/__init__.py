"""Making a run: the loop, its checkpoints, and resuming."""
