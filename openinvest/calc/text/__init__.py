"""Ranking, choosing and checking texts."""
