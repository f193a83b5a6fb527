from openinvest.services.dashboard.holding_page import *  # noqa: F403
