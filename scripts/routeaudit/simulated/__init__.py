"""Seeded simulators with a known truth, for the demo and for testing the statistics."""
