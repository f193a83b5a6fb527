"""What a change to one holding must establish first: that it is held, and in what currency."""

from decimal import Decimal

from openinvest.model.errors import InvestError, did_you_mean
from openinvest.model.listings import without_alias
from openinvest.model.messages import Command, Flag, Message
from openinvest.model.money import major_unit, parse_currency, round_price
from openinvest.model.state import Position
from openinvest.model.symbols import GOLD, US_CURRENCY, assume_us_listing
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import symbols_of
from openinvest.services.books.transaction import Transaction

_GRAM_LABELS = ("克", "g", "gram", "grams", "股")


class CurrencyNeeded(InvestError):
    """Nothing settles a new holding's currency. A door that can ask the user should."""


def holding_symbol(text: str) -> str:
    """Check a typed symbol without consulting the books. See `without_alias`."""
    return without_alias(text)


def as_listed(portfolio: Portfolio, symbol: str) -> str:
    """Give the symbol that a trade is booked under. See `Symbols.resolve_new`."""
    return symbols_of(portfolio).resolve_new(symbol)


def quoted_in(currency: str | None) -> tuple[str | None, int]:
    """Read a typed price's currency, and how many of its unit make one: `GBp` is (GBP, 100)."""
    if not currency:
        return None, 1
    major, per_major = major_unit(currency.strip())
    return parse_currency(major), per_major


def trade_currency(portfolio: Portfolio, symbol: str, given: str | None) -> str:
    """Give the currency that a holding trades in: as held, as given, or as otherwise known."""
    position = portfolio.history.state.positions.get(symbol)
    if position and position.units:
        if given and given != position.currency:
            raise _other_currency(position, given)
        return position.currency
    if currency := given or portfolio.currency_of(symbol):
        return currency
    raise CurrencyNeeded(
        Message("the currency of {symbol} is not known", symbol=symbol),
        Message("Add the currency it trades in, such as {flag}.", flag=Flag("currency", "USD")),
    )


def currency_to_add(tx: Transaction, symbol: str, given: str | None) -> str:
    """Give the currency of units that are being added, perhaps to a new holding.

    Where the base currency is USD, a plain ticker that nothing else settles is a US listing, as
    it is in portfolio.md, and the transaction gets a warning.
    """
    portfolio = tx.before
    if not given and portfolio.base == US_CURRENCY and not portfolio.currency_of(symbol):
        hint = Message(
            "If it trades in another currency, run {undo} and record it again with {flag}.",
            undo=Command("undo"),
            flag=Flag("currency"),
        )
        if warning := assume_us_listing(symbol, hint):
            tx.problems.append(warning)
            return US_CURRENCY
    return trade_currency(portfolio, symbol, given)


def require_gold_in_grams(symbol: str, currency: str, unit_label: str | None) -> None:
    """Refuse to book `GC=F` in anything but yuan and grams, which its prices are turned into."""
    in_grams = (unit_label or "g").lower() in _GRAM_LABELS
    if symbol != GOLD or (currency == "CNY" and in_grams):
        return
    command = Command("buy", symbol=GOLD, units="GRAMS", price="CNY_PER_GRAM", currency="CNY")
    raise InvestError(
        Message("{symbol} is booked in CNY and grams only", symbol=GOLD),
        Message(
            "Run {command} (an ounce is 31.1035 grams). "
            "Give gold in other units a symbol of its own.",
            command=command,
        ),
    )


def require_counted(tx: Transaction, symbol: str) -> None:
    """Refuse to mix real units into a tracking-only holding's imaginary ones."""
    holding = tx.books.snapshot.holding(symbol)
    if holding and holding.is_tracking_only and holding.units:
        raise InvestError(
            Message(
                "{symbol} is tracking-only, with {units} units that are not really held",
                symbol=symbol,
                units=holding.units,
            ),
            Message("In portfolio.md, set its units to 0 or remove is_tracking_only."),
        )


def held(tx: Transaction, symbol: str) -> Position:
    """Give the position on the transaction's day, or else today's. Never held is an error."""
    position = tx.before.state.positions.get(symbol) or tx.state.positions.get(symbol)
    if position:
        return position
    holding = tx.books.snapshot.holding(symbol)
    if holding and holding.is_tracking_only:
        raise InvestError(
            Message("{symbol} is tracking-only", symbol=symbol),
            Message("Remove is_tracking_only from it in portfolio.md if you own it."),
        )
    near = did_you_mean(symbol, tx.state.positions)
    hint = near or Message("See {command} for what is.", command=Command("status"))
    raise InvestError(Message("{symbol} is not held", symbol=symbol), hint)


def position_facts(tx: Transaction, symbol: str) -> tuple[Decimal, Decimal | None]:
    """Give today's units and average cost, in the accounts that the transaction acts on."""
    state = tx.own_state
    units = state.units(symbol)
    position = state.positions.get(symbol)
    if position is None or position.avg_cost is None:
        return units, None
    return units, round_price(position.avg_cost)


def _other_currency(position: Position, given: str) -> InvestError:
    return InvestError(
        Message(
            "{symbol} is held in {held}, not {given}",
            symbol=position.symbol,
            held=position.currency,
            given=given,
        ),
        Message(
            "Record it in {held}, after {exchange} if you paid in {given}.",
            held=position.currency,
            exchange=Command("exchange"),
            given=given,
        ),
    )
