"""What a row of a purchase or a sale means: its side, its cash and its charges."""

from dataclasses import replace
from decimal import Decimal

from openinvest.formats.parsing.row import Reading
from openinvest.formats.parsing.statement import Kind
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.money import MAX_AMOUNT, ZERO, round_cash

_CENT = Decimal("0.01")
_BUYING = ("buy", "cover", "delivery_in")


def read_trade(reading: Reading) -> None:
    """Fill in a trade, or unexplained units where the broker says that nothing was paid."""
    entry = reading.entry
    stated, source = reading.stated()
    reading.read_units()
    _check(reading, stated)
    if _runs_backwards(reading, stated):
        entry.cancels = True
    side = _side(reading, stated)
    entry.kind = Kind.TRADE
    if reading.word.startswith("delivery"):
        entry.kind = Kind.OUTSIDE_TRADE
    entry.units = side * abs(entry.units)
    entry.short = reading.word in ("short", "cover")
    if stated == 0 and source == "cash" and not reading.record.number("gross"):
        entry.kind = Kind.UNEXPLAINED
    elif stated or reading.record.number("price") is not None:
        _settle(reading, side, stated, source)
    elif entry.units:
        raise InvestError(Message("the trade has neither a price nor an amount"))


def is_before_fees(source: str, size: Decimal, worth: Decimal, fee: Decimal) -> bool:
    """Tell whether a sum leaves out the fees. For an amount or a total, units times price tells."""
    if source in ("cash", "gross"):
        return source == "gross"
    if worth:
        return abs(size - worth) <= abs(size - worth - fee)
    return source == "amount"


def _check(reading: Reading, stated: Decimal | None) -> None:
    entry = reading.entry
    if not entry.units and (stated or reading.record.number("units") is None):
        raise InvestError(Message("the trade has no units; import a list of trades that has them"))
    if entry.units and not entry.security:
        raise InvestError(Message("the trade names no security"))
    if reading.word == "buy_or_sell" and not (stated and reading.signed):
        raise InvestError(Message("no signed amount says whether it is a purchase or a sale"))


def _runs_backwards(reading: Reading, stated: Decimal | None) -> bool:
    """Tell whether the signs are those of a trade that is taken back."""
    if reading.word == "buy" and reading.entry.units < 0 and not (stated and stated < 0):
        return True
    return reading.backwards and abs(stated or ZERO) > reading.charges("fee")


def _side(reading: Reading, stated: Decimal | None) -> int:
    """Give 1 for a purchase and -1 for a sale."""
    if reading.word == "buy_or_sell" and stated and stated < 0:
        return 1
    if reading.word in _BUYING or (reading.word == "trade" and reading.entry.units > 0):
        return 1
    return -1


def _settle(reading: Reading, side: int, stated: Decimal | None, source: str) -> None:
    """Work out the trade's cash and charges. The file's own sum wins over units times price."""
    entry = reading.entry
    size = abs(stated or ZERO)
    worth = abs(entry.units) * (entry.price or ZERO)
    currency, per_major = reading.unit("")
    if per_major != 1 and worth and Decimal("0.8") < size * per_major / worth < Decimal("1.25"):
        # Only the price was in pence.
        reading.currency = currency
        size *= per_major
    if max(worth, size) > MAX_AMOUNT:
        raise InvestError(Message("the trade is worth over {most:,}", most=MAX_AMOUNT))
    if not size:
        entry.currency = entry.price_currency or entry.currency
        entry.price_currency = ""
        size = round_cash(worth, entry.currency)
        source = "gross"
    entry.cash = -side * size
    fee = reading.charges("fee")
    tax = reading.charges("tax")
    itemised = fee + tax
    entry.fee = _with_total_fee(reading, itemised, tax)
    entry.accrued = reading.size("accrued")
    if entry.price_currency:
        worth = ZERO  # it is in another currency than the sum
    refunds = _refunds(reading, side, size, worth)
    refunded = sum(refunds.values(), ZERO)
    entry.fee -= refunded
    if is_before_fees(source, size, worth, side * (entry.fee - refunded)):
        entry.cash -= side * entry.accrued
        if entry.fee != itemised:
            entry.former = replace(entry, cash=entry.cash - itemised)
        entry.cash -= entry.fee
        _caution_negative_charge(reading)
    elif refunds:
        entry.former = replace(entry)
        entry.cash -= refunded
    elif reading.signed and side < 0 and stated and stated < 0 and size <= entry.fee:
        entry.cash = stated  # a sale that fetched less than its fees
    else:
        _take_fee_from_gross(reading, side, size)
    for kind, refund in refunds.items():
        entry.add_part(kind, refund)


def _with_total_fee(reading: Reading, itemised: Decimal, tax: Decimal) -> Decimal:
    """Give a trade's charges where a column totals them, with or without its tax."""
    total = reading.size("total_fee")
    if total >= itemised:
        return total
    return max(itemised, total + tax)


def _refunds(reading: Reading, side: int, size: Decimal, worth: Decimal) -> dict[Kind, Decimal]:
    """Give what a trade's fee and tax pay back, by its sum or else by the file's signs."""
    entry = reading.entry
    if not entry.fee or not _may_be_paid_back(reading):
        return {}
    was_charged = worth and abs(size - worth - side * entry.fee) < entry.fee / 10
    if entry.cancels or was_charged:
        return {}
    negative = reading.refunds(dict.fromkeys(reading.charge_signs, 1))
    net = entry.fee - 2 * sum(negative.values(), ZERO)
    if negative and net and worth and abs(size - worth - side * net) <= _CENT:
        return negative
    return reading.refunds()


def _may_be_paid_back(reading: Reading) -> bool:
    """Tell whether the row has a charge with a minus sign, or its file writes charges with one."""
    for name, sign in reading.charge_signs.items():
        for number, _ in reading.record.sums(name):
            if number < 0 or sign < 0:
                return True
    return False


def _caution_negative_charge(reading: Reading) -> None:
    """Point out a negative charge that only the signs of other rows make a charge."""
    if -1 not in reading.charge_signs.values():
        return
    negative = {name: 1 for name, sign in reading.charge_signs.items() if sign < 0}
    is_guessed = reading.record.table.profile.charges == "auto" and not reading.signed
    if is_guessed and reading.refunds(negative):
        reading.entry.caution = Message(
            "a negative fee or tax is read as paid, as most of the file's are negative; "
            "if it was paid back, give the row's net amount"
        )


def _take_fee_from_gross(reading: Reading, side: int, size: Decimal) -> None:
    """Take the gap between the sums before and after charges as the fee, if it is plausible."""
    entry = reading.entry
    gross, currency = reading.money("gross")
    if not gross or currency != entry.currency:
        return
    charged = side * (size - abs(gross) - entry.accrued)
    if 0 <= charged <= 2 * entry.fee + size / 100 + 5:
        entry.fee = charged
