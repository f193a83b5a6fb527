"""The holdings side by side, and one holding in full."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from openinvest.calc.events.lineage import Lineage, lineages_in
from openinvest.calc.ledger.narration import narrate
from openinvest.memory.pages.notes import Page, current_notes
from openinvest.model.accounts import EVERYTHING
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.classes import ASSET_CLASS, SHARES, Classification
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.listings import may_be_a_name, may_mean
from openinvest.model.messages import Message
from openinvest.model.money import ZERO, round_price
from openinvest.model.snapshot import EQUITY
from openinvest.services.books.classes.classifier import classifier_of
from openinvest.services.books.data_gaps import is_complete, problems_of_holding
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import AmbiguousSymbol, symbols_of
from openinvest.services.books.workspace import Workspace
from openinvest.services.dashboard.activity import PAGE_SIZE, ActivityRow, activity_rows
from openinvest.services.dashboard.judgments import JudgmentEntry, judgment_entry
from openinvest.services.dashboard.overview import period_start
from openinvest.services.dashboard.picker import Picker, picker
from openinvest.services.judgments.records import list_judgments
from openinvest.services.notebook.searching.securities import symbol_named
from openinvest.services.valuation.breakdown import Breakdown, whole_returns
from openinvest.services.valuation.gains import Gains, gains_of
from openinvest.services.valuation.holding_status import HoldingStatus, at_cost_of
from openinvest.services.valuation.income import Income, income_of
from openinvest.services.valuation.lot_book import lots_of
from openinvest.services.valuation.performance import days_unvalued
from openinvest.services.valuation.status import Status, status_of

_TREND = timedelta(days=91)
_LEAD_IN = timedelta(days=90)
_OWN_GAPS = ("unknown_gain", "missing_history")
_SIDES = {Action.BUY: "buy", Action.FUND_ORDER_CONFIRMED: "buy", Action.SELL: "sell"}


class UnknownHolding(InvestError):
    """The books have never held or watched the symbol."""


@dataclass(frozen=True, slots=True, kw_only=True)
class HoldingList:
    """The holdings side by side.

    `held` comes largest first. `trends` are each symbol's closes over the last three months.
    `closed` are the holdings sold out, under their last symbols, each with its result if known.
    """

    status: Status
    held: list[HoldingStatus]
    watched: list[HoldingStatus]
    closed: dict[str, Breakdown | None]
    trends: dict[str, list[float]]
    problems: list[Problem] = field(default_factory=list)
    picker: Picker | None = None


@dataclass(frozen=True, slots=True)
class TradeMark:
    """A trade on the chart. `price` is in the holding's currency, after later splits."""

    day: date
    side: str
    price: float
    summary: str


@dataclass(frozen=True, slots=True, kw_only=True)
class HoldingPage:
    """One holding in full. `holding` is None once sold out. `closes` are per unit held today.

    `returns` counts price, currency, income and costs, in the base currency, since the first buy.
    All of it takes in the `earlier` symbols, which were renamed to it or merged into it.
    `complete` is false if a price or rate that its own figures need is missing.
    """

    symbol: str
    currency: str
    base_currency: str
    as_of: date
    period: str
    holding: HoldingStatus | None
    returns: Breakdown | None
    days: list[date]
    closes: list[float]
    trades: list[TradeMark]
    has_splits: bool
    gains: Gains
    income: Income
    activity: list[ActivityRow]
    activity_total: int
    notes: list[Page]
    judgments: list[JudgmentEntry]
    problems: list[Problem] = field(default_factory=list)
    picker: Picker | None = None
    classes: dict[str, Classification] = field(default_factory=dict)
    earlier: tuple[str, ...] = ()
    merged_into: str | None = None
    complete: bool = True

    @property
    def lots_currency(self) -> str | None:
        """The currency that all the lots are in, or None if they are in several."""
        currencies = {lot.currency for lot in (*self.gains.realized, *self.gains.unrealized)}
        if len(currencies) > 1:
            return None
        return min(currencies, default=self.currency)

    @property
    def shown_kind(self) -> str | None:
        """The holding's kind, unless it is only the default and its asset class belies it."""
        if self.holding is None:
            return None
        asset_class = self.classes.get(ASSET_CLASS)
        if self.holding.kind == EQUITY and asset_class and not asset_class.share_in(SHARES):
            return None
        return self.holding.kind


