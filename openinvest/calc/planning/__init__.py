"""The arithmetic of plans and scenarios."""
