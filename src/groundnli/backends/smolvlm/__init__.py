"""The tuned back end for the SmolVLM and Idefics3 family."""
