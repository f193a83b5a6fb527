"""How often the calls were to do nothing, and what the rules held back, under 0.67's keys."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from openinvest.calc.prices.conversion import convert
from openinvest.memory.calls.committee_files import interventions
from openinvest.memory.storage.journal import json_object
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Message
from openinvest.model.money import ZERO, parse_currency, parse_number, round_cash, rounded
from openinvest.model.symbols import parse_symbol
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.calls import read_calls

WINDOWS = (30, 60, 90)
CAVEAT = Message(
    "A positive sum is a gain that the rules cost you, and a negative one a loss that they spared. "
    "A few cases prove nothing."
)


@dataclass(frozen=True, slots=True)
class HeldBack:
    """Money that a rule kept out of a symbol on a day. A sale that it stopped is negative."""

    family: str
    symbol: str
    day: date
    amount: Decimal
    currency: str


@dataclass(frozen=True, slots=True)
class Inaction:
    """How often the call was to hold.

    It counts confirmed judgments and committee verdicts, each once. `hold_rate` is a fraction.
    """

    total_verdicts: int
    by_verdict: dict[str, int]
    hold: int
    hold_rate: Decimal | None


@dataclass(frozen=True, slots=True)
class Interventions:
    """What the rules held back, by family of rule.

    Each family has `n`, and for each window `settled_30d` and `sum_pnl_30d`, and so on. A sum is
    what the settled ones would have earned in that many days, in the base currency.
    """

    total: int
    by_family: dict[str, dict[str, int | Decimal]]
    windows: tuple[int, ...] = WINDOWS
    caveat: str = CAVEAT


@dataclass(frozen=True, slots=True)
class Summary:
    """The calls to do nothing, and the money that the rules held back."""

    inaction: Inaction
    interventions: Interventions


def read_cuts(workspace: Workspace, until: date) -> tuple[list[HeldBack], list[Problem]]:
    """Read what rules cut from committee verdicts. A day's last run on a symbol counts."""
    entries, problems = interventions(workspace.home).read(lambda line: _cut(json_object(line)))
    cuts = (entry.record for entry in entries)
    last = {(cut.day, cut.symbol): cut for cut in cuts if cut.day <= until}
    return list(last.values()), problems


def summarise(
    workspace: Workspace, portfolio: Portfolio, held_back: Sequence[HeldBack]
) -> tuple[Summary, list[Problem]]:
    """Sum up to the portfolio's day. The problems name the calls that could not be read."""
    calls, problems = read_calls(workspace)
    counts = Counter(call.verdict for call in calls if call.date <= portfolio.day)
    total = counts.total()
    holds = counts["HOLD"]
    rate = None
    if total:
        rate = rounded(Decimal(holds) / total, 4)
    families = defaultdict[str, list[HeldBack]](list)
    for each in held_back:
        families[each.family].append(each)
    by_family = {name: _family(portfolio, families[name]) for name in sorted(families)}
    inaction = Inaction(total, dict(counts), holds, rate)
    return Summary(inaction, Interventions(len(held_back), by_family)), problems


def _cut(row: dict[str, Any]) -> HeldBack:
    try:
        return HeldBack(
            str(row.get("rule_family") or "other"),
            parse_symbol(str(row.get("asset") or "")),
            parse_day(str(row.get("date"))),
            parse_number(str(row.get("delta_exposure_cny") or 0), "delta_exposure_cny"),
            parse_currency(str(row.get("currency") or "CNY")),
        )
    except InvestError as error:
        raise ValueError(error.message) from None


def _family(portfolio: Portfolio, members: Sequence[HeldBack]) -> dict[str, int | Decimal]:
    found: dict[str, int | Decimal] = {"n": len(members)}
    for days in WINDOWS:
        gains = [gain for each in members if (gain := _gain(portfolio, each, days)) is not None]
        found[f"settled_{days}d"] = len(gains)
        found[f"sum_pnl_{days}d"] = round_cash(sum(gains), portfolio.base) if gains else ZERO
    return found


def _gain(portfolio: Portfolio, each: HeldBack, days: int) -> float | None:
    """Work out what the money would have earned from that day's close, with payouts.

    None before the window ends, or with no fresh price at either end.
    """
    end = each.day + timedelta(days)
    if end > portfolio.day:
        return None
    levels = portfolio.quotes.total_returns(each.symbol)
    if any(portfolio.is_stale(levels.dated_on(day), on=day) for day in (each.day, end)):
        return None
    then = levels.on(each.day)
    later = levels.on(end)
    amount = convert(portfolio.quotes, each.amount, each.currency, each.day).amount
    if amount is None or not then or not later:
        return None
    return float(amount) * (later / then - 1)
