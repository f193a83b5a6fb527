"""Buying and selling."""

from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from functools import partial
from typing import Any

from openinvest.calc.ledger.instruments import described
from openinvest.calc.ledger.trades import consideration, trade_total
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import (
    MAX_AMOUNT,
    Number,
    parse_currency,
    parse_positive,
    round_cash,
    round_price,
    tidy,
)
from openinvest.model.options import WriteOptions
from openinvest.model.snapshot import parse_kind
from openinvest.risk.spelling import listing
from openinvest.services.books import holdings
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording import reviewed
from openinvest.services.recording.cash import balance

MAX_UNIT_LABEL = 8


@dataclass(frozen=True, slots=True)
class BuyRequest:
    """`external` is paid from outside the account; `existing_position` was owned already.

    A `currency` of `GBp` means that the price is in pence; the fee is still in pounds.
    `details` go on the ledger row as they are. `judgment` is the id of the call that it follows.
    """

    symbol: str
    units: Number
    price: Number
    currency: str | None = None
    fee: Number = 0
    fee_currency: str | None = None
    kind: str | None = None
    unit_label: str | None = None
    external: bool = False
    existing_position: bool = False
    percent_of_face: bool = False
    accrued_interest: Number = 0
    details: dict[str, Any] | None = None
    judgment: str | None = None


@dataclass(frozen=True, slots=True)
class SellRequest:
    """`units` of None sells everything held on the trade date, in `account` if one is named."""

    symbol: str
    units: Number | None
    price: Number
    currency: str | None = None
    fee: Number = 0
    fee_currency: str | None = None
    accrued_interest: Number = 0
    details: dict[str, Any] | None = None
    judgment: str | None = None


@dataclass(frozen=True, slots=True)
class _Terms:
    symbol: str
    units: Decimal | None
    price: Decimal
    currency: str | None
    fee: Decimal
    fee_currency: str | None
    accrued: Decimal


def buy(workspace: Workspace, request: BuyRequest, options: WriteOptions | None = None) -> Receipt:
    """Book a purchase, unless the risk gate refuses it: then the receipt's status is `refused`."""
    book = partial(_buy, workspace, request, checking=False)
    options = options or WriteOptions()
    if request.existing_position:
        return book(options)
    return reviewed.book_purchase(workspace, options, book)


def check_buy(
    workspace: Workspace,
    request: BuyRequest,
    options: WriteOptions | None = None,
    *,
    with_review: bool = False,
) -> Receipt:
    """What `buy` would answer, changing nothing in the books.

    `with_review` adds the macro and compliance findings, as the setting `review_buys` does.
    """
    options = replace(options or WriteOptions(), dry_run=True, idempotency_key="")
    check = partial(_buy, workspace, request, checking=True)
    if with_review or (workspace.settings.review_buys and not request.existing_position):
        return reviewed.with_review(workspace, options, check, partial(check, checking=False))
    return check(options)


def sell(
    workspace: Workspace, request: SellRequest, options: WriteOptions | None = None
) -> Receipt:
    """Book a sale and report its gain over average cost. The risk gate never refuses one."""
    manager = PortfolioManager(workspace)
    details = _details(workspace, request)
    terms = _as_listed(manager, _terms(request, free=True))

    def change(tx: Transaction) -> None:
        position = holdings.held(tx, terms.symbol)
        currency = holdings.trade_currency(
            tx.before, terms.symbol, terms.currency or position.currency
        )
        units = terms.units or _everything(tx, terms.symbol)
        trade = _trade(
            tx, Action.SELL, replace(terms, units=units), currency, position.percent_of_face
        )
        sale = tx.add(replace(trade, details=_how_priced(tx, terms.symbol) | details))
        move = tx.entry(sale).moves[0]
        gain = None if move.cost is None else round_cash((move.proceeds or 0) - move.cost, currency)
        tx.facts = {"action": Action.SELL, "symbol": sale.symbol, "units_sold": units}
        tx.facts |= {"price": sale.price, "currency": currency, "fee": sale.fee}
        tx.facts |= dict.fromkeys(("proceeds", "proceeds_cny_estimate"), trade_total(sale))
        tx.facts |= {"realized_gain": gain, "remaining_units": tidy(tx.state.units(sale.symbol))}
        tx.facts |= {"new_balance": balance(tx, currency)}

    return manager.book({"action": "sell", **asdict(terms)}, options, change)


def with_fee_rate(tx: Transaction, trade: Activity) -> Activity:
    """Fix the rate that brings a fee in another currency into the trade's cost."""
    if not trade.fee or trade.fee_currency in ("", trade.currency):
        return replace(trade, fee_currency="", fx_rate=None)
    rate = tx.before.on(trade.day).quotes.rate(trade.fee_currency, trade.day, trade.currency)
    if rate is None:
        pair = f"{trade.fee_currency} to {trade.currency}"
        message = f"There is no {pair} rate for {trade.day}, so the average cost leaves the fee out"
        hint = "Base-currency figures will include it once there is a rate."
        tx.problems.append(Problem("missing_rate", message, hint, symbol=trade.symbol))
    return replace(trade, fx_rate=None if rate is None else tidy(Decimal(f"{rate:.12g}")))


