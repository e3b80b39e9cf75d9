"""Running foreign code: the sandboxes, the agent's workspace, and the hidden tests."""
