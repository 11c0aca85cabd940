"""What asks the models: about a photo, about a premise, and what kind of thing a part says."""
