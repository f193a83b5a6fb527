"""What a row means: from its action word and its figures to an entry."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from openinvest.formats.parsing.causes import is_worthless, journal_kind
from openinvest.formats.parsing.row import Reading
from openinvest.formats.parsing.statement import (
    MOVES_NOTHING,
    NO_SECURITY,
    OPTION,
    SHORT,
    Kind,
    directed,
)
from openinvest.formats.parsing.trades import is_before_fees, read_trade
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.money import ONE, ZERO, round_cash, round_price
from openinvest.model.tables.numbers import currency_named, find_ratio
from openinvest.model.tables.words import fold

DONE = "done"
"""The word of a row that a broker's own rules have read."""
CHARGES = ("fee", "tax", "interest_paid")

_AFTER_CHARGES = ("cash", "total")
"""The fields whose sum has had the row's fee and tax taken off."""
_DIRECTED = ("transfer_in", "transfer_out", "swap_out")
_SIDE = re.compile(r"\b(?:(?P<buy>buy|bought|bot|b|bt[oc]|kauf)|sell|sold|sld|s|st[oc]|verkauf)\b")
_CONTRACT = 100
"""The shares that an option's price usually stands for."""


def read_meaning(reading: Reading) -> None:
    """Fill in the entry's kind and figures. Raises `InvestError` for a row that makes no sense."""
    _READERS[reading.word](reading)
    entry = reading.entry
    moves = entry.cash or entry.units or entry.ratio or entry.parts or entry.tax or entry.fee
    if not moves and entry.kind not in (Kind.UNSUPPORTED, Kind.POSITION, Kind.WRITE_OFF):
        entry.leave_out(Kind.IGNORED, MOVES_NOTHING)
    elif entry.cancels and entry.kind in (Kind.TRADE, Kind.OUTSIDE_TRADE):
        entry.units = -entry.units
        entry.cash = -entry.cash


def parse_ratio(text: str, number: Callable[[], Decimal | None]) -> Fraction | None:
    """Read new units per old, from `4`, `4:1` or `1-for-10`."""
    ratio = find_ratio(text)
    if ratio is None:
        ratio = Fraction(number() or 0)
    if ratio > 0:
        return ratio
    return None


def _sum(reading: Reading) -> tuple[Decimal, str]:
    """Read the money on a row that is not a trade. Some trackers give it as units times price."""
    stated, source = reading.stated()
    if stated:
        return stated, source
    units = reading.record.number("units")
    price, currency = reading.money("price")
    if price:
        reading.entry.currency = currency
        return round_cash((units or ONE) * price, currency), "gross"
    reading.entry.currency = reading.entry.currency or currency
    charged = reading.record.sums("fee") or reading.record.sums("tax")
    if reading.word in ("dividend", "interest"):
        charged = [each for each in charged if each[0]]
    if stated is None and price is None and not charged:
        raise InvestError(Message("the row has no amount"))
    return ZERO, "gross"


def _fee(reading: Reading, source: str) -> Decimal:
    """Give the fee on a row that is not a trade. A total of its charges counts if still unpaid."""
    fee = reading.charges("fee")
    if source in _AFTER_CHARGES:
        return fee
    total = reading.size("total_fee")
    return max(fee, total - reading.charges("tax"))


def _flow(reading: Reading) -> None:
    entry = reading.entry
    amount, source = _sum(reading)
    entry.kind = Kind.CASH
    fee = _fee(reading, source)
    entry.cash = amount
    if reading.word == "withdraw":
        entry.cash = directed(amount, outward=not reading.backwards)
    entry.security = NO_SECURITY
    if fee:
        if source in _AFTER_CHARGES:
            entry.cash += fee
        entry.add_part(Kind.FEE, -fee)


def _income(reading: Reading) -> None:
    entry = reading.entry
    amount, source = _sum(reading)
    entry.kind = Kind.DIVIDEND
    if reading.word != "reinvest":
        entry.kind = Kind(reading.word)
    if source in _AFTER_CHARGES:
        entry.cash = amount
        reading.read_units()
    entry.tax = directed(reading.charges("tax"), outward=amount < 0)
    fee = directed(_fee(reading, source), outward=amount < 0)
    if source in _AFTER_CHARGES:
        entry.cash = amount + fee
    else:
        entry.cash = amount - entry.tax
    if amount > 0 and reading.word != "reinvest" and (refund := reading.refunds().get(Kind.TAX)):
        entry.former = replace(entry)
        entry.tax -= refund
        entry.cash += directed(refund, outward=source in _AFTER_CHARGES)
        entry.add_part(Kind.TAX, refund)
    entry.units = ZERO
    entry.price = None
    entry.price_currency = ""
    if fee:
        entry.add_part(Kind.FEE, -fee)


