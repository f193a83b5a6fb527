from openinvest.services.books.workspace import *  # noqa: F403
