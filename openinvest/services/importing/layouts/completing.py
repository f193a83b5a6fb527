"""Completing a statement with what only the books know: NAVs, currencies and earlier names."""

from collections import defaultdict
from decimal import Decimal

from openinvest.formats.brokers import xalpha
from openinvest.formats.parsing.statement import Entry, Kind, Security, Statement
from openinvest.market.stored import Market
from openinvest.model.errors import Problem, located
from openinvest.model.messages import Command, Message
from openinvest.model.money import ZERO, round_cash, rounded
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.prices import open_market
from openinvest.services.books.workspace import Workspace
from openinvest.services.importing.naming import CODE

_FUND_UNIT_DECIMALS = 2
_BY_EVERYDAY_HEADINGS = ("import:generic", "import:openinvest")


def complete(workspace: Workspace, statement: Statement) -> None:
    """Fill in what a file leaves to the books and their stored prices."""
    if statement.format == xalpha.FORMAT:
        _price_orders(workspace, statement)
    has_open_doubts = any(doubt.currency for doubt in statement.doubts)
    if has_open_doubts or any(entry.former for entry in statement.entries):
        portfolio = PortfolioManager(workspace).read()
        _settle_doubts(statement, portfolio)
        _keep_earlier_names(statement, portfolio)
        _assume_former_currencies(statement, portfolio)


def _settle_doubts(statement: Statement, portfolio: Portfolio) -> None:
    """Drop doubts about currencies that the books would take anyway, and all others but one."""
    wrong = []
    for doubt in statement.doubts:
        taken = (doubt.symbol and portfolio.currency_of(doubt.symbol)) or portfolio.base
        if doubt.currency and doubt.currency != taken:
            wrong.append(doubt)
    statement.doubts = wrong[:1] + [doubt for doubt in statement.doubts if not doubt.currency]


def _keep_earlier_names(statement: Statement, portfolio: Portfolio) -> None:
    """Call a security what an import by everyday headings called it, so that it stays one."""
    held = {
        a.details.get(CODE) or a.symbol
        for a in portfolio.activities
        if a.units and a.source.startswith(_BY_EVERYDAY_HEADINGS)
    }
    earlier: dict[str, Security] = {}
    for entry in statement.entries:
        if entry.former and entry.kind is Kind.TRADE:
            former = entry.former.security
            if _key(former) in held and _key(former) != _key(entry.security):
                earlier[_key(entry.security)] = former
    for entry in statement.entries:
        for row in (entry, *entry.parts):
            row.security = earlier.get(_key(row.security), row.security)


def _assume_former_currencies(statement: Statement, portfolio: Portfolio) -> None:
    """Give a former reading that found no currency the one that it was booked in."""
    for entry in statement.entries:
        former = entry.former
        if former and entry.currency and not former.currency:
            symbol = former.security.label
            former.currency = (symbol and portfolio.currency_of(symbol)) or portfolio.base


def _key(security: Security) -> str:
    return security.code or security.label


def _price_orders(workspace: Workspace, statement: Statement) -> None:
    """Work out each order's units or cash from the stored NAV of its day, or the next one."""
    from openinvest.services.pricing.funds import fund_nav

    stored_only = Workspace(workspace.home.root, offline=True, env=workspace.env)
    market = open_market(stored_only)
    held: dict[str, Decimal] = defaultdict(Decimal)
    lacking: dict[str, Entry] = {}
    for entry in statement.entries:
        if entry.kind is not Kind.TRADE or not entry.day:
            continue
        symbol = entry.security.symbol
        if _reinvests(market, entry):
            entry.cash = ZERO
            entry.units = ZERO
            reason = Message("its last digit marks that day's dividend as reinvested")
            entry.leave_out(Kind.UNSUPPORTED, reason)
            continue
        nav = fund_nav(stored_only, symbol, entry.day).nav
        if nav:
            _price_order(entry, nav, held[symbol])
            held[symbol] += entry.units
            continue
        lacking.setdefault(symbol, entry)
        entry.cash = ZERO
        entry.units = ZERO
        entry.leave_out(Kind.UNSUPPORTED, _no_nav(entry))
    statement.problems.append(_about_navs(statement.file, lacking))


def _reinvests(market: Market, entry: Entry) -> bool:
    """Tell whether an order's figure is also xalpha's mark of a reinvested dividend."""
    if not xalpha.may_mark_reinvestment(entry.cash or entry.units):
        return False
    stored = market.series(entry.security.symbol)
    return stored is not None and any(day == entry.day for day, _ in stored.dividends)


def _price_order(entry: Entry, nav: Decimal, held: Decimal) -> None:
    entry.price = nav
    if entry.cash:
        entry.units = rounded(-entry.cash / nav, _FUND_UNIT_DECIMALS)
        return
    if -entry.units <= xalpha.ALL_UNITS:
        entry.units = rounded(held * entry.units / xalpha.ALL_UNITS, _FUND_UNIT_DECIMALS)
    entry.cash = round_cash(-entry.units * nav, entry.currency)
    if entry.units >= 0:
        entry.cash = ZERO
        entry.leave_out(
            Kind.UNSUPPORTED, Message("it redeems a share of units that the file lacks")
        )


def _no_nav(entry: Entry) -> Message:
    return Message(
        "it needs the NAV of {symbol} on {day}, which {command} fetches",
        symbol=entry.security.symbol,
        day=entry.day,
        command=Command("prices refresh", entry.security.symbol, since=entry.day),
    )


def _about_navs(file: str, lacking: dict[str, Entry]) -> Problem:
    """Say how to fetch the NAVs that are lacking, or else what units worked out from them miss."""
    if not lacking:
        reason = Message("the orders are priced at their days' NAVs, with no fees or dividends")
        hint = Message(
            "The file gives neither. A fee left you fewer units or less cash, so compare them "
            "with the fund company's. {command} lists the dividends, as paid in cash.",
            command=Command("income suggest"),
        )
        return Problem("priced_from_navs", located(file, None, reason), hint, file)
    first = min(str(entry.day) for entry in lacking.values())
    reason = Message("the orders have no prices, and their funds' NAVs are not stored")
    refresh = Command("prices refresh", *sorted(lacking), since=first)
    hint = Message("Run {command}, then import it again.", command=refresh)
    return Problem("navs_needed", located(file, None, reason), hint, file)
