from openinvest.services.limits.checking import *  # noqa: F403
