"""Coding runs: challenges in, graded runs in the ledger, outcome tables out."""
