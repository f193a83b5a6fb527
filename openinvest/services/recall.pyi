from openinvest.services.notebook.recall import *  # noqa: F403
