"""Splits, renames, spin-offs and mergers: events that leave old trades untouched."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from fractions import Fraction
from math import isclose

from openinvest.calc.ledger.narration import cite
from openinvest.calc.ledger.trades import parse_ratio, ratio_number, scaled_units
from openinvest.calc.prices.price_checks import held_overnight
from openinvest.calc.prices.splits import SAME_SPLIT_DAYS, is_recorded
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import (
    ZERO,
    Number,
    parse_currency,
    parse_positive,
    round_cash,
    rounded,
    tidy,
)
from openinvest.model.options import WriteOptions
from openinvest.services.books import holdings
from openinvest.services.books.idempotency import duplicate
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.receipt import AlreadyBooked, Receipt
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording.cash import balance


def record_split(
    workspace: Workspace,
    symbol: str,
    ratio: Number,
    options: WriteOptions | None = None,
    *,
    ledger_only: bool = False,
) -> Receipt:
    """`ratio` is new units per old, and the trade date the first day of trading in new units.

    With no date it takes the provider's, if that lists such a split, else today's.
    With `ledger_only`, portfolio.md already shows the split and its units stay as they are.
    """
    name = holdings.holding_symbol(symbol)
    terms = parse_ratio(ratio)
    if terms == 1:
        raise InvestError(
            "a split of 1 for 1 changes nothing", "Give new units per old, such as 4."
        )
    options = options or WriteOptions()
    manager = PortfolioManager(workspace)
    portfolio = manager.read()
    listed = None if options.trade_date else _listed_day(portfolio, name, terms)
    day = workspace.day(options.trade_date or listed, "trade date")
    split = Activity(Action.SPLIT, day, portfolio.currency_of(name) or "", name, ratio=terms)
    opened = any(a.action is Action.OPENING and a.symbol == name for a in portfolio.activities)
    restating = ledger_only and (opened or portfolio.books.unopened)

    def change(tx: Transaction) -> None:
        _require_new_split(tx, split)
        booked = tx.added[0] if restating else tx.add(split)
        shown = tx.before.history.state
        if ledger_only and not restating and tx.state.units(name) != shown.units(name):
            message = f"portfolio.md shows {tidy(shown.units(name))} {name}, without this split"
            raise InvestError(message, "Leave --ledger-only out.")
        if listed:
            message = f"The split is dated {listed}, as the price provider lists it"
            tx.problems.append(Problem("dated_by_provider", message, symbol=name))
        effect = tx.entry(booked).units_effect
        (units, average) = holdings.position_facts(tx, name)
        if not effect:
            message = f"No {name} was held before {day}, so the split changes no units for now"
            hint = "It will apply to earlier purchases recorded later. Check the symbol and date."
            tx.problems.append(Problem("nothing_held", message, hint, symbol=name))
        tx.facts = {"action": Action.SPLIT, "symbol": name, "ratio": ratio_number(terms)}
        tx.facts |= {"units_effect": tidy(effect), "units": tidy(units), "avg_cost": average}
        tx.facts["follow_up"] = "Check any price alerts for it in strategy.md."

    request = {"action": Action.SPLIT, "symbol": name, "ratio": str(terms), "only": ledger_only}
    shown = [replace(split, details={"ledger_only": True})] if restating else []
    return manager.book(request, options, change, shown=shown)


def rename(
    workspace: Workspace, symbol: str, to: str, options: WriteOptions | None = None
) -> Receipt:
    old, new = _pair(symbol, to)

    def change(tx: Transaction) -> None:
        currency = holdings.held(tx, old).currency
        _convert(tx, Activity(Action.RENAME, tx.day, currency, old, to_symbol=new), currency)

    request = {"action": Action.RENAME, "symbol": old, "to": new}
    return PortfolioManager(workspace).book(request, options, change)


def spinoff(
    workspace: Workspace,
    symbol: str,
    to: str,
    options: WriteOptions | None = None,
    *,
    units: Number | None = None,
    ratio: Number | None = None,
    cost_fraction: Number | None = None,
    currency: str | None = None,
) -> Receipt:
    """Receive `units` of a new company, or `ratio` for each unit held.

    `cost_fraction` of the cost moves to it: by default, its share of the two's value that day.
    """
    (old, new), (count, terms) = _pair(symbol, to), _received(units, ratio)
    share = (
        None
        if cost_fraction is None
        else parse_positive(cost_fraction, "cost fraction", or_zero=True)
    )
    if share is not None and share > 1:
        raise InvestError(f"a cost fraction of {share} is more than the whole", "20% is 0.2.")

    def change(tx: Transaction) -> None:
        held = holdings.held(tx, old)
        event = Activity(Action.SPINOFF, tx.day, held.currency, old, to_symbol=new)
        event = replace(event, to_units=count, ratio=terms)
        moved = _share_of_value(tx, event, held.units) if share is None else share
        _convert(tx, replace(event, cost_fraction=moved), currency)
        tx.facts["cost_fraction"] = moved

    request = {"action": Action.SPINOFF, "symbol": old, "to": new, "units": count, "share": share}
    return PortfolioManager(workspace).book(request | {"ratio": str(terms)}, options, change)


def merger(
    workspace: Workspace,
    symbol: str,
    to: str | None = None,
    options: WriteOptions | None = None,
    *,
    units: Number | None = None,
    ratio: Number | None = None,
    cash: Number | None = None,
    cash_per_unit: Number | None = None,
    currency: str | None = None,
) -> Receipt:
    """Give up a whole holding for shares of `to`, for cash, or both.

    Cash alone is a sale. With shares, cost and dates carry over, and any cash lowers the cost.
    """
    old, new = _pair(symbol, to) if to else (holdings.holding_symbol(symbol), "")
    count, terms = _received(units, ratio) if to else (None, None)
    paid = cash if cash_per_unit is None else cash_per_unit
    if (cash is not None and cash_per_unit is not None) or (
        not to and (paid is None or units or ratio)
    ):
        hint = (
            "Give --to with --ratio or --units, one of --cash and --cash-per-unit, or both kinds."
        )
        raise InvestError("the merger's terms are not clear", hint)
    size = parse_positive(paid or 0, "cash", or_zero=True)

    def change(tx: Transaction) -> None:
        held = holdings.held(tx, old)
        amount = size if cash_per_unit is None else round_cash(size * held.units, held.currency)
        event = Activity(Action.MERGER, tx.day, held.currency, old, amount=amount, to_symbol=new)
        each = None if cash_per_unit is None else size
        event = _convert(tx, replace(event, to_units=count, ratio=terms, price=each), currency)
        moves = [move for move in tx.entry(event).moves if move.proceeds is not None]
        gains = [None if m.cost is None else (m.proceeds or ZERO) - m.cost for m in moves] or [ZERO]
        tx.facts |= {"cash": tx.entry(event).cash_effect, "new_balance": balance(tx, held.currency)}
        tx.facts["realized_gain"] = gains[0] and round_cash(gains[0], held.currency)

    request = {"action": Action.MERGER, "symbol": old, "to": new, "units": count, "cash": size}
    more = {"ratio": str(terms), "each": cash_per_unit is not None}
    return PortfolioManager(workspace).book({**request, **more}, options, change)


def _listed_day(portfolio: Portfolio, symbol: str, ratio: Fraction) -> date | None:
    """The last day the provider lists such a split of units held, an unrecorded one first."""
    stored = portfolio.quotes.stored(symbol)
    alike = [
        day
        for day, listed in (stored.splits if stored else ())
        if isclose(listed, ratio, rel_tol=0.005)
        and day <= portfolio.day
        and held_overnight(portfolio.quotes, symbol, day) > 0
    ]
    recorded = portfolio.quotes.recorded_splits(symbol)
    return max(
        [d for d in alike if not is_recorded((d, float(ratio)), recorded)] or alike, default=None
    )


def _require_new_split(tx: Transaction, split: Activity) -> None:
    """A split applies to every account, so a second account's statement of it adds nothing."""
    for entry in tx.books.booked.entries:
        a = entry.activity
        same = a.action is Action.SPLIT and (a.symbol, a.ratio) == (split.symbol, split.ratio)
        if same and a.line and abs((a.day - split.day).days) <= SAME_SPLIT_DAYS:
            summary = f"Already booked, for every account: {cite(a)}."
            raise AlreadyBooked(duplicate(summary, a.transaction_id))


