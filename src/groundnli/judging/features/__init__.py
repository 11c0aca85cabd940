"""Stage 2, read: asking the models about each fact, and naming their answers as features."""
