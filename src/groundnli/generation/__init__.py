"""The default generator, and verifying what any generator writes."""
