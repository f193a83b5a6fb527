"""Idempotency keys: remembered for good, each bound to the request that first used it."""

from collections.abc import Mapping
from decimal import Decimal
from hashlib import sha256

from openinvest.calc.ledger.narration import cite
from openinvest.calc.ledger.replay import voided_ids
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError
from openinvest.model.jsontext import dumps
from openinvest.model.money import tidy
from openinvest.model.options import WriteOptions
from openinvest.services.books.loading import Books
from openinvest.services.books.receipt import Receipt

MAX_KEY_LENGTH = 256


def request_hash(request: Mapping[str, object], options: WriteOptions) -> str:
    """A digest of what was asked for. With no trade date, a retry tomorrow is the same request."""
    day = options.trade_date and parse_day(options.trade_date)
    asked = {**request, "trade_date": day, "account": options.account.strip()}
    stated = {k: tidy(v) if isinstance(v, Decimal) else v for k, v in sorted(asked.items()) if v}
    return sha256(dumps(stated).encode()).hexdigest()[:12]


def earlier_receipt(books: Books, key: str, fingerprint: str) -> Receipt | None:
    """The answer to a repeated request. A key used for a different one is an error.

    0.67 kept only the key, so any request with one of its keys is a repeat.
    """
    if len(key) > MAX_KEY_LENGTH:
        raise InvestError(f"the key is over {MAX_KEY_LENGTH} characters", "Use a shorter one.")
    activities = books.ledger.activities
    snapshot = books.snapshot
    first = next((a for a in activities if a.details.get("idempotency_key") == key), None)
    if first is None:
        if key not in (*snapshot.ledger_idempotency_keys, *snapshot.synced_trade_ids):
            return None
        return duplicate("This key was used before, so nothing was booked.", key=key)
    if first.details.get("request_hash", fingerprint) != fingerprint:
        raise InvestError(
            f"the idempotency key {key!r} was used for a different request: {cite(first)}",
            "Use a new key for a new request.",
        )
    undone = " and later undone" if first.transaction_id in voided_ids(activities) else ""
    return duplicate(f"Already booked{undone}: {cite(first)}.", first.transaction_id, key)


def duplicate(summary: str, transaction_id: str | None = None, key: str = "") -> Receipt:
    facts = {"idempotency_key": key or None, "note": summary}
    return Receipt(status="duplicate", id=transaction_id, summary=summary, facts=facts)
