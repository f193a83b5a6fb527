"""`history`: the ledger's rows, newest first."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

from openinvest.calc.ledger.narration import narrate
from openinvest.calc.ledger.replay import voided_ids
from openinvest.model.activity import Action, Activity
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError, Problem, did_you_mean
from openinvest.model.symbols import parse_symbol
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True, kw_only=True)
class History:
    """Each row is as the ledger has it, plus `id`, `line`, `trade_date`, `summary` and `voided`.

    `total` counts every row that matched. `recent_debates` are stored committee verdicts.
    """

    status: str = "ok"
    total: int
    recent_trades: list[dict[str, Any]]
    recent_debates: list[dict[str, str]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def history(
    workspace: Workspace,
    n: int = 10,
    *,
    symbol: str | None = None,
    action: str | None = None,
    account: str | None = None,
    start: date | str | None = None,
    end: date | str | None = None,
    offset: int = 0,
) -> History:
    """The last `n` rows written that match, after skipping `offset`. An `n` of 0 means all."""
    if n < 0 or offset < 0:
        raise InvestError("the number of rows cannot be negative", "Use 0 for all of them.")
    books = PortfolioManager(workspace).read().books
    wanted = parse_symbol(symbol) if symbol else None
    kind = _action(action) if action else None
    first = parse_day(start or "1900-01-01")
    last = parse_day(end or date.max)
    matching = [
        a
        for a in reversed(books.ledger.activities)
        if first <= a.day <= last
        and wanted in (None, a.symbol or a.currency, a.to_symbol)
        and kind in (None, a.action, a.details.get("action"))
        and (
            account is None or account.casefold() in (a.account.casefold(), a.to_account.casefold())
        )
    ]
    voided = voided_ids(books.ledger.activities)
    return History(
        total=len(matching),
        recent_trades=[_row(a, voided) for a in matching[offset:][: n or None]],
        recent_debates=_debates(workspace, n or None),
        problems=books.problems,
    )


def _action(text: str) -> str:
    name = text.strip().lower().replace("-", "_")
    known = [*Action, "reversal"]
    if name not in known:
        hint = did_you_mean(name, known) or f"Use one of {', '.join(known)}."
        raise InvestError(f"{text!r} is not an action", hint)
    return name


def _row(a: Activity, voided: set[str]) -> dict[str, Any]:
    added = {"id": a.id, "line": a.line, "trade_date": a.day, "summary": narrate(a)}
    return {**a.details, **added, "voided": a.transaction_id in voided}


def _debates(workspace: Workspace, n: int | None) -> list[dict[str, str]]:
    found = []
    for path in sorted((workspace.home.memory / ".committee").glob("????-??-??/*.md"))[::-1][:n]:
        lines = path.read_text("utf-8-sig", "replace").splitlines()
        verdict = next((line for line in lines if line.startswith("**Verdict")), "")
        found.append({"date": path.parent.name, "asset": path.stem, "summary": verdict})
    return found
