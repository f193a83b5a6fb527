"""The books of one home: reading them, and the one path by which they change."""

from openinvest.moved import old_names

__getattr__ = old_names(__name__)
