"""A split's ratio from one account's units, and the part of a share that it leaves there."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from fractions import Fraction

from openinvest.calc.events import splits
from openinvest.calc.ledger.trades import scaled_units
from openinvest.formats.parsing.statement import Kind
from openinvest.model.activity import Action, Activity, Nature
from openinvest.model.money import ONE, ZERO
from openinvest.services.importing.booking import Booker, at_no_cost
from openinvest.services.importing.events import IN_LIEU_DAYS, Event

_LISTED_WITHIN_DAYS = 10


def simplest(ratio: Fraction) -> Fraction:
    """Give the everyday ratio that this is, give or take a broker's rounding of units."""
    near = ratio.limit_denominator(200)
    if abs(near / ratio - 1) < 1e-4:
        return near
    return ratio.limit_denominator(10**6)


def likely_ratio(booker: Booker, event: Event, before: Decimal, after: Decimal) -> Fraction | None:
    """Find the company's ratio behind an account's units, which may be rounded down or up."""
    exact = simplest(Fraction(after) / Fraction(before))
    for ratio in _listed(booker, event):
        if abs(scaled_units(before, ratio) - after) < 1:
            return ratio
    rounded_down = None
    rounded_up = None
    if after % ONE == 0:
        rounded_down = splits.company_ratio(before, after)
        rounded_up = splits.company_ratio(before, after - 1)
    if event.paid_in_lieu and rounded_down:
        return rounded_down
    if splits.is_usual(exact):
        return exact
    if (
        rounded_up
        and splits.is_round(rounded_up)
        and not (rounded_down and splits.is_round(rounded_down))
    ):
        return rounded_up
    return rounded_down


def is_bonus_issue(booker: Booker, event: Event, before: Decimal) -> bool:
    """Tell whether an account's new units show a company's bonus issue well enough to share it.

    A ratio that needs rounding to fit must be listed, or be so many percent.
    """
    after = before + event.entry.units
    ratio = likely_ratio(booker, event, before, after)
    if ratio is None:
        return False
    is_exact = scaled_units(before, ratio) == after
    return is_exact or splits.is_percent(ratio) or ratio in _listed(booker, event)


def settle_difference(booker: Booker, event: Event, units: Decimal) -> None:
    """Book the `units` by which a broker's holding differs from what a split's ratio gives.

    A part of a share that is missing was sold, and waits for its cash if the file has that.
    """
    base = replace(booker.template(event), price=None, units=units)
    if abs(units) >= 1:
        booker.emit(at_no_cost(base))
    elif units > 0:
        booker.add_free(base)
    elif event.paid_in_lieu:
        booker.fractions[base.account, base.symbol] = -units
    elif units and not any(_is_fraction_sold(a, event) for a in booker.booked):
        booker.emit_all(splits.cash_in_lieu(base, -units, ZERO))


def cash_in_lieu(booker: Booker, event: Event) -> None:
    """Book cash as the sale of the part of a share that a split left, or else as capital repaid."""
    entry = event.entry
    base = booker.template(event)
    fraction = booker.fractions.pop((entry.account, event.symbol), ZERO)
    fraction = fraction or _left_by_split(booker, event)
    if fraction and entry.cash > 0 and base.currency == entry.currency:
        booker.emit_all(splits.cash_in_lieu(base, fraction, entry.cash))
        return
    if fraction:
        booker.emit_all(splits.cash_in_lieu(base, fraction, ZERO))
    if entry.cash:
        booker.income(replace(event, entry=replace(entry, kind=Kind.RETURN_OF_CAPITAL)))


def awaiting_cash(events: Sequence[Event], booked: Sequence[Activity]) -> list[Activity]:
    """List the parts of shares that earlier imports sold for nothing, whose cash is now here."""
    unpaid = [a for a in booked if a.nature == Nature.CASH_IN_LIEU and not a.amount]
    imported = [a for a in unpaid if a.is_imported]
    if not imported:
        return []
    payments = [each for each in events if each.entry.kind is Kind.CASH_IN_LIEU]
    return [a for a in imported if any(_is_fraction_sold(a, each) for each in payments)]


def _is_fraction_sold(a: Activity, event: Event) -> bool:
    is_ours = (a.account, a.symbol) == (event.entry.account, event.symbol)
    return is_ours and a.nature == Nature.CASH_IN_LIEU and _is_near(a.day, event.day)


def _is_near(one: date, other: date) -> bool:
    return abs((one - other).days) <= IN_LIEU_DAYS


def _left_by_split(booker: Booker, event: Event) -> Decimal:
    """Give the part of a share that a recent split has made of an account's whole shares."""
    held = booker.walk.units(event.entry.account, event.symbol)
    for a in booker.done:
        is_recent = a.day <= event.day and _is_near(a.day, event.day)
        if a.action is Action.SPLIT and a.symbol == event.symbol and a.ratio and is_recent:
            before = scaled_units(held, 1 / a.ratio)
            if abs(before - round(before)) < Decimal("1e-6"):
                return held % ONE
    return ZERO


def _listed(booker: Booker, event: Event) -> list[Fraction]:
    """List the ratios of the provider's splits of about that day."""
    if booker.quotes is None:
        return []
    return [
        simplest(Fraction(ratio))
        for day, ratio in booker.quotes.listed_splits(event.symbol)
        if ratio > 0 and abs((day - event.day).days) <= _LISTED_WITHIN_DAYS
    ]
