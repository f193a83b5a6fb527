from openinvest.services.notebook.context import *  # noqa: F403
