"""`history`: the ledger's rows, newest first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from openinvest.calc.events.lineage import lineages_in
from openinvest.calc.ledger.narration import narrate
from openinvest.calc.ledger.replay import voided_ids
from openinvest.memory.books.ledger_file import Ledger
from openinvest.memory.storage.files import read_text
from openinvest.model.activity import Action, Activity
from openinvest.model.dates import parse_day, reversed_period
from openinvest.model.errors import FileError, InvestError, Problem, did_you_mean
from openinvest.model.frames import frame
from openinvest.model.messages import Message, listed
from openinvest.model.state import Entry
from openinvest.services.books import reading
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import never_held, symbols_of
from openinvest.services.books.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, slots=True, kw_only=True)
class History:
    """Rows of the ledger, newest first.

    Each row is as the ledger has it, plus `id`, `line`, `trade_date`, `summary` and `voided`.
    One that a merge holds back or the user dropped is `voided`, and also has `left_out`.
    `total` counts every row that matched. `recent_debates` are stored committee verdicts.
    `scope` names the accounts or labels asked about, and is None for all of them.
    """

    status: str = "ok"
    total: int
    recent_trades: list[dict[str, Any]]
    recent_debates: list[dict[str, str]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    scope: list[str] | None = None

    def to_frame(self) -> "DataFrame":
        """Make a pandas table with a row for each ledger row, newest first."""
        columns = ("id", "trade_date", "action", "summary", "voided")
        return frame(self.recent_trades, columns=columns, dates=("trade_date",))


def history(
    workspace: Workspace,
    n: int = 10,
    *,
    symbol: str | None = None,
    action: str | None = None,
    account: str | Sequence[str] | None = None,
    start: date | str | None = None,
    end: date | str | None = None,
    offset: int = 0,
    owner: str | None = None,
) -> History:
    """List the last `n` rows written that match, after skipping `offset`. An `n` of 0 is all."""
    if n < 0 or offset < 0:
        raise InvestError(
            Message("the number of rows cannot be negative"), Message("Use 0 for all of them.")
        )
    portfolio = reading.read(workspace)
    ledger = portfolio.books.ledger
    left_out = _not_chosen(ledger)
    activities = _with_left_out(ledger, left_out)
    first = parse_day(start or "1900-01-01")
    last = parse_day(end or date.max)
    matching = [a for a in reversed(activities) if first <= a.day <= last]
    misnamed = []
    if symbol:
        wanted = _symbol_or_currency(portfolio, symbol)
        if wanted not in {a.currency for a in activities} | set(portfolio.history.state.cash):
            misnamed = never_held(portfolio, wanted)
        lineage = lineages_in(portfolio.history.entries).of(wanted)
        matching = [
            a for a in matching if wanted in (a.symbol or a.currency, a.to_symbol) or lineage.has(a)
        ]
    if action:
        name = _action(action)
        matching = [a for a in matching if name in (a.action, a.details.get("action"))]
    names, labels = _asked_about(portfolio, account, owner)
    if names or labels:
        own = _rows_of(portfolio, names, activities)
        folded = {label.casefold() for label in labels}
        matching = [a for a in matching if id(a) in own or folded & _labels(a)]
    most = n or None
    voided = voided_ids(ledger.activities)
    return History(
        total=len(matching),
        recent_trades=[_row(a, voided, left_out) for a in matching[offset:][:most]],
        recent_debates=_debates(workspace, most),
        problems=portfolio.books.problems + misnamed + reversed_period(first, last),
        scope=[*names, *labels] or None,
    )


def _not_chosen(ledger: Ledger) -> set[str]:
    """Give the ids of the rows that a merge's question leaves out. A certain repeat is none."""
    if not ledger.rulings:
        return set()
    counting = ledger.counting
    questions = [each for each in counting.rulings if each.is_question]
    return {counting.known_as(row_id) for each in questions for row_id in each.left_out}


