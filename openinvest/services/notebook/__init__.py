"""Notes, searching them, and the brief that an agent starts from."""
