"""Collecting on plain prompts: one reply from each model, graded and checked."""
