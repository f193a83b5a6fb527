"""Market data for the other services: reading what is stored, and topping it up."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import date
from functools import partial
from pathlib import Path
from stat import S_IWUSR

from openinvest.market import reading
from openinvest.market.store import StoreError, held_open, read_store, write_store
from openinvest.market.stored import Market
from openinvest.memory.books.manual_prices import load_typed_prices
from openinvest.memory.storage.stamps import stamp_of
from openinvest.model.errors import Problem
from openinvest.services.books.workspace import Workspace

__all__ = ["Market", "open_market", "pack_large_store", "refresh_stale"]

_PACK_ABOVE_BYTES = 4 * 2**20


def open_market(workspace: Workspace) -> Market:
    """Open the stored and typed prices up to today. Uses no network and writes nothing."""
    typed = load_typed_prices(workspace.home.manual_prices)
    store = workspace.home.price_store
    hold = partial(_held, store)
    return Market(store, workspace.today(), typed.by_symbol, typed.problems, hold)


def reading_many(workspace: Workspace) -> AbstractContextManager[None]:
    """Keep the store open while many symbols are read, unless a write might go unnoticed."""
    return _held(workspace.home.price_store)


def _held(path: Path) -> AbstractContextManager[None]:
    if stamp_of(path):
        return held_open(path)
    return nullcontext()


def pack_large_store(workspace: Workspace) -> None:
    """Give a large store that another program filled its packed closes, if it can be written."""
    path = workspace.home.price_store
    with suppress(StoreError, OSError):
        status = path.stat()
        worthwhile = status.st_size > _PACK_ABOVE_BYTES and status.st_mode & S_IWUSR
        if worthwhile and read_store(path, reading.read_unpacked):
            from openinvest.market.writing import pack

            with write_store(path, busy_seconds=0.2) as db:
                for symbol, spellings in reading.read_unpacked(db).items():
                    pack(db, symbol, spellings)


def refresh_stale(
    workspace: Workspace,
    symbols: Mapping[str, date],
    currencies: Mapping[str, date],
    *,
    budget_seconds: float = 4.0,
) -> list[Problem]:
    """Fetch what is stale, giving up after `budget_seconds`. Call it before `open_market`.

    `symbols` and `currencies` give the first day needed of each price and of each rate into the
    base currency. Whatever could not be fetched or stored is a problem, never an exception.
    """
    if workspace.offline:
        return []
    from openinvest.services.books.fetching import refresh_within

    return refresh_within(workspace, symbols, currencies, budget_seconds)
