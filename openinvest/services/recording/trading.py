"""Buying and selling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from typing import Any, Literal

from openinvest.calc.ledger.instruments import described
from openinvest.calc.ledger.trades import trade_total
from openinvest.calc.prices.conversion import convert
from openinvest.model.activity import Action, Activity, Funding, LotPick
from openinvest.model.errors import InvestError, Problem
from openinvest.model.listings import without_alias
from openinvest.model.messages import Command, Flag, Message
from openinvest.model.money import ZERO, Number, parse_positive, round_price, tidy
from openinvest.model.options import WriteOptions
from openinvest.model.snapshot import parse_kind
from openinvest.services.books import holdings
from openinvest.services.books.keys.request import keyed
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt, Refusal
from openinvest.services.books.symbols import AmbiguousSymbol, symbols_in, symbols_of
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording import reviewed
from openinvest.services.recording.cash import balance
from openinvest.services.recording.everyday_figures import Purchase, Sale
from openinvest.services.recording.terms import (
    Terms,
    optional_currency,
    optional_number,
    realized_gain,
)
from openinvest.services.recording.terms import with_fee_rate as with_fee_rate

MAX_UNIT_LABEL = 8


@dataclass(frozen=True, slots=True)
class BuyRequest:
    """A purchase. `external` is paid from outside; an `existing_position` was owned already.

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
    """A sale. `units` of None sells all that its account holds that day, or all of its `lots`.

    Each of `lots` is a purchase's id or date, perhaps followed by `=UNITS`.
    """

    symbol: str
    units: Number | None
    price: Number
    currency: str | None = None
    fee: Number = 0
    fee_currency: str | None = None
    accrued_interest: Number = 0
    details: dict[str, Any] | None = None
    judgment: str | None = None
    lots: Sequence[str] = ()


@keyed("buy")
def buy(
    workspace: Workspace, request: BuyRequest, options: WriteOptions | None = None
) -> Receipt[Purchase | Refusal]:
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
) -> Receipt[Purchase | Refusal]:
    """Give what `buy` would answer, changing nothing in the books.

    `with_review` adds the macro and compliance findings, as the setting `review_buys` does.
    """
    options = replace(options or WriteOptions(), dry_run=True, idempotency_key="")
    check = partial(_buy, workspace, request, checking=True)
    if with_review or (workspace.settings.review_buys and not request.existing_position):
        return reviewed.with_review(workspace, options, check, partial(check, checking=False))
    return check(options)


@keyed("sell")
def sell(
    workspace: Workspace, request: SellRequest, options: WriteOptions | None = None
) -> Receipt[Sale]:
    """Book a sale and report its gain over its account's cost. The risk gate never refuses one."""
    book = partial(_sell, workspace, request, checking=False)
    return reviewed.book_sale(workspace, options or WriteOptions(), book)


def check_sale(
    workspace: Workspace,
    request: SellRequest,
    options: WriteOptions | None = None,
    *,
    with_review: bool = False,
) -> Receipt[Sale]:
    """Give what `sell` would answer, with the gate's warnings, changing nothing in the books.

    `with_review` holds the sale to the user's policies too, as the setting `review_buys` does.
    """
    options = replace(options or WriteOptions(), dry_run=True, idempotency_key="")
    check = partial(_sell, workspace, request, checking=True)
    if with_review or reviewed.reviews_sales(workspace):
        return reviewed.with_review(workspace, options, check, partial(check, checking=False))
    return check(options)


