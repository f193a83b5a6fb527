"""Setting up a home, checking it, and going back to a backup."""
