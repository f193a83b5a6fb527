from openinvest.services.notebook.notes import *  # noqa: F403
