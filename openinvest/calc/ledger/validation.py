"""What a change does to the history after it: what it breaks, and what a stated balance absorbs."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.narration import cite
from openinvest.calc.ledger.replay import Replay
from openinvest.model.activity import BALANCES, Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Command, Flag, Message, sentences
from openinvest.model.money import MAX_AMOUNT, ZERO, cash_text, grouped, rounded
from openinvest.model.state import Entry, Fault, LedgerState

_HINTS = {
    "overdraft": Message("Record the deposit or exchange that paid for it first."),
    "oversell": Message(
        "Record the purchase or split first; {command} adds units that you already owned.",
        command=Command("buy", existing_position=True),
    ),
    "account": Message(
        "Check the {flag} label, or record the move with {command} first.",
        flag=Flag("account"),
        command=Command("transfer"),
    ),
    "no_holding": Message(
        "Check the symbol and the date against {command}.", command=Command("history")
    ),
    "no_order": Message("Check the order's dates with {command}.", command=Command("history")),
    "currency": Message(
        "Use the holding's currency, after {command} if you paid in another.",
        command=Command("exchange"),
    ),
}
_OVERDRAWN_BY_BUY = Message(
    "Record the deposit or exchange that paid for it first; a buy paid from elsewhere "
    "takes {flag}.",
    flag=Flag("external"),
)
_SHORTFALLS = ("overdraft", "oversell")
_CONVERSIONS = frozenset((Action.DELETE_HOLDING, Action.SPINOFF, Action.MERGER))
_DEPENDS = Message(
    "Later history depends on this. Undo or amend that row first, or record what covers it."
)


class Overdrawn(InvestError):
    """A change whose own row spends cash that is not there."""


def require_sound(
    before: Replay,
    after: Replay,
    added: Collection[str],
    today: date | None = None,
    excused: Collection[str] = (),
) -> None:
    """Refuse a change that adds a fault or deepens one. Faults that were there already may stay.

    `added` holds the ids of the change's own rows, and `excused` those whose faults may stand.
    A remedy for `today` needs no date.
    """
    known = {_key(fault): fault.short for fault in faults(before)}
    for fault in faults(after):
        if fault.short <= known.get(_key(fault), -1) or fault.activity.id in excused:
            continue
        hint: str = _DEPENDS
        if fault.activity.id in added:
            hint = _remedy(fault, after)
        if fault.account and fault.code in _SHORTFALLS:
            from openinvest.calc.ledger.covering import ways_to_cover

            hint = ways_to_cover(fault, before, after, hint, today)
        if fault.code == "overdraft" and fault.activity.id in added:
            raise Overdrawn(explain(fault), hint)
        raise InvestError(explain(fault), hint)
    for entry, units in _changed_intake(before, after):
        if entry.activity.action is Action.DELETE_HOLDING and not units:
            message = Message(
                "{row} would take away {units} units, where there were none",
                row=cite(entry.activity),
                units=grouped(-entry.units_effect),
            )
            raise InvestError(message, _DEPENDS)
    _require_sane_sizes(after.state)


def faults(replayed: Replay) -> list[Fault]:
    """List the replay's faults, and typed dividends on symbols that were never held, by date."""
    entries = replayed.entries
    held = {move.symbol for entry in entries for move in entry.moves}
    orphans = [
        Fault("no_holding", a.day, a.symbol, a)
        for a in (entry.activity for entry in entries if entry.activity.action is Action.DIVIDEND)
        if a.symbol and a.symbol not in held and not a.is_imported
    ]
    return sorted([*replayed.faults, *orphans], key=lambda fault: fault.day)


def explain(fault: Fault) -> str:
    """Say which row a fault is in, and what is wrong with it."""
    a = fault.activity
    row = cite(a)
    subject = fault.subject
    match fault.code:
        case "overdraft" if fault.account:
            return Message(
                "{row} would overdraw the {currency} cash in {account} by {short}",
                row=row,
                currency=subject,
                account=fault.account,
                short=_shortfall(fault),
            )
        case "oversell" if fault.account:
            return Message(
                "{row} would oversell {symbol} in {account} by {short}",
                row=row,
                symbol=subject,
                account=fault.account,
                short=_units(fault.short),
            )
        case "overdraft":
            return Message(
                "{row} would overdraw {currency} cash by {short}",
                row=row,
                currency=subject,
                short=_shortfall(fault),
            )
        case "oversell":
            return Message(
                "{row} would oversell {symbol} by {short}",
                row=row,
                symbol=subject,
                short=_units(fault.short),
            )
        case "account":
            return Message(
                "{row} takes {short} more than {account} holds",
                row=row,
                short=_shortfall(fault),
                account=a.account or Message("no account"),
            )
        case "no_holding":
            return Message(
                "{row} needs a holding of {symbol}, and there is none then", row=row, symbol=subject
            )
        case "no_order":
            return Message("{row} has no open order before it", row=row)
    return Message(
        "{row} is not in the currency that {symbol} is held in",
        row=row,
        symbol=a.to_symbol or subject,
    )