def _sell(
    workspace: Workspace, request: SellRequest, options: WriteOptions | None, *, checking: bool
) -> Receipt[Sale]:
    details = _details(workspace, request)
    terms = _terms(request, may_be_free=True)
    typed = without_alias(request.symbol)
    stated_units = optional_number(request.units, Message("units"))

    def change(tx: Transaction) -> Sale:
        symbol = symbols_of(tx.before).resolve(typed)
        position = holdings.held(tx, symbol)
        currency = holdings.trade_currency(tx.before, symbol, terms.currency or position.currency)
        intended = Activity(Action.SELL, tx.day, currency, symbol, stated_units or ZERO)
        account = tx.account_for(intended)
        picks: tuple[LotPick, ...] = ()
        if request.lots:
            from openinvest.services.recording.picking import pick_lots

            picks, units = pick_lots(tx, account, symbol, request.lots, stated_units)
        else:
            units = stated_units or _everything(tx, symbol, account)
        face = position.percent_of_face
        trade = terms.row(tx, Action.SELL, symbol, units, currency, percent_of_face=face)
        about = how_priced(tx, symbol) | details
        sale = tx.add(replace(trade, account=account, picked_lots=picks, details=about))
        tx.is_check = checking
        return Sale(
            symbol=symbol,
            units_sold=units,
            price=terms.price,
            currency=currency,
            fee=sale.fee,
            proceeds=trade_total(sale),
            proceeds_cny_estimate=_total_in_cny(tx, sale),
            realized_gain=sale_gain(tx, sale),
            remaining_units=tidy(tx.own_state.units(symbol)),
            new_balance=balance(tx, currency),
        )

    return PortfolioManager(workspace).write(options, change)


def _buy(
    workspace: Workspace, request: BuyRequest, options: WriteOptions, *, checking: bool
) -> Receipt[Purchase | Refusal]:
    terms = _terms(request, may_be_free=False)
    typed = without_alias(request.symbol)
    units = parse_positive(request.units, Message("units"))
    kind = request.kind and parse_kind(request.kind)
    if len(request.unit_label or "") > MAX_UNIT_LABEL:
        message = Message("the unit label is over {most} characters", most=MAX_UNIT_LABEL)
        raise InvestError(message, Message("Shorten it."))
    details = _details(workspace, request)
    fetch_problems = fetch_prices(workspace, typed, terms.currency)

    def change(tx: Transaction) -> Purchase:
        symbol = symbols_of(tx.before).resolve_new(typed, terms.currency)
        holdings.require_counted(tx, symbol)
        currency = holdings.currency_to_add(tx, symbol, terms.currency)
        holdings.require_gold_in_grams(symbol, currency, request.unit_label)
        face = _is_percent_of_face(tx, symbol, request)
        about = _about_new_holding(tx, symbol, kind, request.unit_label, percent_of_face=face)
        action: Literal["new", "add"] = "add" if symbol in tx.state.positions else "new"
        trade = terms.row(tx, Action.BUY, symbol, units, currency, percent_of_face=face)
        bought = tx.add(replace(trade, funding=_funding(request), details=about | details))
        tx.is_check = checking
        tx.problems += fetch_problems
        total_units, average = holdings.position_facts(tx, symbol)
        return Purchase(
            action=action,
            symbol=symbol,
            units_added=bought.units,
            price=terms.price,
            currency=currency,
            cost=trade_total(bought),
            cost_cny_estimate=_total_in_cny(tx, bought),
            fee=bought.fee,
            funding_source=bought.details["funding_source"],
            total_units=tidy(total_units),
            avg_cost=average,
            new_balance=balance(tx, currency),
        )

    return PortfolioManager(workspace).write(options, change)


def _terms(request: BuyRequest | SellRequest, *, may_be_free: bool) -> Terms:
    currency, per_major = holdings.quoted_in(request.currency)
    price = parse_positive(request.price, Message("price"), or_zero=may_be_free)
    if per_major != 1:
        price = round_price(price / per_major)
    return Terms(
        price=price,
        currency=currency,
        fee=parse_positive(request.fee, Message("fee"), or_zero=True),
        fee_currency=optional_currency(request.fee_currency),
        accrued=parse_positive(request.accrued_interest, Message("accrued interest"), or_zero=True),
    )


