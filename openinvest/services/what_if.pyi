from openinvest.services.planning.what_if import *  # noqa: F403