def absorbed(before: Replay, after: Replay) -> Iterator[Problem]:
    """Report each stated balance that took up the change, so that today's figure did not move."""
    effects = {entry.activity.id: _effect(entry) for entry in _balances(before.entries)}
    costs = _costs_replaced(before.entries)
    for entry in _balances(after.entries):
        a = entry.activity
        other_effect = a.id in effects and effects[a.id] != _effect(entry)
        other_cost = a.id in costs and costs[a.id] != _cost_rows(after.entries, a)
        if other_effect or other_cost:
            message = Message(
                "{row} absorbs this change, so what it states still stands", row=cite(a)
            )
            hint = Message("If that is not what you meant, edit portfolio.md to the right figure.")
            yield Problem("absorbed", message, hint, symbol=a.symbol or None)
    for entry, units in _changed_intake(before, after):
        a = entry.activity
        message = Message(
            "{row} now applies to {now} units, not {before}, on the same terms",
            row=cite(a),
            now=grouped(_intake(entry)),
            before=grouped(units),
        )
        hint = Message("Amend or undo it if they changed too.")
        yield Problem("absorbed", message, hint, symbol=a.symbol)


def left_in_closed_accounts(before: Replay, after: Replay) -> Iterator[Problem]:
    """Report each closed account that a change to its past leaves with cash or units."""
    for name in (each.name for each in after.accounts if each.closed):
        left = _sizes(after.states[name])
        if left and left != _sizes(before.states[name]):
            message = Message("{name} is closed, and this leaves it with a balance", name=name)
            hint = Message("Record where that went, dated no later than its closing.")
            yield Problem("closed_account", message, hint)


def _sizes(state: LedgerState) -> list[tuple[str, Decimal]]:
    units = [(symbol, position.units) for symbol, position in state.positions.items()]
    return sorted((name, size) for name, size in [*state.cash.items(), *units] if size)


def _units(units: Decimal) -> str:
    if units == 1:
        return Message("1 unit")
    return Message("{units} units", units=grouped(units))


def _shortfall(fault: Fault) -> str:
    if fault.activity.symbol == fault.subject:
        return grouped(fault.short)
    return cash_text(fault.short, fault.subject)


def _changed_intake(before: Replay, after: Replay) -> list[tuple[Entry, Decimal]]:
    """Find deletions, and conversions on fixed terms, whose units changed, with the old count."""
    earlier = {entry.activity.id: _intake(entry) for entry in _on_fixed_terms(before)}
    if not earlier:
        return []
    changed = []
    for entry in _on_fixed_terms(after):
        units = earlier.get(entry.activity.id)
        if units is not None and units != _intake(entry):
            changed.append((entry, units))
    return changed


def _on_fixed_terms(replayed: Replay) -> Iterator[Entry]:
    for entry in replayed.entries:
        a = entry.activity
        if a.action in _CONVERSIONS and entry.moves and _has_fixed_terms(a):
            yield entry


def _has_fixed_terms(a: Activity) -> bool:
    return a.action is Action.DELETE_HOLDING or bool(a.to_units or (a.amount and a.price is None))


def _intake(entry: Entry) -> Decimal:
    return entry.moves[0].held - entry.moves[0].units


def _remedy(fault: Fault, after: Replay) -> str:
    hint = _HINTS[fault.code]
    a = fault.activity
    if fault.code == "overdraft" and a.action is Action.BUY:
        hint = _OVERDRAWN_BY_BUY
    for stated in (entry.activity for entry in _balances(after.entries)):
        if stated.day > fault.day and (stated.symbol or stated.currency) == fault.subject:
            since = Message(
                "The {name} typed into portfolio.md counts only from {day}.",
                name=fault.subject,
                day=stated.day,
            )
            then = Message("Date that on or before this; the typed figure will still stand.")
            return sentences(since, hint, then)
    if a.details.get("kind") == "bond" and not a.percent_of_face:
        flag = Flag("percent_of_face")
        return sentences(
            hint, Message("If the price is a percentage of face value, add {flag}.", flag=flag)
        )
    if fault.subject == "GBP" and a.action is Action.BUY:
        flag = Flag("currency", "GBp")
        return sentences(hint, Message("If the price is in pence, add {flag}.", flag=flag))
    return hint


def _key(fault: Fault) -> tuple[object, ...]:
    if fault.code in _SHORTFALLS:
        return fault.code, fault.subject, fault.day, fault.account
    return fault.code, fault.subject, fault.activity.id


def _balances(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.activity.action in BALANCES]


def _effect(entry: Entry) -> tuple[Decimal, ...]:
    return entry.cash_effect, entry.units_effect, entry.pending


def _costs_replaced(entries: Sequence[Entry]) -> dict[str, Decimal]:
    stated = (entry.activity for entry in _balances(entries))
    return {a.id: _cost_rows(entries, a) for a in stated if a.avg_cost is not None}


def _cost_rows(entries: Sequence[Entry], stated: Activity) -> Decimal:
    """Add up the costs booked to a symbol before a row that restates its cost."""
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
            message = Message("this makes {name} absurdly large", name=name)
            raise InvestError(message, Message("The limit is {limit:,}.", limit=MAX_AMOUNT))
