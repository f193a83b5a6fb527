"""Reaching a language model, and what it has been asked."""
