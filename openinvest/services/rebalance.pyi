from openinvest.services.planning.rebalance import *  # noqa: F403
