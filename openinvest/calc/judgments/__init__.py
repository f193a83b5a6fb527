"""Scoring calls."""
