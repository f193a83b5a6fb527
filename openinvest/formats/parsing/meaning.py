"""What a row means: from its action word and its figures to an entry."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from openinvest.formats.parsing.records import Record
from openinvest.formats.parsing.statement import Entry, Kind, Security
from openinvest.model.errors import InvestError
from openinvest.model.money import MAX_AMOUNT, ONE, ZERO, major_unit, round_cash, round_price
from openinvest.model.tables.numbers import currency_named
from openinvest.model.tables.words import fold

OPTION = "options and other derivatives are not supported"
SHORT = "short sales are not supported"
DONE = "done"
"""The word of a row that a broker's own rules have read."""
CHARGES = ("fee", "tax", "interest_paid")

_SAME_SIGN = {"$": "USD AUD CAD HKD NZD SGD TWD MXN", "¥": "CNY JPY CNH"}
_SIDE = re.compile(r"\b(?:(?P<buy>buy|bought|bot|b|bt[oc]|kauf)|sell|sold|sld|s|st[oc]|verkauf)\b")
_CONTRACT = 100
"""The shares that an option's price usually stands for."""
_RATIO = re.compile(r"([\d.]+)\s*(?::|/|-?for-?)\s*([\d.]+)", re.IGNORECASE)


@dataclass(slots=True)
class Reading:
    """A row on its way to an entry. `signed` says that money going out is negative, and
    `backwards` that this row's sign is not the one that its action has elsewhere in the file."""

    record: Record
    entry: Entry
    word: str
    signed: bool
    currency: str
    backwards: bool = False

    def money(self, name: str) -> tuple[Decimal | None, str]:
        """A field in major units, with the row's currency where it names none."""
        number, unit = self.record.money(name)
        currency, per_major = self.unit(unit)
        return None if number is None else number / per_major, currency

    def unit(self, written: str) -> tuple[str, int]:
        if written in _SAME_SIGN:
            fits = self.currency and self.currency in _SAME_SIGN[written]
            written = self.currency if fits else _SAME_SIGN[written][:3]
        return major_unit(written or self.currency)

    def stated(self) -> tuple[Decimal | None, str]:
        """The row's sum of money and the field it came from. Sets the entry's currency."""
        for name in ("cash", "total", "amount", "gross"):
            number, currency = self.money(name)
            if number is not None:
                self.entry.currency = currency
                return number, name
        (debit, currency), (credit, other) = self.money("debit"), self.money("credit")
        if debit is None and credit is None:
            return None, ""
        self.entry.currency = currency if debit else other
        return (credit or ZERO) - abs(debit or ZERO), "cash"

    def charges(self, name: str) -> Decimal:
        """The sum of the fee or tax columns in the entry's currency.

        Those in another currency are converted at the row's rate, or paid in that currency.
        """
        total = ZERO
        for number, unit in self.record.sums(name):
            currency, per_major = self.unit(unit)
            size = abs(number) / per_major
            if not unit or currency == self.entry.currency:
                total += size
            elif size and (rate := self.rate(currency)):
                total += round_cash(size / rate, self.entry.currency)
            elif size and name == "fee":
                self.entry.add_part(Kind.FEE, -size, currency)
            elif size:
                self.entry.note = f"{self.entry.note} (after {size} {currency} tax)".strip()
        return total

    def rate(self, currency: str) -> Decimal | None:
        """Units of the price's currency for one of the entry's, as the row's figures show it."""
        entry = self.entry
        if currency == entry.price_currency and entry.price and entry.units and entry.cash:
            return abs(entry.units * entry.price / entry.cash)
        return None

    def read_units(self) -> None:
        entry = self.entry
        entry.units = self.record.number("units") or ZERO
        price, currency = self.money("price")
        if price and price < 0:
            raise InvestError("the price is negative")
        entry.price = price or None
        entry.currency = entry.currency or currency
        written = self.record.money("price")[1] or self.record.text("currency")
        if written and currency != entry.currency:
            entry.price_currency = currency