def holding_list(
    workspace: Workspace,
    *,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
) -> HoldingList:
    """Gather the list of holdings from stored prices, writing nothing."""
    portfolio = PortfolioManager(workspace).read().of(account, owner)
    status = status_of(workspace, portfolio)
    listed = status.all_holdings
    held = [each for each in listed if not each.is_tracking_only]
    lineages = lineages_in(portfolio.history.entries)
    ever_held = set(map(lineages.last_symbol, _ever_held(portfolio)))
    gone = sorted(ever_held - {each.symbol for each in held})
    results = whole_returns(portfolio, map(lineages.of, gone))
    return HoldingList(
        status=status,
        held=sorted(held, key=lambda each: -(each.market_value_base or ZERO)),
        watched=[each for each in listed if each.is_tracking_only],
        closed={symbol: results.get(symbol) for symbol in gone},
        trends={
            each.symbol: _closes(portfolio, each.symbol, portfolio.day - _TREND)[1]
            for each in listed
        },
        problems=status.problems,
        picker=picker(portfolio, account, owner),
    )


def holding_page(
    workspace: Workspace,
    symbol: str,
    *,
    period: str = "all",
    method: str | None = None,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
) -> HoldingPage:
    """Gather the page of a symbol held, watched or once held. `period` bounds its prices only.

    With no `method`, each account's lots are costed by its own. A symbol that has been renamed
    gives the page of its present one.
    """
    portfolio = PortfolioManager(workspace).read().of(account, owner)
    if may_be_a_name(symbol):
        symbol = symbol_named(workspace, symbol, writing=False) or symbol
    lineage = lineages_in(portfolio.history.entries).of(_resolved(portfolio, symbol))
    symbol = lineage.symbol
    status = status_of(workspace, portfolio)
    holding = next((each for each in status.all_holdings if each.symbol == symbol), None)
    if holding and method:
        holding = at_cost_of(holding, portfolio, lots_of(portfolio, method))
    own = _activities_of(portfolio, lineage)
    if holding is None and not _activities_of(portfolio.within(EVERYTHING), lineage):
        raise _not_in_books(symbol)
    first = period_start(period, portfolio.day) or _first_day_charted(portfolio, own)
    days, closes = _closes(portfolio, symbol, first)
    gains = gains_of(portfolio, method=method, symbol=symbol)
    income = income_of(portfolio, symbol=symbol)
    notes, unread = current_notes(workspace.home, workspace.today())
    judged = [list_judgments(workspace, symbol=name) for name in lineage.names]
    calls = [item for each in judged for item in (*each.candidates, *each.judgments)]
    unread = [*unread, *(problem for each in judged for problem in each.problems)]
    returns = whole_returns(portfolio, [lineage]).get(symbol)
    gaps = [*gains.problems, *income.problems]
    if returns is None and own:
        gaps += _gaps_in_history(portfolio, lineage)
    others = problems_of_holding(portfolio, lineage, unread)
    return HoldingPage(
        symbol=symbol,
        currency=portfolio.instrument(symbol).currency,
        base_currency=portfolio.base,
        as_of=portfolio.day,
        period=period,
        holding=holding,
        returns=returns,
        days=days,
        closes=closes,
        trades=[mark for mark in _trades(portfolio, lineage) if mark.day >= first],
        has_splits=bool(portfolio.quotes.prices(symbol).splits_until(portfolio.day)),
        gains=gains,
        income=income,
        activity=activity_rows(portfolio, own[::-1][:PAGE_SIZE]),
        activity_total=len(own),
        notes=[note for note in notes if _is_filed_under(note, lineage)],
        judgments=[judgment_entry(item) for item in calls],
        problems=list(dict.fromkeys([*gaps, *others])),
        picker=picker(portfolio, account, owner),
        classes=_classes(workspace, portfolio, symbol),
        earlier=lineage.names[1:],
        merged_into=lineage.merged_into,
        complete=is_complete(gaps) and not any(each.code in _OWN_GAPS for each in gaps),
    )


