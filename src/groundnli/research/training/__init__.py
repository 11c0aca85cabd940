"""Making a run: the loop, its checkpoints, and resuming."""

from groundnli.core.errors import needing_extra

with needing_extra("torch", "Training"):
    import accelerate  # noqa: F401
    import torch  # noqa: F401
