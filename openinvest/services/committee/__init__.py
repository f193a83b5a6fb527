"""The investment committee: its facts, its debate, and the gate on its verdict."""

from openinvest.moved import old_names

__getattr__ = old_names(__name__)
