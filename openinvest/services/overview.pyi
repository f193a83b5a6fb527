from openinvest.services.dashboard.overview import *  # noqa: F403
