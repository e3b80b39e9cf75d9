"""One call to one provider: sending it, reading its reply, and working out its cost."""
