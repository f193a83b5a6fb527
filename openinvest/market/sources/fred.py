"""FRED, the St. Louis Fed's economic data, through the download that needs no key."""

import csv
from datetime import date

from openinvest.market.sources.macro_http import ask, finite
from openinvest.market.sources.provider import FAILED, FetchError
from openinvest.model.messages import Message

_URL = "https://fred.stlouisfed.org/graph/fredgraph.csv"


def fetch_fred(series_id: str, start: date, relay: str = "") -> dict[date, float]:
    """Fetch the values from `start` on, by the first day of their period. Raises `FetchError`."""
    text = ask("FRED", "GET", _URL, relay, params={"id": series_id, "cosd": str(start)}).text
    try:
        (_, name), *rows = (row for row in csv.reader(text.splitlines()) if row)
        if name.upper() != series_id.upper():
            raise ValueError("the answer is about something else")
        return {date.fromisoformat(day): finite(v) for day, v in rows if v not in ("", ".")}
    except (ValueError, csv.Error):
        raise FetchError(FAILED, Message("FRED's answer could not be read")) from None
