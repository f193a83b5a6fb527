"""The user's risk limits: checks against them, their use, and where to set them."""
