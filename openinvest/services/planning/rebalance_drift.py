"""How far the account is from strategy.md's targets."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

from openinvest.calc.planning.rebalancing import target_weights
from openinvest.memory.preferences.strategy_file import (
    Strategy,
    load_strategy_document,
    read_targets,
)
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import ZERO, Number, parse_number, rounded, rounded_or_none
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace

DEFAULT_BAND_PCT = 5


@dataclass(frozen=True, slots=True)
class DriftRow:
    """Percent of total assets. `target_source` is `strategy` or `equal_split`.

    A holding that cannot be valued has no `current_pct` and no drift. `value` and `target` (a
    fraction) are unrounded.
    """

    symbol: str
    name: str
    current_pct: Decimal | None
    target_pct: Decimal
    drift_pct: Decimal | None
    outside_band: bool
    target_source: str
    value: Decimal | None = field(repr=False)
    target: Decimal = field(repr=False)


@dataclass(frozen=True, slots=True)
class Unmanaged:
    """Held or tracked with no target: it counts in the total and is never traded."""

    symbol: str
    name: str
    current_pct: Decimal | None
    note: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Drift:
    """`rows` come furthest from target first, and are empty when no symbol has one.

    `problems` are those of strategy.md; the valuation's own are `valuation_problems`.
    """

    base_currency: str
    total_value: Decimal
    band_pct: Decimal
    rows: list[DriftRow]
    cash_pct: Decimal | None
    target_cash_pct: Decimal | None
    unmanaged: list[Unmanaged]
    problems: list[Problem]
    strategy: Strategy = field(repr=False)


def drift_of(
    workspace: Workspace, account: Portfolio, band_pct: Number = DEFAULT_BAND_PCT
) -> Drift:
    """Each target against the one valuation. An open fund order counts as its fund.

    Uses no network and writes nothing. A fault in strategy.md raises `FileError`.
    """
    band = parse_number(str(band_pct).removesuffix("%"), "the band")
    if not 0 <= band <= 100:
        raise InvestError(f"a band of {band} is not between 0 and 100", "It is in points, like 5.")
    strategy, problems = read_targets(load_strategy_document(workspace.home.strategy))
    total = account.appraise().total
    values = _values(account)
    watched = {h.symbol for h in account.books.snapshot.holdings if h.is_tracking_only}
    stated = {
        asset.symbol: asset.target_pct
        for asset in strategy.target_assets
        if asset.target_pct is not None or asset.symbol not in watched
    }
    targets = target_weights(stated, strategy.invested_share)

    def percent(value: Decimal | None) -> Decimal | None:
        if value is None or total <= 0:
            return None
        return value / total * 100

    rows = []
    for symbol, target in targets.items():
        value = values.get(symbol, ZERO)
        now = percent(value)
        gap = None if now is None else now - target * 100
        figures = (rounded_or_none(now), rounded(target * 100), rounded_or_none(gap))
        source = "equal_split" if stated[symbol] is None else "strategy"
        outside = abs(rounded(gap or ZERO, 6)) > band
        name = _name(account, strategy, symbol)
        rows.append(DriftRow(symbol, name, *figures, outside, source, value, target))
    return Drift(
        base_currency=account.base,
        total_value=rounded(total),
        band_pct=band,
        rows=sorted(rows, key=lambda row: -abs(row.drift_pct or ZERO)),
        cash_pct=rounded_or_none(percent(cash_value(account))),
        target_cash_pct=None if strategy.cash_share is None else rounded(strategy.cash_share * 100),
        unmanaged=[
            Unmanaged(
                symbol,
                _name(account, strategy, symbol),
                rounded_or_none(percent(values.get(symbol, ZERO))),
                "Tracked, but has no target_pct." if symbol in stated else "Has no target.",
            )
            for symbol in {**values, **stated}
            if symbol not in targets
        ],
        problems=problems,
        strategy=strategy,
    )


def cash_value(portfolio: Portfolio) -> Decimal:
    """All the cash that has a rate, in the base currency."""
    return sum((each.value_base or ZERO for each in portfolio.appraise().cash), ZERO)


def _values(portfolio: Portfolio) -> dict[str, Decimal | None]:
    appraisal = portfolio.appraise()
    parts = defaultdict[str, list[Decimal | None]](list)
    for held in appraisal.holdings:
        parts[held.symbol].append(held.value_base)
    for order in appraisal.pending:
        parts[order.symbol].append(order.value_base)
    return {
        symbol: None if None in values else sum(filter(None, values), ZERO)
        for symbol, values in parts.items()
    }


def _name(portfolio: Portfolio, strategy: Strategy, symbol: str) -> str:
    holding = portfolio.books.snapshot.holding(symbol)
    tracked = next((a.display_name for a in strategy.target_assets if a.symbol == symbol), None)
    return tracked or (holding and holding.display_name) or symbol
