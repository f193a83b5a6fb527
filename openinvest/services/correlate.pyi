from openinvest.services.planning.correlate import *  # noqa: F403