def _reinvest(reading: Reading) -> None:
    """Read a dividend and the purchase that it paid for, on one row."""
    _income(reading)
    entry = reading.entry
    entry.cash = abs(entry.cash)
    entry.tax = abs(entry.tax)
    units = reading.record.number("units")
    if not units:
        raise InvestError(Message("the reinvestment has no units"))
    bought = entry.add_part(Kind.TRADE, -entry.cash - sum(part.cash for part in entry.parts))
    bought.units = abs(units)
    bought.price = reading.money("price")[0]


def _charge(reading: Reading) -> None:
    entry = reading.entry
    amount, source = _sum(reading)
    entry.kind = Kind(reading.word.partition("_")[0])
    if reading.word.endswith("_refund"):
        entry.cash = abs(amount) or abs(_charged(reading))
    elif not amount:
        entry.cash = -_charged(reading)
    elif source == "gross" and reading.record.table.profile.charges == "negative":
        entry.cash = amount - _charged(reading)
    elif reading.signed and source != "gross":
        entry.cash = amount
    else:
        entry.cash = -amount


def _charged(reading: Reading) -> Decimal:
    """Add up a row's fee and tax, less what they pay back."""
    sizes = reading.charges("fee") + reading.charges("tax")
    return sizes - 2 * sum(reading.refunds().values(), ZERO)


def _exchange(reading: Reading) -> None:
    entry = reading.entry
    entry.kind = Kind.EXCHANGE
    bought, unit = reading.record.money("to_amount")
    if bought is None:
        entry.cash = _sum(reading)[0]
        return
    sold, currency = reading.money("from_amount")
    if sold is None:
        sold = _sum(reading)[0]
        currency = entry.currency
    into = currency_named(reading.record.text("to_currency")) or unit
    if not into or not sold or not bought or into == currency:
        raise InvestError(Message("an exchange needs two amounts in two currencies"))
    entry.cash = -abs(sold)
    entry.currency = currency
    entry.group = f"line {entry.line}"
    entry.add_part(Kind.EXCHANGE, abs(bought), into)
    for fee, unit in reading.record.sums("fee"):
        if fee and unit:
            entry.add_part(Kind.FEE, -abs(fee), reading.unit(unit)[0])
        elif fee:
            entry.add_part(Kind.FEE, -abs(fee))


def _split(reading: Reading) -> None:
    entry = reading.entry
    record = reading.record
    entry.kind = Kind.SPLIT
    entry.ratio = parse_ratio(record.text("ratio"), lambda: record.number("ratio"))
    if reading.word == "split_units":
        entry.units = record.number("units") or ZERO
    if not entry.security or not (entry.ratio or entry.units):
        raise InvestError(
            Message("a split needs a symbol and a ratio column: new units for each old one")
        )


def _movement(reading: Reading) -> None:
    """Read units, or else cash, that arrive or leave other than by a trade."""
    entry = reading.entry
    word = reading.word
    stated, source = reading.stated()
    reading.read_units()
    if not entry.security or not entry.units:
        _cash_movement(reading, stated)
        return
    entry.kind = Kind(word.removesuffix("_in").removesuffix("_out"))
    entry.units = _as_the_word_says(word, entry.units)
    if entry.kind is Kind.TRANSFER and is_worthless(entry, reading.record.text("action")):
        entry.kind = Kind.WRITE_OFF
    elif word == "transfer":
        entry.kind = journal_kind(entry)
    if stated and word == "swap" and source == "cash" and entry.units < 0:
        entry.cash = stated
    elif stated and not entry.price:
        entry.price = round_price(abs(stated / entry.units))


def _event(reading: Reading) -> None:
    """Read units that a stock dividend or rights bring, or that a write-off or a fee takes."""
    entry = reading.entry
    stated, _ = reading.stated()
    reading.read_units()
    if not entry.security:
        raise InvestError(Message("the row names no security"))
    entry.kind = Kind(reading.word)
    if entry.kind in (Kind.WRITE_OFF, Kind.FEE_IN_UNITS):
        entry.units = -abs(entry.units)
    elif stated and not entry.units:
        entry.kind = Kind.DIVIDEND
        entry.cash = stated
    elif entry.kind is Kind.STOCK_DIVIDEND and stated:
        reading.word = "reward"  # with a value, it is income paid in units
        _movement(reading)


