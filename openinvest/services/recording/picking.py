"""Reading the lots that a seller names, and checking them against those that are held."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from openinvest.calc.ledger.lot_picks import pick_of
from openinvest.calc.ledger.lot_queue import Lot, summed
from openinvest.model.activity import LotPick
from openinvest.model.errors import InvestError
from openinvest.model.messages import Command, Flag, Joined, Message, sentences
from openinvest.model.money import ZERO, grouped, parse_positive, tidy
from openinvest.services.books.transaction import Transaction
from openinvest.services.valuation.lot_book import lots_of

_LOTS_LISTED = 12


class _Named(NamedTuple):
    """A `word` that was typed, the purchases that it means, and the units asked of them."""

    word: str
    lots: list[Lot]
    units: Decimal | None


def pick_lots(
    tx: Transaction, account: str, symbol: str, typed: Sequence[str], units: Decimal | None
) -> tuple[tuple[LotPick, ...], Decimal]:
    """Turn `ID`, `DATE` and either with `=UNITS` into a sale's picks, and count its units.

    Lots named with no units supply the rest of the sale, in the order given. With no `units`,
    they are sold whole.
    """
    book = lots_of(tx.before)
    held = _by_purchase(book.to_pick_from(tx.before.accounts.name_of(account), symbol))
    hint = _listing(tx, symbol, held)
    named = [_named(text, held, book.first_ids, hint) for text in typed]
    _require_each_once(named, hint)
    most = sum((each.units or summed(each.lots).units for each in named), ZERO)
    units = units or tidy(most)
    rest = units - sum(each.units or ZERO for each in named)
    if rest < 0 or most < units:
        message = Message(
            "the sale is of {units} units, and the picked lots give {picked}",
            units=grouped(units),
            picked=grouped(tidy(min(most, max(units - rest, units)))),
        )
        raise InvestError(message, hint)
    picks: list[LotPick] = []
    for each in sorted(named, key=lambda each: each.units is None):
        wanted = each.units or min(rest, summed(each.lots).units)
        if not wanted:
            message = Message("the other lots already cover the sale without {lot}", lot=each.word)
            raise InvestError(message, hint)
        if each.units is None:
            rest -= wanted
        picks += _oldest_first(each.lots, wanted, held)
    if any(each.units is None for each in named):
        picks[-1] = picks[-1]._replace(units=None)  # so that it follows an amended sale
    return tuple(picks), units


def _by_purchase(lots: Sequence[Lot]) -> list[Lot]:
    """Join the parts of one purchase, which transfers can have separated."""
    joined: dict[object, Lot] = {}
    for lot in lots:
        earlier = joined.setdefault((lot.acquired, lot.id), lot)
        if earlier is not lot:
            earlier.add(lot)
    return list(joined.values())


def _named(text: str, held: list[Lot], first: Mapping[str, str], hint: str) -> _Named:
    word, equals, size = text.partition("=")
    word = word.strip()
    lots = [lot for lot in held if first.get(word, word) == first.get(lot.id)]
    if not lots:
        lots = [lot for lot in held if word in (str(lot.acquired), lot.id.partition(".")[0])]
    if not word or not lots:
        raise InvestError(Message("there is no lot {lot!r} to sell", lot=word[:40]), hint)
    if not equals:
        return _Named(word, lots, None)
    units = parse_positive(size, Message("a picked lot's units"))
    there = tidy(summed(lots).units)
    if units > there:
        message = Message(
            "lot {lot} has {held} units, not {units}",
            lot=word,
            held=grouped(there),
            units=grouped(units),
        )
        raise InvestError(message, hint)
    return _Named(word, lots, units)


def _require_each_once(named: list[_Named], hint: str) -> None:
    seen: list[Lot] = []
    for each in named:
        if any(lot in seen for lot in each.lots):
            raise InvestError(Message("lot {lot} is picked twice", lot=each.word), hint)
        seen += each.lots


def _oldest_first(lots: list[Lot], units: Decimal, held: list[Lot]) -> list[LotPick]:
    picks = []
    for lot in lots:
        if taken := min(units, lot.units):
            picks.append(pick_of(lot, held, tidy(taken)))
            units -= taken
    return picks


def _listing(tx: Transaction, symbol: str, held: list[Lot]) -> str:
    """Say which lots there are to pick from."""
    if not held:
        return Message("That account has no {symbol} on {day}.", symbol=symbol, day=tx.day)
    lots = [
        Message(
            "{id} ({day}, {units} units)",
            id=lot.id,
            day=lot.acquired,
            units=grouped(tidy(lot.units)),
        )
        for lot in held[:_LOTS_LISTED]
    ]
    more = ""
    if len(held) > _LOTS_LISTED:
        more = Message("{command} lists the rest.", command=Command("gains", symbol=symbol))
    return sentences(
        Message("The lots on {day} are {lots}.", day=tx.day, lots=Joined(", ", lots)),
        more,
        Message("Give {flag} an id or a date, and perhaps =UNITS.", flag=Flag("lot")),
    )
