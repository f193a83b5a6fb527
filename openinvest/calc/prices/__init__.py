"""Prices and rates on any day, and what can be read from them."""
