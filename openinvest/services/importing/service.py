"""Previewing and booking files, each as one transaction."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from openinvest.calc.ledger.narration import narrate
from openinvest.calc.ledger.validation import absorbed, require_sound
from openinvest.formats.parsing.statement import Statement
from openinvest.market.sources.provider import RELAY_VARIABLE, FetchError
from openinvest.memory.books.aliases import load_aliases, save_aliases
from openinvest.model.activity import Activity
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.money import tidy
from openinvest.model.options import WriteOptions
from openinvest.model.symbols import parse_symbol
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.receipt import AlreadyBooked, Receipt
from openinvest.services.books.workspace import Workspace
from openinvest.services.importing.plan import Plan
from openinvest.services.importing.results import (
    OUTCOMES,
    Candidate,
    Effect,
    FileResult,
    Implied,
    ImportOptions,
    ImportResult,
    RiskReport,
    RowOutcome,
    Unmapped,
    Upload,
    add_to,
)
from openinvest.services.importing.sources import read_statements
from openinvest.services.limits.standing import risk_status_of

PREVIEW_ROWS = 15
MAX_SEARCHES = 40


def import_files(
    workspace: Workspace,
    files: Sequence[str | Path | Upload],
    options: ImportOptions | None = None,
    write: WriteOptions | None = None,
) -> ImportResult:
    """Preview the files or, with `options.commit`, book each as one transaction.

    Of `write`, `account` labels the rows, `note` goes on those without one, and `trade_date` dates
    a list of positions that has no date. A commit that meets an unsupported row in any file books
    nothing, unless `options.skip_unsupported`. A preview writes nothing. A commit repeated with its
    `idempotency_key` books nothing, even after an undo, and has the status `duplicate`.
    """
    options = options or ImportOptions()
    write = write or WriteOptions()
    workspace.require_home()
    run = _Import(workspace, options, write)
    statements = read_statements(workspace, files, options)
    commit = options.commit and not write.dry_run
    if not commit or len(statements) > 1:
        run.rehearse(statements, strict=commit)
    if commit:
        run.commit(statements)
    return run.result(committed=commit)


def remember_aliases(workspace: Workspace, aliases: Mapping[str, str]) -> None:
    """Save which symbol each ISIN, CUSIP, ticker or name stands for, for later imports."""
    workspace.require_home()
    if aliases:
        save_aliases(workspace.home, _checked(aliases))


class _Import:
    def __init__(self, workspace: Workspace, options: ImportOptions, write: WriteOptions) -> None:
        self.workspace = workspace
        self.options = options
        self.write = write
        self.aliases = load_aliases(workspace.home) | _checked(options.aliases)
        self.listed_on = workspace.day(write.trade_date, "trade date")
        self.plans: list[Plan] = []
        self.ids: list[str | None] = []
        self.problems: list[Problem] = []
        self.repeated = False

    def rehearse(self, statements: Sequence[Statement], *, strict: bool) -> None:
        """Plan each file on the books as the files before it would leave them."""
        self.after = PortfolioManager(self.workspace).read()
        self.problems = list(self.after.books.problems)
        for number, statement in enumerate(statements, 1):
            before = self.after
            plan = self._plan(statement, before, strict=strict)
            try:
                rows = enumerate(plan.activities, 1)
                seq = before.books.ledger.last_seq + number
                added = [replace(a, id=f"file{number}.{part}", seq=seq) for part, a in rows]
                self.after = before.with_activities(added)
                require_sound(before.history, self.after.history, {a.id for a in added})
                self.problems += absorbed(before.history, self.after.history)
            except InvestError as error:
                failure = FileError(statement.file, None, f"cannot be booked: {error}", error.hint)
                if strict:
                    raise failure from None
                self.problems.append(
                    Problem("unsound", failure.message, error.hint, statement.file)
                )

    def commit(self, statements: Sequence[Statement]) -> None:
        self.plans = []
        self.ids = []
        self.problems = []
        files = sorted(each.digest for each in statements)
        request = {"import": files, "label": self.write.account.strip()}
        for number, statement in enumerate(statements, 1):
            key = self.write.idempotency_key
            key += f"#{number}" if key and number > 1 else ""
            write = replace(self.write, trade_date=None, idempotency_key=key, account="")
            try:
                self._book(statement, write, request)
            except AlreadyBooked as repeat:
                self._repeat(statement, repeat.receipt)
            except InvestError as error:
                if not (booked := ", ".join(filter(None, self.ids))):
                    raise
                hint = f"{error.hint} The files before it are booked, as {booked}."
                raise InvestError(f"{statement.file}: {error.message}", hint) from None
        remember_aliases(self.workspace, self.options.aliases)

    def _book(
        self, statement: Statement, write: WriteOptions, request: Mapping[str, object]
    ) -> None:
        with PortfolioManager(self.workspace).with_portfolio_tx(write, request) as tx:
            plan = self._plan(statement, tx.before, strict=True)
            for activity in plan.activities:
                tx.add(activity, as_is=bool(activity.replaces))
            tx.summary = f"import {len(tx.added):,} rows from {Path(statement.file).name}"
        self.after = tx.after
        self.ids[-1] = tx.receipt.id
        self.problems += tx.receipt.problems

    def _repeat(self, statement: Statement, earlier: Receipt) -> None:
        self.after = PortfolioManager(self.workspace).read()
        self.repeated = True
        self._plan(statement, self.after, strict=False).drop("this request was made before")
        self.ids[-1] = earlier.id
        note = Problem("repeated_request", earlier.summary.rstrip("."), file=statement.file)
        self.problems += [*earlier.problems, note]

    def _plan(self, statement: Statement, portfolio: Portfolio, *, strict: bool) -> Plan:
        plan = Plan(statement, portfolio, self.aliases, self.write.account.strip(), self.listed_on)
        stuck = [
            (r.line, why) for r, (outcome, why) in plan.outcomes.items() if outcome == "unsupported"
        ]
        if strict and stuck and not self.options.skip_unsupported:
            line, why = min(stuck, key=lambda each: each[0])
            more = f" ({len(stuck):,} rows are unsupported in all)" if len(stuck) > 1 else ""
            hint = (
                "Nothing was booked. Run it without --commit to see every row, then correct the "
                "file, or add --skip-unsupported to book the rest and those rows' cash."
            )
            raise FileError(statement.file, line, f"{why}{more}", hint)
        self.plans.append(plan)
        self.ids.append(None)
        return plan

    def result(self, *, committed: bool) -> ImportResult:
        files = [_summary(plan, id_) for plan, id_ in zip(self.plans, self.ids, strict=True)]
        effect = Effect()
        implied = Implied()
        for each in files:
            for total, part in (
                (effect.cash, each.effect.cash),
                (effect.units, each.effect.units),
                (effect.unsupported_cash, each.effect.unsupported_cash),
                (implied.cash, each.implied.cash),
                (implied.units, each.implied.units),
            ):
                for name, size in part.items():
                    add_to(total, name, size)
        formats = {each.format for each in files}
        unmapped = self._unmapped()
        risk = self._risk()
        problems = [problem for plan in self.plans for problem in plan.problems] + self.problems
        booked = any(plan.activities for plan in self.plans)
        return ImportResult(
            status="duplicate" if self.repeated and not booked else "ok",
            committed=committed,
            id=next(filter(None, reversed(self.ids)), None),
            format=formats.pop() if len(formats) == 1 else "mixed",
            rows={name: sum(each.rows[name] for each in files) for name in OUTCOMES},
            effect=effect,
            implied=implied,
            files=files,
            preview=self._rows(("new", "duplicate") if self.options.list_rows else ("new",)),
            left_out=self._rows(("ignored", "unsupported")),
            differences=[found for plan in self.plans for found in plan.differences],
            unmapped=unmapped,
            risk=risk,
            problems=list(dict.fromkeys(problems)),
        )

    def _rows(self, outcomes: tuple[str, ...]) -> list[RowOutcome]:
        found = [
            (plan.statement.file, row, *plan.outcomes[row])
            for plan in self.plans
            for row in plan.statement.entries
            if plan.outcomes[row][0] in outcomes
        ]
        if outcomes == ("new",):
            found = found[:PREVIEW_ROWS]
        told: dict[int, int] = {}
        return [
            RowOutcome(file, row.line, row.day, outcome, _worded(why, row.line, told))
            for file, row, outcome, why in found
        ]

    def _unmapped(self) -> list[Unmapped]:
        found = {
            own: Unmapped(own, security.name or security.ticker, self.after.currency_of(own) or "")
            for plan in self.plans
            for own, security in plan.names.unmapped.items()
            if self.after.history.state.units(own) or own in plan.walk.effect.units
        }
        if found:
            names = ", ".join(list(found)[:5]) + (
                f" and {len(found) - 5} more" if len(found) > 5 else ""
            )
            message = f"No symbol is known for {names}: each keeps its id, priced from its trades"
            hint = "Give one with --map ID=SYMBOL, or look for it with --search."
            self.problems.append(Problem("unmapped", message, hint))
        if found and self.options.search:
            self._search(list(found.values())[:MAX_SEARCHES])
        return list(found.values())

    def _search(self, unmapped: list[Unmapped]) -> None:
        if self.workspace.offline:
            self.problems.append(Problem("offline", "Yahoo is not searched when offline"))
            return
        from openinvest.formats.parsing.tickers import is_code
        from openinvest.market.sources.search import search_listings

        relay = self.workspace.env.get(RELAY_VARIABLE, "").strip()
        try:
            for each in unmapped:
                listings = search_listings(
                    each.id if is_code(each.id) else each.name or each.id, relay
                )
                each.candidates.extend(Candidate(x.symbol, x.name, x.exchange) for x in listings)
        except FetchError as error:
            self.problems.append(Problem("search_failed", str(error), "Try again, or use --map."))

    def _risk(self) -> RiskReport | None:
        if not any(plan.activities for plan in self.plans):
            return None
        try:
            status = risk_status_of(self.workspace, self.after)
        except InvestError as error:
            self.problems.append(Problem("risk_unchecked", error.message, error.hint))
            return None
        for symbol in status.blocklisted:
            message = f"{symbol} is held, and is on the blocklist in rules.yaml"
            self.problems.append(Problem("blocklisted", message, symbol=symbol))
        past = [each for each in status.limits if each.state in ("warn", "restrict")]
        return RiskReport(status.state.value, past, status.blocklisted)


def _worded(why: str | Activity, line: int, told: dict[int, int]) -> str:
    """An activity made of several rows is told once, or it would seem to be booked twice."""
    if not isinstance(why, Activity):
        return why
    first = told.setdefault(id(why), line)
    if first == line:
        return narrate(why)
    return f"booked with line {first}"


def _summary(plan: Plan, transaction_id: str | None) -> FileResult:
    statement = plan.statement
    effect = plan.walk.effect
    implied = plan.walk.implied
    counts = Counter(outcome for outcome, _ in plan.outcomes.values())
    days = [row.day for row in statement.entries if row.day and plan.outcomes[row][0] != "ignored"]
    for totals in (effect.cash, effect.units, effect.unsupported_cash, implied.cash, implied.units):
        totals |= {name: tidy(size) for name, size in totals.items()}
    return FileResult(
        statement.file,
        statement.format,
        transaction_id,
        plan.accounts,
        min(days, default=None),
        max(days, default=None),
        {name: counts[name] for name in OUTCOMES},
        effect,
        implied,
    )


def _checked(aliases: Mapping[str, str]) -> dict[str, str]:
    return {name.strip().upper(): parse_symbol(symbol) for name, symbol in aliases.items()}
