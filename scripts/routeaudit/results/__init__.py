"""What the studies return: typed values, which JSON only stores. Nothing here computes."""