def read_meaning(reading: Reading) -> None:
    """Fill in the entry's kind and figures. Raises `InvestError` for a row that makes no sense."""
    _READERS[reading.word](reading)
    entry = reading.entry
    moves = entry.cash or entry.units or entry.ratio or entry.parts or entry.tax or entry.fee
    if not moves and entry.kind not in (Kind.UNSUPPORTED, Kind.POSITION):
        entry.leave_out(Kind.IGNORED, "it moves no cash and no units")


def parse_ratio(text: str, number: Callable[[], Decimal | None]) -> Fraction | None:
    """New units per old, from `4`, `4:1` or `1-for-10`."""
    try:
        found = _RATIO.fullmatch(text)
        ratio = Fraction(found[1]) / Fraction(found[2]) if found else Fraction(number() or 0)
    except (ValueError, ZeroDivisionError):
        raise InvestError(f"{text[:20]!r} is not a ratio") from None
    if ratio > 0:
        return ratio
    return None


def _trade(reading: Reading) -> None:
    entry = reading.entry
    word = reading.word
    stated, source = reading.stated()
    reading.read_units()
    if not entry.units and (stated or reading.record.number("units") is None):
        raise InvestError("the trade has no units; import a list of trades that has them")
    if entry.units and not entry.security:
        raise InvestError("the trade names no security")
    side = {"buy": 1, "cover": 1, "delivery_in": 1, "trade": 1 if entry.units > 0 else -1}.get(
        word, -1
    )
    if word == "buy" and entry.units < 0 and not (stated and stated < 0):
        raise InvestError("a purchase has negative units; if it cancels another, delete both")
    if reading.backwards and abs(stated or ZERO) > reading.charges("fee"):
        raise InvestError(f"its amount has the wrong sign for a {word}; it may cancel another row")
    entry.kind = Kind.OUTSIDE_TRADE if word.startswith("delivery") else Kind.TRADE
    entry.units = side * abs(entry.units)
    entry.short = word in ("short", "cover")
    if stated == 0 and source == "cash" and not reading.record.number("gross"):
        entry.kind = Kind.TRANSFER  # the broker says that nothing was paid
    elif stated or reading.record.number("price") is not None:
        _settle_trade(reading, side, stated, source)
    elif entry.units:
        raise InvestError("the trade has neither a price nor an amount")


def _settle_trade(reading: Reading, side: int, stated: Decimal | None, source: str) -> None:
    """Work out the trade's cash and charges. The file's own sum wins over units times price."""
    entry = reading.entry
    size = abs(stated or ZERO)
    worth = abs(entry.units) * (entry.price or ZERO)
    currency, per_major = reading.unit("")
    if per_major != 1 and worth and Decimal("0.8") < size * per_major / worth < Decimal("1.25"):
        reading.currency, size = currency, size * per_major  # only the price was in pence
    if max(worth, size) > MAX_AMOUNT:
        raise InvestError(f"the trade is worth over {MAX_AMOUNT:,}")
    if not size:
        entry.currency = entry.price_currency or entry.currency
        entry.price_currency = ""
        size = round_cash(worth, entry.currency)
        source = "gross"
    entry.cash = -side * size
    entry.fee = reading.charges("fee") + reading.charges("tax")
    entry.accrued = abs(reading.money("accrued")[0] or ZERO)
    if _is_before_fees(source, size, ZERO if entry.price_currency else worth, side * entry.fee):
        entry.cash -= entry.fee + side * entry.accrued
    elif reading.signed and side < 0 and stated and stated < 0 and size <= entry.fee:
        entry.cash = stated  # a sale that fetched less than its fees
    elif (gross := reading.money("gross")[0]) and reading.money("gross")[1] == entry.currency:
        charged = side * (size - abs(gross) - entry.accrued)
        entry.fee = charged if 0 <= charged <= 2 * entry.fee + size / 100 + 5 else entry.fee


