"""The limits on an agent, which any door can ask for by calling a service through `perform`."""

from openinvest.services.agent_policy.access import Access, Call
from openinvest.services.agent_policy.policy import perform

__all__ = ["Access", "Call", "perform"]
