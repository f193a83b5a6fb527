"""`rebalance_plan`: the trades that would bring the account back to its targets."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.planning.rebalancing import Conversion, share_out
from openinvest.memory.preferences.strategy_file import load_strategy
from openinvest.model.errors import InvestError, Problem, did_you_mean
from openinvest.model.money import ZERO, Number, cash_text, grouped, rounded
from openinvest.risk.rules import Decision
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.planning.rebalance_drift import (
    DEFAULT_BAND_PCT,
    Drift,
    DriftRow,
    Unmanaged,
    cash_value,
    drift_of,
)
from openinvest.services.planning.rebalance_trial import Fill, Terms, Trial, terms_of

MODES = ("hybrid", "cash_only", "sell_to_rebalance")
_NOTE = "A list, not an order. Prices are the last known; commissions and tax are left out."


@dataclass(frozen=True, slots=True, kw_only=True)
class PlanRow:
    """`action` is BUY, SELL or NONE. `amount` is in the base currency; `price` and `fee` are not.

    `exchanges` come before the buy. `risk_decision` is the gate's, with the earlier rows booked.
    """

    symbol: str
    name: str
    currency: str
    current_pct: Decimal | None
    target_pct: Decimal
    drift_pct: Decimal | None
    target_source: str
    reason: str
    action: str = "NONE"
    amount: Decimal = ZERO
    units: Decimal = ZERO
    lot_size: Decimal | None = None
    price: Decimal | None = None
    fee: Decimal = ZERO
    after_pct: Decimal | None = None
    exchanges: tuple[Conversion, ...] = ()
    risk_decision: Decision | None = None
    risk_findings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class PlanTotals:
    """In the base currency. `turnover` is purchases plus sales."""

    cash_before: Decimal
    cash_after: Decimal
    cash_after_pct: Decimal
    target_cash_pct: Decimal | None
    buy_total: Decimal
    sell_total: Decimal
    turnover: Decimal
    turnover_pct: Decimal
    n_trades: int


@dataclass(frozen=True, slots=True, kw_only=True)
class RebalancePlan:
    """`rows` are in the order to trade in. `commands` record the same trades and exchanges."""

    status: str = "ok"
    as_of: date
    mode: str
    band_pct: Decimal
    base_currency: str
    total_value: Decimal
    complete: bool
    rows: list[PlanRow]
    commands: list[str]
    totals: PlanTotals
    unmanaged: list[Unmanaged]
    warnings: list[str]
    note: str = _NOTE
    problems: list[Problem] = field(default_factory=list)


def rebalance_plan(
    workspace: Workspace,
    mode: str = "hybrid",
    band_pct: Number = DEFAULT_BAND_PCT,
    *,
    as_of: date | str | None = None,
) -> RebalancePlan:
    """Plan trades for each target that is further off than the band. Books and audits nothing."""
    tracked = [asset.symbol for asset in load_strategy(workspace.home.strategy).target_assets]
    portfolio, fetched = PortfolioManager(workspace).read_fresh(as_of, also=tracked)
    plan = rebalance_plan_of(workspace, portfolio, mode, band_pct)
    return replace(plan, problems=plan.problems + fetched)


def rebalance_plan_of(
    workspace: Workspace,
    portfolio: Portfolio,
    mode: str = "hybrid",
    band_pct: Number = DEFAULT_BAND_PCT,
) -> RebalancePlan:
    """The same for an account already read."""
    mode = _mode(mode)
    drift = drift_of(workspace, portfolio, band_pct)
    if not drift.rows:
        hint = "Set some: `openinvest set_allocations --target-pct VT=0.6 --target-pct BND=0.3`."
        raise InvestError("strategy.md gives no symbol a target weight", hint)
    if portfolio.appraise().total <= 0:
        hint = "Record a deposit, or see what `openinvest status` could not value."
        raise InvestError("the account has no value to rebalance", hint)
    planner = _Planner(workspace, portfolio, drift)
    trial, fills = planner.plan(mode)
    order = {symbol: place for place, (symbol, fill) in enumerate(fills.items()) if fill.units}
    rows = [planner.row(each, fills.get(each.symbol), mode) for each in drift.rows]
    rows.sort(key=lambda row: order.get(row.symbol, len(fills)))
    problems = valuation_problems(portfolio)
    problems += [each for each in planner.problems() if each not in problems]
    return RebalancePlan(
        as_of=portfolio.day,
        mode=mode,
        band_pct=drift.band_pct,
        base_currency=portfolio.base,
        total_value=drift.total_value,
        complete=is_complete(problems),
        rows=rows,
        commands=trial.commands,
        totals=_totals(portfolio, trial.account, drift, rows),
        unmanaged=drift.unmanaged,
        warnings=[each.message for each in problems],
        problems=problems,
    )


class _Planner:
    """`excess` and `needs` are the distances to target, in the base currency, of what may trade."""

    def __init__(self, workspace: Workspace, portfolio: Portfolio, drift: Drift) -> None:
        self.workspace = workspace
        self.account = portfolio
        self.drift = drift
        self.total = portfolio.appraise().total
        self.floor = (drift.strategy.cash_share or ZERO) * self.total
        self.targets = {row.symbol: row.target for row in drift.rows}
        assets = (a for a in drift.strategy.target_assets if a.symbol in self.targets)
        found = {asset.symbol: terms_of(portfolio, asset) for asset in assets}
        self.terms = {symbol: each for symbol, each in found.items() if isinstance(each, Terms)}
        self.obstacles = {symbol: each for symbol, each in found.items() if isinstance(each, str)}
        gaps = {
            row.symbol: (row.value or ZERO) - row.target * self.total
            for row in drift.rows
            if row.outside_band and row.symbol in self.terms
        }
        self.excess = {symbol: gap for symbol, gap in gaps.items() if gap > 0}
        self.needs = {symbol: -gap for symbol, gap in gaps.items() if gap < 0}

    def plan(self, mode: str) -> tuple[Trial, dict[str, Fill]]:
        """If the gate cuts a purchase, plan again, so that no money is set aside for it."""
        trial, fills = self._attempt(mode, self.needs)
        cut = {symbol: fill for symbol, fill in fills.items() if fill.refusal}
        if not cut:
            return trial, fills
        allowed = {symbol: self.terms[symbol].base_cost(fill.units) for symbol, fill in cut.items()}
        trial, fills = self._attempt(mode, self.needs | allowed)
        return trial, fills | {s: replace(fills[s], refusal=cut[s].refusal) for s in cut}

    def _attempt(self, mode: str, wanted: dict[str, Decimal]) -> tuple[Trial, dict[str, Fill]]:
        trial = Trial(self.workspace, self.account)
        fills = {}
        needs = {symbol: self._in_lots(symbol, need) for symbol, need in wanted.items()}
        spare = cash_value(self.account) - self.floor
        for symbol, units in self._sales(mode, sum(needs.values(), ZERO), spare).items():
            fill = fills[symbol] = trial.sell(self.terms[symbol], units)
            spare += (fill.amount - fill.fee) * self.terms[symbol].rate
        while needs:
            shares = share_out(spare, needs, self.targets)
            symbol = next(iter(needs))
            del needs[symbol]
            terms = self.terms[symbol]
            reserved = dict[str, Decimal]()
            for later in (self.terms[each] for each in needs):
                own = shares[later.symbol] / later.rate
                reserved[later.currency] = reserved.get(later.currency, ZERO) + own
            units = terms.units_for(shares[symbol] / terms.rate, terms.ask)
            fills[symbol] = trial.buy(terms, units, reserved)
            spare -= fills[symbol].amount * terms.rate
        return trial, fills

    def _in_lots(self, symbol: str, money: Decimal) -> Decimal:
        terms = self.terms[symbol]
        return terms.base_cost(terms.units_for(money / terms.rate, terms.ask))

    def _sales(self, mode: str, needed: Decimal, spare: Decimal) -> dict[str, Decimal]:
        """Hybrid sells only what purchases lack, or what cash lacks when it is outside the band."""
        cash_is_low = -spare > self.total * self.drift.band_pct / 100
        lacking = needed - spare if needed or cash_is_low else ZERO
        if mode == "cash_only" or (mode == "hybrid" and lacking <= 0):
            return {}
        shares = share_out(lacking, self.excess, self.excess) if mode == "hybrid" else None
        sales = {}
        for symbol, excess in self.excess.items():
            terms = self.terms[symbol]
            units = terms.units_for(excess / terms.rate, terms.price)
            units = min(units, terms.held) if self.targets[symbol] else terms.held
            if shares and terms.sell_fee < 1:
                gross = shares[symbol] / terms.rate / (1 - terms.sell_fee)
                units = min(units, terms.units_for(gross, terms.price, up=True))
            sales[symbol] = units
        return sales

    def row(self, drift: DriftRow, fill: Fill | None, mode: str) -> PlanRow:
        terms = self.terms.get(drift.symbol)
        row = PlanRow(
            symbol=drift.symbol,
            name=drift.name,
            currency=self.account.instrument(drift.symbol).currency,
            current_pct=drift.current_pct,
            target_pct=drift.target_pct,
            drift_pct=drift.drift_pct,
            target_source=drift.target_source,
            reason=self._reason(drift, fill, mode),
            lot_size=terms.lot if terms else None,
            price=terms.price if terms else None,
            after_pct=drift.current_pct,
        )
        if not (terms and fill and fill.units):
            return row
        buying = drift.symbol in self.needs
        amount = fill.amount * terms.rate
        after = (drift.value or ZERO) + (amount if buying else -amount)
        return replace(
            row,
            action="BUY" if buying else "SELL",
            amount=rounded(amount),
            units=fill.units,
            price=terms.ask if buying else terms.price,
            fee=fill.fee,
            after_pct=rounded(after / self.total * 100),
            exchanges=fill.exchanges,
            risk_decision=fill.risk.decision if fill.risk else None,
            risk_findings=tuple(each.message for each in fill.risk.findings) if fill.risk else (),
        )

    def _reason(self, drift: DriftRow, fill: Fill | None, mode: str) -> str:
        symbol = drift.symbol
        if drift.drift_pct is not None and not drift.outside_band:
            return f"Within {grouped(self.drift.band_pct)} points of its target."
        if symbol in self.obstacles or drift.drift_pct is None:
            return self.obstacles.get(symbol, "It cannot be valued.")
        terms = self.terms[symbol]
        over = symbol in self.excess
        said = f"{abs(drift.drift_pct)} points {'over' if over else 'under'} its target"
        gap = self.excess[symbol] if over else self.needs[symbol]
        whole = terms.units_for(gap / terms.rate, terms.price if over else terms.ask)
        if fill is None:
            why = "cash_only never sells" if mode == "cash_only" else "no purchase needs the money"
        elif fill.refusal:
            allowed = "no more" if fill.units else "none"
            why = f"the risk gate allows {allowed}. {fill.refusal.rstrip('.')}"
        elif not whole and not fill.units:
            why = "that is less than one lot"
        elif fill.units >= whole:
            why = f"{'sell' if over else 'buy'} back to it"
        elif over:
            why = "sell only what the cash falls short by"
        else:
            why = f"spare cash does not cover the {cash_text(gap, self.account.base)} it needs"
        return f"{said}; {why}."

    def problems(self) -> list[Problem]:
        found = list(self.drift.problems)
        strategy = self.drift.strategy
        stated = sum(self.targets.values(), strategy.cash_share or ZERO)
        if rounded(stated, 2) > 1 or (strategy.cash_share is not None and rounded(stated, 2) < 1):
            message = f"The targets and cash add up to {grouped(rounded(stated * 100))}%, not 100%"
            found.append(Problem("targets_sum", message, "See `openinvest strategy`."))
        for symbol, why in self.obstacles.items():
            code = "not_traded" if "tracking-only" in why else "missing_price"
            found.append(Problem(code, f"{symbol} is left out of the plan", why, symbol=symbol))
        lots = {asset.symbol: asset.lot_size for asset in strategy.target_assets}
        for symbol in (*self.excess, *self.needs):
            if symbol.endswith((".HK", ".T")) and not lots[symbol]:
                hint = f"Give it with `openinvest track_asset {symbol} --lot-size N`."
                message = f"{symbol}'s board lot is not known"
                found.append(Problem("unknown_lot", message, hint, symbol=symbol))
            day = self.account.quotes.prices(symbol).closes.dated_on(self.account.day)
            age = (self.account.day - day).days if day and not self.terms[symbol].held else 0
            if age > self.account.settings.price_stale_days:
                message = f"{symbol}'s price is from {day}, {age} days old"
                hint = "Run `openinvest prices refresh`."
                found.append(Problem("stale_price", message, hint, symbol=symbol))
        return found


def _mode(text: str) -> str:
    mode = text.strip().lower().replace("-", "_")
    if mode not in MODES:
        hint = did_you_mean(mode, MODES) or f"Use one of {', '.join(MODES)}."
        raise InvestError(f"{text[:40]!r} is not a mode", hint)
    return mode


def _totals(before: Portfolio, after: Portfolio, drift: Drift, rows: list[PlanRow]) -> PlanTotals:
    total = before.appraise().total
    bought = sum((row.amount for row in rows if row.action == "BUY"), ZERO)
    sold = sum((row.amount for row in rows if row.action == "SELL"), ZERO)
    return PlanTotals(
        cash_before=rounded(cash_value(before)),
        cash_after=rounded(cash_value(after)),
        cash_after_pct=rounded(cash_value(after) / total * 100),
        target_cash_pct=drift.target_cash_pct,
        buy_total=rounded(bought),
        sell_total=rounded(sold),
        turnover=rounded(bought + sold),
        turnover_pct=rounded((bought + sold) / total * 100),
        n_trades=sum(row.action != "NONE" for row in rows),
    )