def _cash_movement(reading: Reading, stated: Decimal | None) -> None:
    entry = reading.entry
    amount = stated or ZERO
    if not stated and entry.units:
        amount = _sum(reading)[0]
    if reading.word == "reward":
        entry.kind = Kind.INTEREST
    elif reading.word == "swap" and entry.security:
        entry.kind = Kind.SWAP
    else:
        entry.kind = Kind.CASH
    entry.cash = _as_the_word_says(reading.word, amount)
    entry.units = ZERO
    entry.price = None


def _as_the_word_says(word: str, size: Decimal) -> Decimal:
    if word in _DIRECTED:
        return directed(size, outward=word.endswith("_out"))
    return size


def _position(reading: Reading) -> None:
    entry = reading.entry
    entry.kind = Kind.POSITION
    value, currency = reading.money("value")
    entry.currency = currency
    if reading.word == "cash_position":
        entry.security = NO_SECURITY
        entry.balance = value
        if value is None:
            entry.balance = reading.record.number("units") or ZERO
        return
    reading.read_units()
    if reading.record.number("units") is None or not entry.security:
        raise InvestError(Message("a position needs a security and its units"))
    if entry.units < 0:
        entry.leave_out(Kind.UNSUPPORTED, SHORT)
        return
    cost = reading.money("cost")[0]
    average = reading.money("average_cost")[0]
    # Some brokers net past gains off the cost, which can leave it negative: that is no cost.
    entry.cash = max(cost or entry.units * (average or ZERO), ZERO)
    entry.value = value


def _outside_the_books(reading: Reading) -> None:
    """Read a contract's cash, or leave out a row. Its cash is kept if its direction is known."""
    entry = reading.entry
    record = reading.record
    stated, source = reading.stated()
    is_option = reading.word == "option"
    action = fold(record.text("action"))
    if stated and reading.signed and source != "gross":
        entry.cash = stated
    elif stated and is_option and (side := _SIDE.search(action)):
        entry.cash = directed(stated, outward=bool(side["buy"]))
    if is_option and entry.cash and source != "cash":
        fee = reading.charges("fee") + reading.charges("tax")
        worth = abs((record.number("units") or ZERO) * (record.number("price") or ZERO))
        if abs(entry.cash) > 10 * worth:
            worth *= _CONTRACT
        added_by_fee = directed(fee, outward=entry.cash > 0)
        if is_before_fees(source, abs(entry.cash), worth, added_by_fee):
            entry.cash -= fee
    lapses = is_option and not stated and not record.number("price")
    if is_option and (entry.cash or lapses):
        _contract(reading)
    else:
        entry.leave_out(Kind.UNSUPPORTED, entry.reason or OPTION)


def _contract(reading: Reading) -> None:
    """Count the contracts bought or sold: by the action's words, else as the file signs them."""
    entry = reading.entry
    entry.kind = Kind.DERIVATIVE
    entry.units = reading.record.number("units") or ZERO
    if side := _SIDE.search(fold(reading.record.text("action"))):
        entry.units = directed(entry.units, outward=not side["buy"])


_READERS: dict[str, Callable[[Reading], None]] = {
    **dict.fromkeys(("buy", "sell", "trade", "short", "cover", "buy_or_sell"), read_trade),
    **dict.fromkeys(("delivery_in", "delivery_out"), read_trade),
    **dict.fromkeys(("deposit", "withdraw", "cash"), _flow),
    **dict.fromkeys(("dividend", "interest", "return_of_capital", "cash_in_lieu"), _income),
    **dict.fromkeys(("stock_dividend", "rights", "write_off", "fee_in_units"), _event),
    **dict.fromkeys(("fee", "tax", "interest_paid", "fee_refund", "tax_refund"), _charge),
    **dict.fromkeys(("split", "split_units"), _split),
    **dict.fromkeys(("transfer", "transfer_in", "transfer_out", "reward"), _movement),
    **dict.fromkeys(("swap", "swap_out", "spinoff"), _movement),
    **dict.fromkeys(("position", "cash_position"), _position),
    **dict.fromkeys(("option", "unsupported"), _outside_the_books),
    "reinvest": _reinvest,
    "exchange": _exchange,
}
