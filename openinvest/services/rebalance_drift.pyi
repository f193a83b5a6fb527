from openinvest.services.planning.rebalance_drift import *  # noqa: F403
