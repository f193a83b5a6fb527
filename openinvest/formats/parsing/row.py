"""A row on its way to an entry, and its sums of money in major units."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

from openinvest.formats.parsing.profile import STATED_SUMS, SUM_FIELDS
from openinvest.formats.parsing.records import Record
from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.money import ZERO, major_unit, round_cash

_SAME_SIGN = {
    "$": ("USD", "AUD", "CAD", "HKD", "NZD", "SGD", "TWD", "MXN"),
    "¥": ("CNY", "JPY", "CNH"),
}
"""The currencies that share a sign, the likeliest first."""


@dataclass(slots=True)
class Reading:
    """A row on its way to an entry.

    `signed` says that money going out is negative, and `backwards` that this row's sign is not the
    one that its action has elsewhere in the file. `charge_signs` has, for `fee` and `tax`, the sign
    of a charge on such a row, where the other sign is money paid back.
    """

    record: Record
    entry: Entry
    word: str
    signed: bool
    currency: str
    backwards: bool = False
    charge_signs: Mapping[str, int] = field(default_factory=dict)

    def money(self, name: str) -> tuple[Decimal | None, str]:
        """Read a field in major units, with the row's currency where it names none."""
        number, unit = self.record.money(name)
        currency, per_major = self.unit(unit)
        if number is None:
            return None, currency
        if unit:
            self._check_sign(unit, currency)
        return number / per_major, currency

    def size(self, name: str) -> Decimal:
        """Read a field in major units without its sign, or zero if it is empty."""
        if not self.record.sums(name):
            return ZERO
        return abs(self.money(name)[0] or ZERO)

    def _check_sign(self, unit: str, currency: str) -> None:
        if unit in _SAME_SIGN and self.record.text("currency") and currency != self.currency:
            self.entry.caution = Message(
                "a figure in {sign} is read as {read}, though the row's currency is {stated}",
                sign=unit,
                read=currency,
                stated=self.currency,
            )

    def unit(self, written: str) -> tuple[str, int]:
        """Give the currency that a code or a sign means on this row, and its units to one."""
        return _unit_on_row(written, self.currency)

    def stated(self) -> tuple[Decimal | None, str]:
        """Read the row's sum of money and the field it came from. Sets the entry's currency."""
        name = self.record.first_with_sums(SUM_FIELDS)
        if not name:
            return None, ""
        if name in STATED_SUMS:
            number, self.entry.currency = self.money(name)
            return number, name
        debit, debit_currency = self.money("debit")
        credit, credit_currency = self.money("credit")
        self.entry.currency = credit_currency
        if debit:
            self.entry.currency = debit_currency
        return (credit or ZERO) - abs(debit or ZERO), "cash"

    def charges(self, name: str) -> Decimal:
        """Add up the fee or tax columns in the entry's currency.

        Those in another currency are converted at the row's rate, or paid in that currency.
        """
        total = ZERO
        for number, unit in self.record.sums(name):
            currency, per_major = self.unit(unit)
            if unit:
                self._check_sign(unit, currency)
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

    def refunds(self, signs: Mapping[str, int] | None = None) -> dict[Kind, Decimal]:
        """Give the fee and the tax that are paid back, which `charges` counts among the rest.

        `signs` stand in for the `charge_signs` of the file.
        """
        found: dict[Kind, Decimal] = {}
        for name, sign in (signs or self.charge_signs).items():
            for number, unit in self.record.sums(name):
                if number * sign >= 0:
                    continue
                currency, per_major = self.unit(unit)
                if not unit or currency == self.entry.currency:
                    found[Kind(name)] = found.get(Kind(name), ZERO) + abs(number) / per_major
        return found

    def rate(self, currency: str) -> Decimal | None:
        """Work out from the row's figures the price's currency for one of the entry's."""
        entry = self.entry
        if currency == entry.price_currency and entry.price and entry.units and entry.cash:
            return abs(entry.units * entry.price / entry.cash)
        return None

    def read_units(self) -> None:
        """Fill in the entry's units and price."""
        entry = self.entry
        entry.units = self.record.number("units") or ZERO
        price, currency = self.money("price")
        if price and price < 0:
            raise InvestError(Message("the price is negative"))
        entry.price = price or None
        entry.currency = entry.currency or currency
        if currency == entry.currency:
            return
        if self.record.money("price")[1] or self.record.text("currency"):
            entry.price_currency = currency

    def ignore(self, reason: str) -> None:
        """Have the row ignored, and say why."""
        self.word = "ignore"
        self.entry.reason = reason


@lru_cache(maxsize=256)
def _unit_on_row(written: str, rows_currency: str) -> tuple[str, int]:
    if written not in _SAME_SIGN:
        return major_unit(written or rows_currency)
    if rows_currency in _SAME_SIGN[written]:
        return major_unit(rows_currency)
    return major_unit(_SAME_SIGN[written][0])