def _gaps_in_history(portfolio: Portfolio, lineage: Lineage) -> list[Problem]:
    """Say so if the holding could not be valued on some days, naming no other."""
    if portfolio.nav is None:
        return []
    if names := [name for name in lineage.names if name in portfolio.nav.unvalued]:
        return [days_unvalued(names)]
    return []


def _is_filed_under(note: Page, lineage: Lineage) -> bool:
    return any(may_mean(each, name) for each in note.symbols for name in lineage.names)


def _classes(workspace: Workspace, portfolio: Portfolio, symbol: str) -> dict[str, Classification]:
    """Give a symbol's classes by dimension. The overview tells of a file that cannot be read."""
    try:
        return classifier_of(workspace, portfolio).all_of(symbol)
    except FileError:
        return {}


def _activities_of(portfolio: Portfolio, lineage: Lineage) -> list[Activity]:
    return [entry.activity for entry in portfolio.entries if lineage.has(entry.activity)]


def _resolved(portfolio: Portfolio, text: str) -> str:
    try:
        return symbols_of(portfolio).resolve_past(text)
    except AmbiguousSymbol:
        raise
    except InvestError as error:
        raise _not_in_books(text.strip().upper()) from error


def _not_in_books(symbol: str) -> UnknownHolding:
    return UnknownHolding(
        Message("{symbol!r} is not in your books", symbol=symbol[:40]),
        Message("Holdings lists what is held, watched or was once held."),
    )


def _first_day_charted(portfolio: Portfolio, own: list[Activity]) -> date:
    """Start the whole chart a little before the first activity, and a year ago at the latest."""
    year_ago = portfolio.day - timedelta(days=365)
    if not own:
        return year_ago
    return min(year_ago, own[0].day - _LEAD_IN)


def _ever_held(portfolio: Portfolio) -> set[str]:
    return {move.symbol for entry in portfolio.entries for move in entry.moves}


def _closes(portfolio: Portfolio, symbol: str, first: date) -> tuple[list[date], list[float]]:
    closes = portfolio.closes(symbol)
    shown = closes.days >= first.toordinal()
    days = [date.fromordinal(day) for day in closes.days[shown].tolist()]
    return days, [float(f"{close:.7g}") for close in closes.values[shown].tolist()]


def _trades(portfolio: Portfolio, lineage: Lineage) -> list[TradeMark]:
    """Mark each trade, also under an earlier name.

    A position already owned states its cost, not a price, so it has none. Nor has a share that was
    merged into this one, whose prices are not on this chart.
    """
    symbol = lineage.symbol
    names = dict.fromkeys(span.symbol for span in lineage.spans if not span.merged)
    quotes = portfolio.quotes
    currency = portfolio.instrument(symbol).currency
    marks = []
    for entry, move in (each for name in names for each in quotes.moves(name)):
        a = entry.activity
        if a.action not in _SIDES or a.funding is Funding.EXISTING or a.day > portfolio.day:
            continue
        rate = quotes.rate(move.currency, a.day, currency)
        if a.price and rate and lineage.has(a):
            later = quotes.prices(symbol).split_factor(a.day, portfolio.day)
            price = float(round_price(float(a.price) * rate / later))
            marks.append(TradeMark(a.day, _SIDES[a.action], price, narrate(a)))
    return sorted(marks, key=lambda mark: mark.day)
