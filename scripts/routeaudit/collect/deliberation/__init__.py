"""Buying deliberation traces, and judges' verdicts on their answers."""