def fetch_prices(workspace: Workspace, typed: str, currency: str | None) -> list[Problem]:
    """Fetch what the gate will need, before the books are locked."""
    if workspace.offline:
        return []
    try:
        symbol = symbols_in(workspace).resolve_new(typed, currency)
    except AmbiguousSymbol:
        return []  # the transaction says so, unless it is a repeat
    _, problems = PortfolioManager(workspace).read_fresh(also=[symbol])
    return problems


def _details(workspace: Workspace, request: BuyRequest | SellRequest) -> dict[str, Any]:
    details = dict(request.details or {})
    if request.judgment:
        from openinvest.services.judgments.records import require_judgment

        details["judgment_id"] = require_judgment(workspace, request.judgment)
    return details


def _funding(request: BuyRequest) -> Funding:
    if request.existing_position:
        return Funding.EXISTING
    if request.external:
        return Funding.EXTERNAL
    return Funding.CASH


def _is_percent_of_face(tx: Transaction, symbol: str, request: BuyRequest) -> bool:
    """Tell how a buy's price is quoted. A holding keeps the way that it has."""
    earlier = tx.state.positions.get(symbol)
    if earlier and earlier.percent_of_face:
        return True
    if earlier and earlier.units and request.percent_of_face:
        raise InvestError(
            Message("{symbol} is held at a price per unit", symbol=symbol),
            Message(
                "Leave {flag} out, or give the bond a symbol of its own.",
                flag=Flag("percent_of_face"),
            ),
        )
    return request.percent_of_face


def _total_in_cny(tx: Transaction, trade: Activity) -> Decimal | None:
    return convert(tx.before.quotes, trade_total(trade), trade.currency, trade.day, "CNY").rounded


def _about_new_holding(
    tx: Transaction, symbol: str, kind: str | None, unit_label: str | None, *, percent_of_face: bool
) -> dict[str, Any]:
    """Give what a row must say for portfolio.md to be rebuilt. Gold and funds need nothing."""
    if tx.books.snapshot.holding(symbol) or tx.before.instrument(symbol).proxy_kind != "direct":
        return {}
    if not kind and percent_of_face:
        kind = "bond"
    if not kind and (info := tx.before.market.info(symbol)):
        kind = info.kind
    return described({"kind": kind or None, "unit_label": unit_label})


def how_priced(tx: Transaction, symbol: str) -> dict[str, Any]:
    """Give a proxy for a sale's row, so that past values survive tidying the holding away."""
    holding = tx.books.snapshot.holding(symbol)
    if holding is None or holding.yfinance_proxy in (None, symbol):
        return {}
    return described({"proxy_kind": holding.proxy_kind, "yfinance_proxy": holding.yfinance_proxy})


def sale_gain(tx: Transaction, sale: Activity) -> Decimal | None:
    """Give a sale's gain by its account's method, and note what is in doubt about its cost."""
    from openinvest.services.valuation import lot_book

    books = tx.after.on(tx.before.today)
    entry = tx.entry(sale)
    if not entry.account:
        tx.problems += lot_book.pooled_labels(books)
    if lot_book.is_all_average(books):
        return realized_gain(entry.moves[0])
    book = lot_book.lots_of(books)
    tx.problems += [each for each in lot_book.missed_picks(book) if each.symbol == sale.symbol]
    return lot_book.gain_on(book, sale)


def _everything(tx: Transaction, symbol: str, label: str) -> Decimal:
    """Count the units held on the trade date: in a declared account, or under a label if any is."""
    declared = tx.before.accounts.name_of(label)
    state = tx.before.states[declared]
    position = state.positions.get(symbol)
    if declared or (position and label and position.accounts):
        units: Decimal | None = state.units(symbol)
        if position and not declared:
            units = position.accounts.get(label)
        message = Message(
            "no {symbol} is held in {account} on {day}", symbol=symbol, account=label, day=tx.day
        )
    else:
        units = state.units(symbol)
        message = Message("no {symbol} is held on {day}", symbol=symbol, day=tx.day)
    if not units or units < 0:
        raise InvestError(message, Message("See {command}.", command=Command("status")))
    return units
