"""Whether the rules pay: what refused and overridden buys have earned or lost since."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.replay import voided_ids
from openinvest.memory.logs.audit import AuditRecord, audit_path, read_audit
from openinvest.memory.storage.markdown import escaped
from openinvest.model.errors import Problem, locate
from openinvest.model.money import ZERO, cash_text, round_cash, rounded
from openinvest.risk.case import Order
from openinvest.risk.record import unpack
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.limits.discipline_summary import HeldBack, Summary, read_cuts, summarise

SAME_ATTEMPT_DAYS = 5
"""Tries at one symbol this many days apart are one attempt, and a buy as soon after ends it."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """A buy that the gate said no to, as if held since, with its payouts and before fees.

    A refused buy counts only for what was not bought soon afterwards. `units` is None for a fund
    order. `cost` and `gain` are in the base currency, and None without a price or a rate.
    """

    trace_id: str
    trade_date: date
    symbol: str
    outcome: str
    rules: tuple[str, ...]
    override: str | None
    units: Decimal | None
    amount: Decimal
    currency: str
    cost: Decimal | None = None
    gain: Decimal | None = None
    return_pct: Decimal | None = None
    price_date: date | None = None


@dataclass(frozen=True, slots=True)
class Tally:
    """The sums are over the `priced` attempts."""

    count: int
    priced: int
    cost: Decimal
    gain: Decimal
    return_pct: Decimal | None


@dataclass(frozen=True, slots=True)
class Discipline:
    """`rules_saved` is what the refused buys would have lost: negative if they gained.

    `summary` also counts calls and cuts to committee verdicts. `markdown` says it all in words.
    """

    as_of: date
    base_currency: str
    complete: bool
    refused: Tally
    overridden: Tally
    rules_saved: Decimal
    by_rule: dict[str, Tally]
    trades: list[Attempt]
    problems: list[Problem]
    summary: Summary | None = None
    markdown: str = ""


@dataclass(frozen=True, slots=True)
class _Try:
    line: int
    record: AuditRecord
    day: date
    order: Order


def discipline(workspace: Workspace, as_of: date | str | None = None) -> Discipline:
    """Value each refused and overridden buy at the latest stored prices."""
    until = workspace.day(as_of, "as-of date")
    tries, problems = _read_tries(workspace, until)
    cuts, unread_cuts = read_cuts(workspace, until)
    symbols = {each.order.symbol for each in tries if each.record.outcome != "booked"}
    symbols |= {each.symbol for each in cuts}
    portfolio, stale = PortfolioManager(workspace).read_fresh(as_of, also=sorted(symbols))
    voided = voided_ids(portfolio.activities)
    tries = [each for each in tries if each.record.transaction_id not in voided]
    kept = [*(each for each in tries if each.record.outcome == "overridden"), *_forgone(tries)]
    trades = [_valued(portfolio, each) for each in sorted(kept, key=lambda t: (t.day, t.line))]
    unpriced = dict.fromkeys(each.symbol for each in trades if each.gain is None)
    hint = "Run `openinvest prices refresh`, or import its prices."
    problems += [
        Problem("no_price", f"{symbol} has no price or rate since the attempt", hint, symbol=symbol)
        for symbol in unpriced
    ]
    forgone = [each for each in trades if each.outcome == "refused"]
    held_back = [
        HeldBack("refused_buy", t.symbol, t.trade_date, t.amount, t.currency) for t in forgone
    ]
    summary, unread_calls = summarise(workspace, portfolio, held_back + cuts)
    problems += unread_cuts + unread_calls
    refused = _tally(forgone)
    rules = sorted({rule for each in trades for rule in each.rules})
    result = Discipline(
        as_of=portfolio.day,
        base_currency=portfolio.base,
        complete=not problems,
        refused=refused,
        overridden=_tally([each for each in trades if each.outcome == "overridden"]),
        rules_saved=ZERO - refused.gain,
        by_rule={rule: _tally([each for each in trades if rule in each.rules]) for rule in rules},
        trades=trades,
        problems=[*problems, *stale, *portfolio.problems],
        summary=summary,
    )
    return replace(result, markdown="\n".join(_markdown(result, summary)))


def _markdown(result: Discipline, summary: Summary) -> Iterator[str]:
    base = result.base_currency
    calls = summary.inaction
    yield f"## Discipline, as of {result.as_of}\n"
    yield f"- Calls: {calls.total_verdicts}, of which {calls.hold} to hold."
    for tally, name, verb in (
        (result.refused, "Refused", "would have"),
        (result.overridden, "Overridden", "have"),
    ):
        said = f"- {name} buys: {tally.count}."
        if tally.priced:
            who = "They" if tally.priced == tally.count else f"The {tally.priced} with a price"
            said += f" {who} {verb} {_earned(tally.gain, base)} on {cash_text(tally.cost, base)}."
        yield said
    for family, figures in summary.interventions.by_family.items():
        settled = [days for days in summary.interventions.windows if figures[f"settled_{days}d"]]
        yield f"- Held back ({escaped(family)}): {figures['n']}." + "".join(
            f" After {days} days, {figures[f'settled_{days}d']} would have "
            f"{_earned(Decimal(figures[f'sum_pnl_{days}d']), base)}."
            for days in settled
        )


def _earned(gain: Decimal, currency: str) -> str:
    return f"{'gained' if gain >= 0 else 'lost'} {cash_text(abs(gain), currency)}"


def _read_tries(workspace: Workspace, until: date) -> tuple[list[_Try], list[Problem]]:
    entries, problems = read_audit(workspace.home)
    tries = []
    path = str(audit_path(workspace.home))
    for entry in entries:
        if entry.record.outcome in ("refused", "overridden", "booked"):
            try:
                case = unpack(entry.record.rules, entry.record.inputs)
            except ValueError as error:
                message = f"{locate(path, entry.line)}: cannot be read ({error})"
                problems.append(Problem("unreadable_row", message, "", path, entry.line))
                continue
            if case.order and case.day <= until:
                tries.append(_Try(entry.line, entry.record, case.day, case.order))
    return tries, problems


def _forgone(tries: list[_Try]) -> Iterator[_Try]:
    """The last refusal of each attempt, less what was bought of the symbol after it."""
    for index, each in enumerate(tries):
        if each.record.outcome != "refused":
            continue
        sequel = [
            later
            for later in tries[index + 1 :]
            if later.order.symbol == each.order.symbol
            and abs((later.day - each.day).days) <= SAME_ATTEMPT_DAYS
        ]
        bought = sum(later.order.units for later in sequel)
        if bought < each.order.units and all(t.record.outcome != "refused" for t in sequel):
            yield replace(each, order=replace(each.order, units=each.order.units - bought))


def _valued(portfolio: Portfolio, each: _Try) -> Attempt:
    record = each.record
    order = each.order
    amount = order.units * order.price
    attempt = Attempt(
        trace_id=record.trace_id,
        trade_date=each.day,
        symbol=order.symbol,
        outcome=record.outcome,
        rules=tuple(dict.fromkeys(f.rule_id for f in record.findings if f.severity.refuses)),
        override=record.override,
        units=None if order.by_amount else order.units,
        amount=round_cash(amount, order.currency),
        currency=order.currency,
    )
    rate = portfolio.quotes.rate(order.currency, each.day)
    worth = _worth_now(portfolio, order, each.day)
    if rate is None or worth is None or not amount:
        return attempt
    cost = float(amount) * rate
    return replace(
        attempt,
        cost=rounded(cost),
        gain=rounded(worth[0] - cost),
        return_pct=rounded(100 * (worth[0] / cost - 1)),
        price_date=worth[1],
    )


def _worth_now(portfolio: Portfolio, order: Order, day: date) -> tuple[float, date] | None:
    """The order's value at that day's close, grown by the total return since; and the date."""
    quotes = portfolio.quotes
    symbol = order.symbol
    instrument = quotes.instrument(symbol)
    levels = quotes.total_returns(symbol)
    closed = levels.dated_on(day)
    latest = levels.dated_on(portfolio.day)
    if (
        closed is None
        or latest is None
        or latest < day
        or (day - closed).days > portfolio.settings.price_stale_days
    ):
        return None
    price = 1.0 if order.by_amount else (quotes.prices(symbol).on(day) or 0) * instrument.scale
    rate = quotes.rate(order.currency if order.by_amount else instrument.currency, closed)
    then = levels.on(day)
    now = levels.on(portfolio.day)
    if not (price and rate and then and now):
        return None
    return float(order.units) * price * rate * now / then, latest


def _tally(attempts: list[Attempt]) -> Tally:
    priced = [each for each in attempts if each.gain is not None]
    cost = sum((each.cost or ZERO for each in priced), ZERO)
    gain = sum((each.gain or ZERO for each in priced), ZERO)
    return Tally(
        len(attempts), len(priced), cost, gain, rounded(100 * gain / cost) if cost else None
    )
