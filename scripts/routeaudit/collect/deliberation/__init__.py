"""Deliberations: problems in, runs in the ledger, traces out."""
