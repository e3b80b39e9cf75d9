"""LLM judges of the pairs of answers that the audit's own comparison leaves undecided."""
