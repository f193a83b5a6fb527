"""The jobs that run without being asked."""

from openinvest.moved import old_names

__getattr__ = old_names(__name__)
