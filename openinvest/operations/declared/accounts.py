"""Declaring accounts."""

from openinvest.model.messages import Message
from openinvest.operations.operation import Group

GROUP = Group("accounts", Message("Accounts"), ())
