"""Working out which holding a command means, and in what currency."""

from decimal import Decimal

from openinvest.model.errors import InvestError, did_you_mean
from openinvest.model.money import major_unit, parse_currency, round_price
from openinvest.model.state import Position
from openinvest.model.symbols import GOLD, parse_fund_symbol, parse_symbol
from openinvest.risk.spelling import listing
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.transaction import Transaction

_GRAM_LABELS = ("克", "g", "gram", "grams", "股")


class CurrencyNeeded(InvestError):
    """Nothing settles a new holding's currency. A door that can ask the user should."""


def holding_symbol(text: str) -> str:
    """A symbol as typed, with the other spellings of gold and of a fund resolved."""
    symbol = parse_symbol(text)
    if symbol.endswith(".OF"):
        return parse_fund_symbol(symbol)
    if symbol == "GOLD-CNY":
        return GOLD
    return symbol


def as_listed(portfolio: Portfolio, symbol: str) -> str:
    """`600519.SS` for `600519`, when the books or the price store know it only by that name."""
    listed = listing(symbol)
    if listed == symbol or portfolio.currency_of(symbol):
        return symbol
    known = listed in portfolio.history.state.positions or portfolio.market.info(listed)
    if known or portfolio.market.series(listed):
        return listed
    return symbol


def quoted_in(currency: str | None) -> tuple[str | None, int]:
    """The currency of a typed price, and how many of its unit make one: `GBp` is (GBP, 100)."""
    if not currency:
        return None, 1
    major, per_major = major_unit(currency.strip())
    return parse_currency(major), per_major


def trade_currency(portfolio: Portfolio, symbol: str, given: str | None) -> str:
    """The currency of a holding that units are being added to."""
    position = portfolio.history.state.positions.get(symbol)
    known = portfolio.currency_of(symbol)
    if position and position.units:
        if given and given != position.currency:
            raise InvestError(
                f"{symbol} is held in {position.currency}, not {given}",
                f"Record it in {position.currency}, after an `exchange` if you paid in {given}.",
            )
        return position.currency
    if currency := given or known:
        return currency
    hint = "Add -c with the currency it trades in, such as -c USD."
    raise CurrencyNeeded(f"the currency of {symbol} is not known", hint)


def require_gold_in_grams(symbol: str, currency: str, unit_label: str | None) -> None:
    if symbol == GOLD and (currency != "CNY" or (unit_label or "g").lower() not in _GRAM_LABELS):
        raise InvestError(
            f"{GOLD} is booked in CNY and grams only",
            f"Run `openinvest buy --symbol {GOLD} --units GRAMS --price CNY_PER_GRAM -c CNY` "
            "(an ounce is 31.1035 grams). Give gold in other units a symbol of its own.",
        )


def require_counted(tx: Transaction, symbol: str) -> None:
    """Refuse to mix real units into a tracking-only holding's imaginary ones."""
    holding = tx.books.snapshot.holding(symbol)
    if holding and holding.is_tracking_only and holding.units:
        raise InvestError(
            f"{symbol} is tracking-only, with {holding.units} units that are not really held",
            "In portfolio.md, set its units to 0 or remove is_tracking_only.",
        )


def held(tx: Transaction, symbol: str) -> Position:
    """The position on the transaction's day, or else today's; an error if there never was one."""
    position = tx.before.state.positions.get(symbol) or tx.state.positions.get(symbol)
    if position:
        return position
    holding = tx.books.snapshot.holding(symbol)
    if holding and holding.is_tracking_only:
        hint = "Remove is_tracking_only from it in portfolio.md if you own it."
        raise InvestError(f"{symbol} is tracking-only", hint)
    near = did_you_mean(symbol, tx.state.positions)
    raise InvestError(f"{symbol} is not held", near or "See `openinvest status` for what is.")


def position_facts(tx: Transaction, symbol: str) -> tuple[Decimal, Decimal | None]:
    """Today's units and average cost."""
    position = tx.state.positions.get(symbol)
    average = position.avg_cost if position else None
    return tx.state.units(symbol), None if average is None else round_price(average)