def _buy(
    workspace: Workspace, request: BuyRequest, options: WriteOptions, *, checking: bool
) -> Receipt:
    terms = _terms(request, free=False)
    funding = _funding(request)
    kind = parse_kind(request.kind) if request.kind else None
    if len(request.unit_label or "") > MAX_UNIT_LABEL:
        raise InvestError(f"the unit label is over {MAX_UNIT_LABEL} characters", "Shorten it.")
    manager = PortfolioManager(workspace)
    terms = _as_listed(manager, terms)
    symbol = terms.symbol
    details = _details(workspace, request)
    fetched = [] if workspace.offline else manager.read_fresh(also=[symbol])[1]

    def change(tx: Transaction) -> None:
        holdings.require_counted(tx, symbol)
        currency = holdings.trade_currency(tx.before, symbol, terms.currency)
        holdings.require_gold_in_grams(symbol, currency, request.unit_label)
        earlier = tx.state.positions.get(symbol)
        if earlier and earlier.units and request.percent_of_face and not earlier.percent_of_face:
            hint = "Leave --percent-of-face out, or give the bond a symbol of its own."
            raise InvestError(f"{symbol} is held at a price per unit", hint)
        face = request.percent_of_face or bool(earlier and earlier.percent_of_face)
        about = _about_new_holding(tx, symbol, kind or ("bond" if face else None), request)
        trade = _trade(tx, Action.BUY, terms, currency, face)
        bought = tx.add(replace(trade, funding=funding, details=about | details))
        units, average = holdings.position_facts(tx, symbol)
        tx.is_check, tx.problems = checking, tx.problems + fetched
        tx.facts = {"action": "add" if earlier else "new", "symbol": symbol}
        tx.facts |= {"units_added": bought.units, "price": bought.price, "currency": currency}
        tx.facts |= dict.fromkeys(("cost", "cost_cny_estimate"), trade_total(bought))
        tx.facts |= {"fee": bought.fee, "funding_source": bought.details["funding_source"]}
        tx.facts |= {"total_units": tidy(units), "avg_cost": average}
        tx.facts |= {"new_balance": balance(tx, currency)}

    asked = {"action": "buy", **asdict(terms), "funding": funding, "face": request.percent_of_face}
    return manager.book(asked, options, change)


def _terms(request: BuyRequest | SellRequest, *, free: bool) -> _Terms:
    currency, per_major = holdings.quoted_in(request.currency)
    price = parse_positive(request.price, "price", or_zero=free)
    return _Terms(
        holdings.holding_symbol(request.symbol),
        None if request.units is None and free else parse_positive(str(request.units), "units"),
        price if per_major == 1 else round_price(price / per_major),
        currency,
        parse_positive(request.fee, "fee", or_zero=True),
        parse_currency(request.fee_currency) if request.fee_currency else None,
        parse_positive(request.accrued_interest, "accrued interest", or_zero=True),
    )


def _as_listed(manager: PortfolioManager, terms: _Terms) -> _Terms:
    if not terms.symbol[:6].isdigit() or listing(terms.symbol) == terms.symbol:
        return terms
    return replace(terms, symbol=holdings.as_listed(manager.read(), terms.symbol))


def _details(workspace: Workspace, request: BuyRequest | SellRequest) -> dict[str, Any]:
    if not request.judgment:
        return request.details or {}
    from openinvest.services.judgments.records import require_judgment

    return {**(request.details or {}), "judgment_id": require_judgment(workspace, request.judgment)}


def _funding(request: BuyRequest) -> Funding:
    if request.existing_position:
        return Funding.EXISTING
    if request.external:
        return Funding.EXTERNAL
    return Funding.CASH


def _trade(tx: Transaction, action: Action, terms: _Terms, currency: str, face: bool) -> Activity:
    assert terms.units is not None
    amount = consideration(terms.units, terms.price, currency, percent_of_face=face)
    if amount > MAX_AMOUNT:
        raise InvestError(
            f"a trade of {amount:,} {currency} is absurdly large", "Check the figures."
        )
    trade = Activity(
        action,
        tx.day,
        currency,
        terms.symbol,
        terms.units,
        terms.price,
        amount,
        terms.fee,
        terms.fee_currency or "",
        accrued=terms.accrued,
        percent_of_face=face,
    )
    return with_fee_rate(tx, trade)


def _about_new_holding(
    tx: Transaction, symbol: str, kind: str | None, request: BuyRequest
) -> dict[str, Any]:
    """What the row must say for portfolio.md to be rebuilt from it. Gold and funds say it all."""
    if tx.books.snapshot.holding(symbol) or tx.before.instrument(symbol).proxy_kind != "direct":
        return {}
    info = tx.before.market.info(symbol)
    return described({"kind": kind or (info and info.kind), "unit_label": request.unit_label})


def _how_priced(tx: Transaction, symbol: str) -> dict[str, Any]:
    """A proxy goes on a sale's row, so that past values survive tidying the holding away."""
    holding = tx.books.snapshot.holding(symbol)
    if holding is None or holding.yfinance_proxy in (None, symbol):
        return {}
    return described({"proxy_kind": holding.proxy_kind, "yfinance_proxy": holding.yfinance_proxy})


def _everything(tx: Transaction, symbol: str) -> Decimal:
    position = tx.before.state.positions.get(symbol)
    label = tx.options.account.strip()
    labelled = position and label and position.accounts
    units = position.accounts.get(label) if position and labelled else tx.before.state.units(symbol)
    if not units or units < 0:
        where = f" in {label}" if labelled else ""
        raise InvestError(f"no {symbol} is held{where} on {tx.day}", "See `openinvest status`.")
    return units
