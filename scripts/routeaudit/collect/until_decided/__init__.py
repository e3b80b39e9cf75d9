"""The mode that buys only what one strategy and the frontier need, until a test decides."""
