"""Telling the user what their hand edits mean, and when one looks like something else."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction

from openinvest.calc.ledger.narration import narrate
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import Problem
from openinvest.model.money import ZERO, cash_text, grouped
from openinvest.model.state import LedgerState

_COMMON_SPLITS = {Fraction(n) for n in (2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50)}
_COMMON_SPLITS |= {1 / ratio for ratio in _COMMON_SPLITS} | {Fraction(3, 2)}


def edit_notes(
    edits: Sequence[Activity], before: LedgerState, *, booked: bool
) -> Iterator[tuple[Activity, Problem]]:
    """Each edit with a note on it. `before` is the books without them."""
    code = "hand_edit_booked" if booked else "hand_edit"
    lead = "Booked from portfolio.md" if booked else "Edited in portfolio.md and not booked yet"
    hint = "" if booked else "It is counted already; `openinvest sync` or any write books it."
    for a in edits:
        message = f"{lead}: {narrate(a)}{_was(a, before)}, dated {a.day}"
        yield a, Problem(code, message, hint, symbol=a.symbol or None)
        if a.action is Action.CORRECTION and a.symbol and a.balance and not a.order_id:
            yield from ((a, note) for note in _lookalikes(a, a.balance, edits, before))


def _was(a: Activity, before: LedgerState) -> str:
    if a.action is Action.OPENING or a.order_id or a.balance is None:
        return ""
    if a.symbol:
        return f" (was {grouped(before.units(a.symbol))})"
    return f" (was {cash_text(before.cash.get(a.currency, ZERO), a.currency)})"


def _lookalikes(
    a: Activity, units: Decimal, edits: Sequence[Activity], before: LedgerState
) -> Iterator[Problem]:
    held = before.units(a.symbol)
    if held > 0 and (ratio := Fraction(units) / Fraction(held)) in _COMMON_SPLITS:
        terms = f"{ratio.numerator}:{ratio.denominator}"
        hint = (
            f"If so, run `openinvest record_split --symbol {a.symbol} --ratio {terms} "
            "--ledger-only --trade-date DATE`, so that it is not counted as money moved."
        )
        message = f"{a.symbol} going from {grouped(held)} to {grouped(units)} looks like a split"
        yield Problem("looks_like_split", message, hint, symbol=a.symbol)
    for other in edits if not held else ():
        if other.symbol and other.balance == 0 and before.units(other.symbol) == units:
            hint = (
                f"If so, run `openinvest rename --symbol {other.symbol} --to {a.symbol} "
                "--trade-date DATE`, which keeps its cost and purchase dates."
            )
            message = f"{other.symbol} giving way to {a.symbol} looks like a rename"
            yield Problem("looks_like_rename", message, hint, symbol=a.symbol)
