"""Keeping the prices and the classifications of a file's securities."""

import sqlite3
from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from openinvest.formats.parsing.statement import Kind, Statement
from openinvest.formats.parsing.tickers import listed_symbol
from openinvest.formats.portfolio_performance.statement import ClientStatement, Described
from openinvest.market import reading
from openinvest.market.store import write_store
from openinvest.memory.books.manual_prices import (
    append_typed_prices,
    load_typed_prices,
    typed_price,
)
from openinvest.memory.preferences.classes_file import Classes, add_classes, classes_path
from openinvest.model.errors import InvestError, Problem, located
from openinvest.model.market import Bar, History, TypedPrice
from openinvest.model.messages import Counted, Message, listed
from openinvest.model.money import EXACT, major_unit, rounded, tidy
from openinvest.services.books.backups import back_up_if_asked
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.importing.naming import Names

_SOURCE = "portfolio_performance"
_NOTE = "Portfolio Performance"
_PRICE_PLACES = 10


@dataclass(slots=True)
class _Found:
    """What there is to keep. A `typed` price is of a security that no provider is known for."""

    histories: list[History] = field(default_factory=list)
    typed: list[TypedPrice] = field(default_factory=list)
    classes: Classes = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def keep_securities(
    workspace: Workspace, statement: Statement, names: Names, after: Portfolio, *, commit: bool
) -> list[Problem]:
    """Save the prices and classes of a file that is booked, or in a preview say that it has them.

    The transactions stand already, so a failure here is a problem and no error.
    """
    if not isinstance(statement, ClientStatement):
        return []
    found = _Found()
    for each in statement.securities:
        if each.first_held or (listed_symbol(each.security) and each.closes):
            symbol = names.symbol(each.security, Kind.TRADE, after.day)
            is_quoted = symbol not in names.unmapped
            _take_prices(found, each, symbol, after.day, is_quoted=is_quoted)
            _take_classes(found, each, symbol, statement.file)
    if not (found.histories or found.typed or found.classes):
        return found.problems
    if commit:
        for save in (_store_prices, _type_prices, _save_classes):
            try:
                save(workspace, found)
            except InvestError as error:
                message = Message("Part of the file is not kept: {why}", why=error.message)
                hint = Message("Mend that and import it again: nothing is booked twice.")
                found.problems.append(Problem("not_kept", message, hint, statement.file))
        found.problems += back_up_if_asked(workspace, Message("import: prices and classes"))
    return [_summary(statement.file, found), *found.problems]


def _take_prices(
    found: _Found, each: Described, symbol: str, today: date, *, is_quoted: bool
) -> None:
    days = [day for day in each.closes if day <= today]
    if not days:
        return
    if is_quoted:
        closes = {day: float(each.closes[day]) for day in days}
        bars = [Bar(day, close, close) for day, close in closes.items()]
        splits = [(day, float(ratio)) for day, ratio in each.splits]
        found.histories.append(History(symbol, _SOURCE, each.unit or None, bars, splits))
        return
    first = max(bisect_right(days, each.first_held or today) - 1, 0)
    for day in days[first:]:
        found.typed.append(typed_price(symbol, day, _as_traded(each, day), each.unit))


def _as_traded(each: Described, day: date) -> Decimal:
    """Undo the later splits that the file's prices are adjusted for."""
    later = each.splits_after(day)
    price = EXACT.divide(each.closes[day] * later.numerator, later.denominator)
    return tidy(rounded(price, _PRICE_PLACES))


def _take_classes(found: _Found, each: Described, symbol: str, file: str) -> None:
    too_much = [name for name, shares in each.classes.items() if sum(shares.values()) > 1]
    kept = {name: shares for name, shares in each.classes.items() if name not in too_much}
    if kept:
        found.classes.setdefault(symbol, kept)
    if too_much:
        reason = Message(
            "{symbol} is assigned more than 100% in {names}, which is left out",
            symbol=symbol,
            names=listed(too_much, 6),
        )
        hint = Message("Add the right fractions to classes.md.")
        message = located(file, each.line, reason)
        found.problems.append(Problem("over_assigned", message, hint, file, each.line))


def _store_prices(workspace: Workspace, found: _Found) -> None:
    if not found.histories:
        return
    with write_store(workspace.home.price_store) as db:
        for history in found.histories:
            found.problems += _store(db, history)


def _store(db: sqlite3.Connection, history: History) -> list[Problem]:
    """Merge a history in, unless it is in another currency or the provider's covers its days."""
    from openinvest.market import writing

    facts = reading.read_facts(db, history.symbol)
    currencies = {major_unit(unit)[0] for unit in (facts.unit, history.unit) if unit}
    if len(currencies) > 1:
        message = Message(
            "{symbol}'s prices are stored in {stored}, so the file's in {unit} are left out",
            symbol=history.symbol,
            stored=facts.unit,
            unit=history.unit,
        )
        hint = Message("Check that the symbol is the listing that you hold.")
        return [Problem("other_currency", message, hint, symbol=history.symbol)]
    if facts.fetched_from and facts.fetched_from <= history.bars[0].day.isoformat():
        return []
    return writing.save_history(db, history)


def _type_prices(workspace: Workspace, found: _Found) -> None:
    """Add the prices of the days that have none typed."""
    path = workspace.home.manual_prices
    typed = load_typed_prices(path).by_symbol.values()
    known = {(each.symbol, each.day) for prices in typed for each in prices}
    if new := [each for each in found.typed if (each.symbol, each.day) not in known]:
        append_typed_prices(path, new, _NOTE)


def _save_classes(workspace: Workspace, found: _Found) -> None:
    if found.classes:
        add_classes(classes_path(workspace.home), found.classes)


def _summary(file: str, found: _Found) -> Problem:
    count = len(found.typed) + sum(len(each.bars) for each in found.histories)
    reason = Message(
        "also brings {prices}, and classes for {symbols}",
        prices=Counted("{count:,} price", "{count:,} prices", count),
        symbols=Counted("{count:,} symbol", "{count:,} symbols", len(found.classes)),
    )
    hint = Message("Classes that you have set, and prices that you have typed, stay as they are.")
    return Problem("also_imported", located(file, None, reason), hint, file)