def _is_before_fees(source: str, size: Decimal, worth: Decimal, fee: Decimal) -> bool:
    """A column called amount or total may be either; units times price tells which."""
    if source in ("cash", "gross"):
        return source == "gross"
    if worth:
        return abs(size - worth) <= abs(size - worth - fee)
    return source == "amount"


def _sum(reading: Reading) -> tuple[Decimal, str]:
    """The money on a row that is not a trade. Some trackers give it as units times price."""
    stated, source = reading.stated()
    if stated:
        return stated, source
    units = reading.record.number("units")
    (price, currency) = reading.money("price")
    if price:
        reading.entry.currency = currency
        return round_cash((units or ONE) * price, currency), "gross"
    reading.entry.currency = reading.entry.currency or currency
    charged = reading.record.sums("fee") or reading.record.sums("tax")
    if stated is None and price is None and not charged:
        raise InvestError("the row has no amount")
    return ZERO, "gross"


def _flow(reading: Reading) -> None:
    entry = reading.entry
    amount, source = _sum(reading)
    entry.kind = Kind.CASH
    fee = reading.charges("fee")
    entry.cash = amount
    if reading.word == "withdraw":
        entry.cash = abs(amount) if reading.backwards else -abs(amount)
    entry.security = Security()
    if fee:
        entry.cash += fee if source in ("cash", "total") else ZERO
        entry.add_part(Kind.FEE, -fee)


def _income(reading: Reading) -> None:
    entry = reading.entry
    amount, source = _sum(reading)
    entry.kind = Kind.DIVIDEND if reading.word == "reinvest" else Kind(reading.word)
    if source in ("cash", "total"):
        entry.cash = amount
        reading.read_units()
    sign = -1 if amount < 0 else 1
    entry.tax = sign * reading.charges("tax")
    fee = sign * reading.charges("fee")
    entry.cash = amount + fee if source in ("cash", "total") else amount - entry.tax
    entry.units = ZERO
    entry.price = None
    entry.price_currency = ""
    if fee:
        entry.add_part(Kind.FEE, -fee)


def _reinvest(reading: Reading) -> None:
    """A dividend and the purchase that it paid for, on one row."""
    _income(reading)
    entry = reading.entry
    entry.cash, entry.tax = abs(entry.cash), abs(entry.tax)
    units = reading.record.number("units")
    if not units:
        raise InvestError("the reinvestment has no units")
    bought = entry.add_part(Kind.TRADE, -entry.cash - sum(part.cash for part in entry.parts))
    bought.units = abs(units)
    bought.price = reading.money("price")[0]


def _charge(reading: Reading) -> None:
    entry = reading.entry
    amount, source = _sum(reading)
    entry.kind = Kind(reading.word.partition("_")[0])
    if reading.word.endswith("_refund"):
        entry.cash = abs(amount)
    elif not amount:
        entry.cash = -reading.charges("fee") - reading.charges("tax")
    else:
        entry.cash = amount if reading.signed and source != "gross" else -amount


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
        raise InvestError("an exchange needs two amounts in two currencies")
    entry.cash, entry.currency, entry.group = -abs(sold), currency, f"line {entry.line}"
    entry.add_part(Kind.EXCHANGE, abs(bought), into)
    for fee, unit in reading.record.sums("fee"):
        if fee:
            entry.add_part(Kind.FEE, -abs(fee), reading.unit(unit)[0] if unit else currency)


def _split(reading: Reading) -> None:
    entry = reading.entry
    record = reading.record
    entry.kind = Kind.SPLIT
    entry.ratio = parse_ratio(record.text("ratio"), lambda: record.number("ratio"))
    if reading.word == "split_units":
        entry.units = record.number("units") or ZERO
    if not entry.security or not (entry.ratio or entry.units):
        raise InvestError("a split needs a symbol and a ratio column: new units for each old one")


