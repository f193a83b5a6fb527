"""Asking Yahoo for the listings of securities that an import has no symbol for."""

from openinvest.formats.parsing.tickers import is_code
from openinvest.market.sources.provider import RELAY_VARIABLE, FetchError
from openinvest.model.errors import Problem
from openinvest.model.messages import Flag, Message
from openinvest.services.books.workspace import Workspace
from openinvest.services.importing.results import Candidate, Unmapped


def search_for(workspace: Workspace, unmapped: list[Unmapped]) -> list[Problem]:
    """Fill in each security's `candidates`, and say what stopped the search if anything did."""
    if workspace.offline:
        return [Problem("offline", Message("Yahoo is not searched when offline"))]
    from openinvest.market.sources.search import search_listings

    relay = workspace.env.get(RELAY_VARIABLE, "").strip()
    try:
        for security in unmapped:
            for found in search_listings(_query(security), relay):
                security.candidates.append(Candidate(found.symbol, found.name, found.exchange))
    except FetchError as error:
        hint = Message("Try again, or use {flag}.", flag=Flag("map"))
        return [Problem("search_failed", str(error), hint)]
    return []


def _query(security: Unmapped) -> str:
    if is_code(security.id):
        return security.id
    return security.name or security.id
