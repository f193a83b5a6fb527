"""What a change does to the history after it: what it breaks, and what a stated balance absorbs."""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal

from openinvest.calc.ledger.narration import cite
from openinvest.calc.ledger.replay import Replay
from openinvest.model.activity import BALANCES, Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import MAX_AMOUNT, ZERO, cash_text, grouped, rounded
from openinvest.model.state import Entry, Fault, LedgerState

_HINTS = {
    "overdraft": "Record the deposit or exchange that paid for it first; a buy paid from elsewhere "
    "takes --external.",
    "oversell": "Record the purchase or split first; `buy --existing-position` adds units that "
    "you already owned.",
    "account": "Check the --account label, or record the `transfer` first.",
    "no_holding": "Check the symbol and the date against `openinvest history`.",
    "no_order": "Check the order's dates with `openinvest history`.",
    "currency": "Use the holding's currency, with an `exchange` if you paid in another.",
}
_CONVERSIONS = frozenset((Action.DELETE_HOLDING, Action.SPINOFF, Action.MERGER))
_DEPENDS = "Later history depends on this. Undo or amend that row first, or record what covers it."


def require_sound(before: Replay, after: Replay, added: Collection[str]) -> None:
    """Refuse a change that adds a fault or deepens one. Faults that were there already may stay.

    `added` holds the ids of the change's own rows.
    """
    known = {_key(fault): fault.short for fault in faults(before)}
    for fault in faults(after):
        if fault.short > known.get(_key(fault), -1):
            own = fault.activity.id in added
            raise InvestError(explain(fault), _remedy(fault, after) if own else _DEPENDS)
    for entry, units in _changed_intake(before, after):
        if entry.activity.action is Action.DELETE_HOLDING and not units:
            reason = f"would take away {grouped(-entry.units_effect)} units, where there were none"
            raise InvestError(f"{cite(entry.activity)} {reason}", _DEPENDS)
    _require_sane_sizes(after.state)


def faults(replayed: Replay) -> list[Fault]:
    """The replay's faults, and typed dividends on symbols that were never held, by date."""
    entries = replayed.entries
    held = {move.symbol for entry in entries for move in entry.moves}
    orphans = [
        Fault("no_holding", a.day, a.symbol, a)
        for a in (entry.activity for entry in entries if entry.activity.action is Action.DIVIDEND)
        if a.symbol and a.symbol not in held and not a.source.startswith("import")
    ]
    return sorted([*replayed.faults, *orphans], key=lambda fault: fault.day)


def explain(fault: Fault) -> str:
    a = fault.activity
    subject = fault.subject
    lacks = grouped(fault.short) if a.symbol == subject else cash_text(fault.short, subject)
    what = {
        "overdraft": f"would overdraw {subject} cash by {lacks}",
        "oversell": f"would oversell {subject} by {grouped(fault.short)} units",
        "account": f"takes {lacks} more than {a.account or 'no account'} holds",
        "no_holding": f"needs a holding of {subject}, and there is none then",
        "no_order": "has no open order before it",
        "currency": f"is not in the currency that {a.to_symbol or subject} is held in",
    }[fault.code]
    return f"{cite(a)} {what}"


def absorbed(before: Replay, after: Replay) -> Iterator[Problem]:
    """Each stated balance whose effect the change altered, so that today's figure did not move."""
    earlier = {entry.activity.id: _effect(entry) for entry in _balances(before.entries)}
    costs_before = _costs_replaced(before.entries)
    for entry in _balances(after.entries):
        a = entry.activity
        changed = a.id in earlier and earlier[a.id] != _effect(entry)
        if changed or (a.id in costs_before and costs_before[a.id] != _cost_rows(after.entries, a)):
            message = f"{cite(a)} absorbs this change, so what it states still stands"
            hint = "If that is not what you meant, edit portfolio.md to the right figure."
            yield Problem("absorbed", message, hint, symbol=a.symbol or None)
    for entry, units in _changed_intake(before, after):
        a = entry.activity
        now = grouped(_intake(entry))
        message = f"{cite(a)} now applies to {now} units, not {grouped(units)}, on the same terms"
        yield Problem("absorbed", message, "Amend or undo it if they changed too.", symbol=a.symbol)


def _changed_intake(before: Replay, after: Replay) -> list[tuple[Entry, Decimal]]:
    """Deletions, and conversions on fixed terms, whose units changed: each with the old count."""

    def fixed(replayed: Replay) -> dict[str, Entry]:
        found = (e for e in replayed.entries if e.activity.action in _CONVERSIONS and e.moves)
        return {e.activity.id: e for e in found if _has_fixed_terms(e.activity)}

    earlier = {key: _intake(entry) for key, entry in fixed(before).items()}
    later = (entry for key, entry in fixed(after).items() if key in earlier)
    return [(e, earlier[e.activity.id]) for e in later if _intake(e) != earlier[e.activity.id]]


def _has_fixed_terms(a: Activity) -> bool:
    return a.action is Action.DELETE_HOLDING or bool(a.to_units or (a.amount and a.price is None))


def _intake(entry: Entry) -> Decimal:
    return entry.moves[0].held - entry.moves[0].units


def _remedy(fault: Fault, after: Replay) -> str:
    hint = _HINTS[fault.code]
    a = fault.activity
    for stated in (entry.activity for entry in _balances(after.entries)):
        if stated.day > fault.day and (stated.symbol or stated.currency) == fault.subject:
            return (
                f"The {fault.subject} typed into portfolio.md counts only from {stated.day}. "
                f"{hint} Date that on or before this; the typed figure will still stand."
            )
    if a.details.get("kind") == "bond" and not a.percent_of_face:
        return f"{hint} If the price is a percentage of face value, add --percent-of-face."
    in_pence = fault.subject == "GBP" and a.action is Action.BUY
    if in_pence:
        return f"{hint} If the price is in pence, add -c GBp."
    return hint


def _key(fault: Fault) -> tuple[object, ...]:
    by_day = fault.code in ("overdraft", "oversell")
    return fault.code, fault.subject, fault.day if by_day else fault.activity.id


def _balances(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.activity.action in BALANCES]


def _effect(entry: Entry) -> tuple[Decimal, ...]:
    return entry.cash_effect, entry.units_effect, entry.pending


def _costs_replaced(entries: Sequence[Entry]) -> dict[str, Decimal]:
    stated = (entry.activity for entry in _balances(entries))
    return {a.id: _cost_rows(entries, a) for a in stated if a.avg_cost is not None}


def _cost_rows(entries: Sequence[Entry], stated: Activity) -> Decimal:
    """A sum of the costs booked to a symbol before a row that restates its cost."""
    total = ZERO
    for entry in entries:
        if entry.activity.id == stated.id:
            break
        total += sum(move.cost or ZERO for move in entry.moves if move.symbol == stated.symbol)
    return rounded(total, 4)


def _require_sane_sizes(state: LedgerState) -> None:
    sizes = {**state.cash}
    for symbol, position in state.positions.items():
        sizes[symbol] = max(position.units, position.cost or ZERO, position.avg_cost or ZERO)
    for name, size in sizes.items():
        if abs(size) > MAX_AMOUNT:
            raise InvestError(f"this makes {name} absurdly large", f"The limit is {MAX_AMOUNT:,}.")
