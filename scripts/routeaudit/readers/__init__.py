"""One reader per outside format, and the simulators."""
