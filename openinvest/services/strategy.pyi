from openinvest.services.planning.strategy import *  # noqa: F403
