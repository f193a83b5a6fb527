from openinvest.services.planning.what_if_replay import *  # noqa: F403