def _pair(symbol: str, to: str) -> tuple[str, str]:
    old = holdings.holding_symbol(symbol)
    new = holdings.holding_symbol(to)
    if old == new:
        raise InvestError(f"both symbols are {old}", "For a change in units, use `record_split`.")
    return old, new


def _received(units: Number | None, ratio: Number | None) -> tuple[Decimal | None, Fraction | None]:
    if units is not None and ratio is None:
        return parse_positive(units, "units"), None
    if ratio is not None and units is None:
        return None, parse_ratio(ratio)
    hint = "Give either --units (how many you received) or --ratio (new per old, such as 2:3)."
    raise InvestError("the number of new units is not clear", hint)


def _convert(tx: Transaction, event: Activity, currency: str | None) -> Activity:
    """Add an event that hands cost on, converting it if the new holding's currency differs."""
    new = event.to_symbol
    if new:
        holdings.require_counted(tx, new)
        into = (
            parse_currency(currency) if currency else tx.before.currency_of(new) or event.currency
        )
        rate = tx.before.quotes.rate(event.currency, tx.day, into)
        if rate is None:
            hint = (
                f"Run `openinvest prices set {event.currency}{into}=X RATE --trade-date {tx.day}`."
            )
            raise InvestError(f"there is no {event.currency} to {into} rate for the cost", hint)
        if into != event.currency:
            event = replace(event, to_currency=into, fx_rate=tidy(Decimal(f"{rate:.12g}")))
        if not tx.books.snapshot.holding(new):
            event = replace(event, details={"kind": tx.before.instrument(event.symbol).kind})
    added = tx.add(event)
    units, average = holdings.position_facts(tx, new or event.symbol)
    tx.facts = {"action": event.action, "symbol": event.symbol, "to_symbol": new or None}
    tx.facts |= {"units": tidy(units), "avg_cost": average}
    return added


def _share_of_value(tx: Transaction, event: Activity, held: Decimal) -> Decimal:
    quotes = tx.before.quotes
    values = []
    received = event.to_units or scaled_units(held, event.ratio or Fraction(1))
    for symbol, units in ((event.symbol, held), (event.to_symbol, received)):
        prices = quotes.prices(symbol)
        currency = tx.before.currency_of(symbol) or event.currency
        price = prices.on(tx.day)
        rate = quotes.rate(currency, tx.day, event.currency)
        if prices.closes.dated_on(tx.day) != tx.day or not price or not rate:
            raise InvestError(
                f"{symbol} has no price on {tx.day} to share the cost by",
                "Give the company's published --cost-fraction, or both prices with "
                f"`openinvest prices set SYMBOL PRICE --trade-date {tx.day}`.",
            )
        values.append(float(units) * price * rate)
    return tidy(rounded(values[1] / sum(values), 10))