def _with_left_out(ledger: Ledger, left_out: set[str]) -> list[Activity]:
    """List the rows that count and those of these ids, in the order in which they were written."""
    if not left_out:
        return ledger.activities
    from openinvest.calc.ledger.merged.order import in_shared_order

    listed = {a.line: a for a in ledger.activities}
    listed |= {a.line: a for a in ledger.left_out if a.id in left_out}
    return [listed[a.line] for a in in_shared_order(ledger.written) if a.line in listed]


def _asked_about(
    portfolio: Portfolio, account: str | Sequence[str] | None, owner: str | None
) -> tuple[list[str], list[str]]:
    """Sort what was typed into the names of declared accounts, and labels nobody declared."""
    accounts = portfolio.accounts
    typed = [account] if isinstance(account, str) else list(account or ())
    used = {label for a in portfolio.books.ledger.activities for label in _labels(a)}
    labels = []
    for label in typed:
        is_undeclared = label.casefold() in used and not accounts.find(label)
        if not accounts or not label or is_undeclared:
            labels.append(label)
    chosen = accounts.scope([each for each in typed if each not in labels], owner).names or ()
    return [each.name for each in accounts if each.name in chosen], labels


def _labels(a: Activity) -> set[str]:
    return {a.account.casefold(), a.to_account.casefold()}


def _had_effect(part: Entry) -> bool:
    """Tell whether a row changed an account. A split of what it no longer holds does not."""
    return bool(part.cash or part.pending or any(move.units or move.held for move in part.moves))


def _rows_of(portfolio: Portfolio, names: Sequence[str], rows: Sequence[Activity]) -> set[int]:
    """Identify the rows that acted on these accounts, and by its label any that acted on none."""
    parts = [part for part in portfolio.history.parts if _had_effect(part)]
    counted = {id(part.activity) for part in parts}
    own = {id(part.activity) for part in parts if part.account in names}
    name_of = portfolio.accounts.name_of
    transactions = set()
    for a in rows:
        if a.action is Action.VOID:
            is_own = a.voids in transactions
        elif id(a) in counted:
            is_own = id(a) in own
        else:
            is_own = any(
                name_of(label) in names for label in (a.account, a.to_account or a.account)
            )
        if is_own:
            own.add(id(a))
            transactions.add(a.transaction_id)
    return own


def _symbol_or_currency(portfolio: Portfolio, text: str) -> str:
    """Resolve a typed symbol. The code of a currency that is held as cash means that cash."""
    code = text.strip().upper()
    if code in portfolio.history.state.cash:
        return code
    return symbols_of(portfolio).resolve_past(text)


def _action(text: str) -> str:
    name = text.strip().lower().replace("-", "_")
    known = [*Action, "reversal"]
    if name not in known:
        hint = did_you_mean(name, known) or Message("Use one of {choices}.", choices=listed(known))
        raise InvestError(Message("{text!r} is not an action", text=text), hint)
    return name


def _row(a: Activity, voided: set[str], left_out: set[str]) -> dict[str, Any]:
    added = {"id": a.id, "line": a.line, "trade_date": a.day, "summary": narrate(a)}
    if a.id in left_out:
        return {**a.details, **added, "voided": True, "left_out": True}
    return {**a.details, **added, "voided": a.transaction_id in voided}


def _debates(workspace: Workspace, most: int | None) -> list[dict[str, str]]:
    transcripts = (workspace.home.memory / ".committee").glob("????-??-??/*.md")
    return [
        {"date": path.parent.name, "asset": path.stem, "summary": _verdict_line(path)}
        for path in sorted(transcripts, reverse=True)[:most]
    ]


def _verdict_line(transcript: Path) -> str:
    """Read a transcript's line that states the verdict, or else say why it cannot be read."""
    try:
        lines = read_text(transcript).splitlines()
    except FileError as error:
        return error.message
    return next((line for line in lines if line.startswith("**Verdict")), "")
