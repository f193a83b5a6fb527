"""Calls on a symbol: making them, scoring them, and learning from the scores."""

from openinvest.moved import old_names

__getattr__ = old_names(__name__)