def _movement(reading: Reading) -> None:
    """Units, or else cash, that arrive or leave other than by a trade."""
    entry = reading.entry
    word = reading.word
    stated, source = reading.stated()
    reading.read_units()
    direction = {"transfer_in": 1, "transfer_out": -1, "swap_out": -1}.get(word)
    if not entry.security or not entry.units:
        amount = stated or (_sum(reading)[0] if entry.units else ZERO)
        entry.kind = Kind.SWAP if word == "swap" and entry.security else Kind.CASH
        entry.kind = Kind.INTEREST if word == "reward" else entry.kind
        entry.cash = direction * abs(amount) if direction else amount
        entry.units = ZERO
        entry.price = None
        return
    entry.kind = Kind(word.removesuffix("_in").removesuffix("_out"))
    entry.units = direction * abs(entry.units) if direction else entry.units
    if stated and word == "swap" and source == "cash" and entry.units < 0:
        entry.cash = stated
    elif stated and not entry.price:
        entry.price = round_price(abs(stated / entry.units))


def _position(reading: Reading) -> None:
    entry = reading.entry
    entry.kind = Kind.POSITION
    value, currency = reading.money("value")
    entry.currency = currency
    if reading.word == "cash_position":
        entry.security = Security()
        entry.balance = value if value is not None else reading.record.number("units") or ZERO
        return
    reading.read_units()
    if reading.record.number("units") is None or not entry.security:
        raise InvestError("a position needs a security and its units")
    if entry.units < 0:
        entry.leave_out(Kind.UNSUPPORTED, SHORT)
        return
    cost = reading.money("cost")[0]
    average = reading.money("average_cost")[0]
    # Some brokers net past gains off the cost, which can leave it negative: that is no cost.
    entry.cash = max(cost or entry.units * (average or ZERO), ZERO)
    entry.value = value


def _outside_the_books(reading: Reading) -> None:
    """A row that we cannot book. Its cash is kept when its sign or its action gives a direction."""
    entry = reading.entry
    record = reading.record
    stated, source = reading.stated()
    is_option = reading.word == "option"
    action = fold(record.text("action"))
    if stated and reading.signed and source != "gross":
        entry.cash = stated
    elif stated and is_option and (side := _SIDE.search(action)):
        entry.cash = -abs(stated) if side["buy"] else abs(stated)
    if is_option and entry.cash and source != "cash":
        fee = reading.charges("fee") + reading.charges("tax")
        worth = abs((record.number("units") or ZERO) * (record.number("price") or ZERO))
        worth *= _CONTRACT if abs(entry.cash) > 10 * worth else 1
        if _is_before_fees(source, abs(entry.cash), worth, fee if entry.cash < 0 else -fee):
            entry.cash -= fee
    entry.leave_out(Kind.UNSUPPORTED, entry.reason or OPTION)


_READERS: dict[str, Callable[[Reading], None]] = {
    **dict.fromkeys(("buy", "sell", "trade", "short", "cover"), _trade),
    **dict.fromkeys(("delivery_in", "delivery_out"), _trade),
    **dict.fromkeys(("deposit", "withdraw", "cash"), _flow),
    **dict.fromkeys(("dividend", "interest", "return_of_capital"), _income),
    **dict.fromkeys(("fee", "tax", "interest_paid", "fee_refund", "tax_refund"), _charge),
    **dict.fromkeys(("split", "split_units"), _split),
    **dict.fromkeys(("transfer", "transfer_in", "transfer_out", "reward"), _movement),
    **dict.fromkeys(("swap", "swap_out", "spinoff"), _movement),
    **dict.fromkeys(("position", "cash_position"), _position),
    **dict.fromkeys(("option", "unsupported"), _outside_the_books),
    "reinvest": _reinvest,
    "exchange": _exchange,
}
