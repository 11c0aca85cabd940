"""A run's folder, and the model in it as a judge or a generator."""
