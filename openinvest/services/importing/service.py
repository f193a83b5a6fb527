"""Previewing and booking files, each as one transaction."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from pathlib import Path

from openinvest.calc.ledger.account_choice import open_account
from openinvest.calc.ledger.validation import absorbed, require_sound
from openinvest.formats.parsing.statement import Statement
from openinvest.memory.books.aliases import load_aliases, save_aliases
from openinvest.model.accounts import PORTFOLIO
from openinvest.model.activity import Activity
from openinvest.model.errors import FileError, InvestError, Problem, located
from openinvest.model.messages import Counted, Flag, Message, listed, sentences
from openinvest.model.money import tidy
from openinvest.model.options import WriteOptions
from openinvest.model.progress import Progress, Steps
from openinvest.model.symbols import parse_symbol
from openinvest.services.books.keys.request import keyed
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.receipt import AlreadyBooked, Receipt
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace
from openinvest.services.importing.accounts.declaring import newcomers
from openinvest.services.importing.layouts.row_text import row_text
from openinvest.services.importing.moves.reasons import checked_answers, require_one_file_for_lines
from openinvest.services.importing.moves.stopping import require_understood, unused_answers
from openinvest.services.importing.plan import Plan
from openinvest.services.importing.portfolio_performance.securities import keep_securities
from openinvest.services.importing.results import (
    OUTCOMES,
    Effect,
    FileResult,
    Implied,
    ImportOptions,
    ImportResult,
    Outcome,
    RiskReport,
    RowOutcome,
    Unmapped,
    Upload,
    add_to,
)
from openinvest.services.importing.sources import read_statements
from openinvest.services.importing.unmapped import search_for
from openinvest.services.limits.standing import risk_status_of

PREVIEW_ROWS = 15
MAX_SEARCHES = 40


def import_files(
    workspace: Workspace,
    files: Sequence[str | Path | Upload],
    options: ImportOptions | None = None,
    write: WriteOptions | None = None,
    *,
    progress: Progress | None = None,
) -> ImportResult:
    """Preview the files or, with `options.commit`, book each as one transaction.

    Of `write`, `account` labels the rows, `note` goes on those without one, and `trade_date` dates
    a list of positions that has no date. A commit that meets an unsupported row in any file books
    nothing, unless `options.skip_unsupported`. A preview writes nothing. A commit repeated with its
    `idempotency_key` books nothing, even after an undo, and has the status `duplicate`.
    Where any account is declared, a commit stops at an undeclared one, unless `options.declare`.
    """
    options = options or ImportOptions()
    write = write or WriteOptions()
    workspace.require_home()
    run = _Import(workspace, options, write)
    statements = read_statements(workspace, files, options)
    require_one_file_for_lines(run.why, len(statements))
    commit = options.commit and not write.dry_run
    run.meet_accounts(statements)
    if commit:
        run.new.require_agreed()
    rehearse = not commit or len(statements) > 1 or bool(run.new.needed)
    passes = [rehearse, commit].count(True)
    steps = Steps(progress, 1 + passes * len(statements))  # reading, then each file in each pass
    steps.advance()
    if rehearse:
        run.rehearse(statements, steps, strict=commit)
    if commit:
        contents = sorted(each.digest for each in statements)
        run.commit(statements, steps, _bound(workspace, contents, options, write))
    return run.result(committed=commit)


def remember_aliases(workspace: Workspace, aliases: Mapping[str, str]) -> None:
    """Save which symbol each ISIN, CUSIP, ticker or name stands for, for later imports."""
    workspace.require_home()
    if aliases:
        save_aliases(workspace.home, _checked(aliases))


@keyed("import")
def _bound(
    workspace: Workspace, contents: list[str], options: ImportOptions, write: WriteOptions | None
) -> WriteOptions:
    """Bind the key to what the files hold, wherever they lie, and to how they are read."""
    assert write is not None
    return write


class _Import:
    """One run over the files. `after` is the portfolio with those so far in it."""

    def __init__(self, workspace: Workspace, options: ImportOptions, write: WriteOptions) -> None:
        self.workspace = workspace
        self.options = options
        self.write = write
        self.aliases = load_aliases(workspace.home) | _checked(options.aliases)
        self.why = checked_answers(options.why or {})
        self.listed_on = workspace.day(write.trade_date, Message("trade date"))
        self.plans: list[Plan] = []
        self.ids: list[str | None] = []
        self.problems: list[Problem] = []
        self.repeated = False

    def meet_accounts(self, statements: Sequence[Statement]) -> None:
        """Read the books, and find the accounts that are `new` to them."""
        portfolio = PortfolioManager(self.workspace).read()
        label = self.write.account.strip()
        self.new = newcomers(statements, portfolio, label, declare=self.options.declare)
        self.after = self.new.pictured_in(portfolio)

    def rehearse(self, statements: Sequence[Statement], steps: Steps, *, strict: bool) -> None:
        """Plan each file on the books as the files before it would leave them."""
        self.problems = [*self.after.books.problems, *self.new.unsettled()]
        for number, statement in enumerate(statements, 1):
            before = self.after
            plan = self._plan(statement, before, strict=strict)
            try:
                rows = enumerate(plan.activities, 1)
                seq = before.books.ledger.last_seq + number
                added = [a.but(id=f"file{number}.{part}", seq=seq) for part, a in rows]
                self.after = before.with_activities(added)
                _require_open(plan)
                ids = {a.id for a in added}
                excused = _excused(plan, added)
                require_sound(before.history, self.after.history, ids, excused=excused)
                self.problems += absorbed(before.history, self.after.history)
            except InvestError as error:
                reason = Message("cannot be booked: {why}", why=error.message)
                failure = FileError(statement.file, None, reason, error.hint)
                if strict:
                    raise failure from None
                self.problems.append(
                    Problem("unsound", failure.message, error.hint, statement.file)
                )
            steps.advance()

    def commit(self, statements: Sequence[Statement], steps: Steps, bound: WriteOptions) -> None:
        """Book each file as a transaction of its own."""
        self.plans = []
        self.ids = []
        self.problems = []
        if self.new.needed:
            self.problems += self.new.declare(self.workspace)
        for number, statement in enumerate(statements, 1):
            key = bound.idempotency_key
            if key and number > 1:
                key += f"#{number}"
            write = replace(bound, trade_date=None, idempotency_key=key, account="")
            try:
                self._book(statement, write)
            except AlreadyBooked as repeat:
                self._repeat(statement, repeat.receipt)
            except InvestError as error:
                if not (booked := listed(self.ids)):
                    raise
                done = Message("The files before it are booked, as {ids}.", ids=booked)
                message = located(statement.file, None, error.message)
                raise InvestError(message, sentences(error.hint, done)) from None
            steps.advance()
        remember_aliases(self.workspace, self.options.aliases)

    def _book(self, statement: Statement, write: WriteOptions) -> None:
        with PortfolioManager(self.workspace).with_portfolio_tx(write) as tx:
            plan = self._plan(statement, tx.before, strict=True)
            _require_open(plan)
            tx.excused = _excused(plan, [_add(tx, each) for each in plan.activities])
            tx.summary = Counted(
                "import {count:,} row from {file}",
                "import {count:,} rows from {file}",
                len(tx.added),
                file=Path(statement.file).name,
            )
        self.after = tx.after
        self.ids[-1] = tx.receipt.id
        self.problems += tx.receipt.problems

    def _repeat(self, statement: Statement, earlier: Receipt) -> None:
        self.after = PortfolioManager(self.workspace).read()
        self.repeated = True
        self._plan(statement, self.after, strict=False).drop(
            Message("this request was made before")
        )
        self.ids[-1] = earlier.id
        note = Problem("repeated_request", earlier.summary, file=statement.file)
        self.problems += [*earlier.problems, note]

    def _plan(self, statement: Statement, portfolio: Portfolio, *, strict: bool) -> Plan:
        plan = Plan(
            statement,
            portfolio,
            self.aliases,
            self.write.account.strip(),
            self.listed_on,
            why=self.why,
        )
        if strict:
            require_understood(statement, plan.outcomes, plan.happenings, self.options)
        self.plans.append(plan)
        self.ids.append(None)
        return plan

    def result(self, *, committed: bool) -> ImportResult:
        """Sum up the files."""
        files = [_summary(plan, id_) for plan, id_ in zip(self.plans, self.ids, strict=True)]
        effect = Effect()
        implied = Implied()
        for each in files:
            parts = _tallies(each.effect, each.implied)
            for total, part in zip(_tallies(effect, implied), parts, strict=True):
                for name, size in part.items():
                    add_to(total, name, size)
        formats = {each.format for each in files}
        if self.options.list_rows:
            preview = self._rows("new", "duplicate")
        else:
            preview = self._rows("new", most=PREVIEW_ROWS)
        unmapped = self._unmapped()
        risk = self._risk()
        inside = self.after.within(PORTFOLIO).state
        problems = [problem for plan in self.plans for problem in plan.problems] + self.problems
        problems += unused_answers(self.why, [plan.happenings for plan in self.plans])
        for plan in self.plans:
            problems += keep_securities(
                self.workspace, plan.statement, plan.names, self.after, commit=committed
            )
        booked = any(plan.activities for plan in self.plans)
        declared = []
        undeclared = self.new.names
        if self.new.agreed:
            declared = undeclared
            undeclared = []
        return ImportResult(
            status="duplicate" if self.repeated and not booked else "ok",
            committed=committed,
            id=next(filter(None, reversed(self.ids)), None),
            format=formats.pop() if len(formats) == 1 else "mixed",
            rows={name: sum(each.rows[name] for each in files) for name in OUTCOMES},
            effect=effect,
            implied=implied,
            files=files,
            preview=preview,
            left_out=self._rows("ignored", "unsupported"),
            differences=[found for plan in self.plans for found in plan.differences],
            unmapped=unmapped,
            risk=risk,
            problems=list(dict.fromkeys([*self.new.problems, *problems])),
            declared=declared,
            undeclared=undeclared,
            units_held_inside={symbol: each.units for symbol, each in inside.positions.items()},
        )

    def _rows(self, *outcomes: Outcome, most: int | None = None) -> list[RowOutcome]:
        found = (
            (plan.statement.file, row, *plan.outcomes[row], plan.made.get(row, []))
            for plan in self.plans
            for row in plan.statement.entries
            if plan.outcomes[row][0] in outcomes
        )
        told: dict[int, int] = {}
        return [
            RowOutcome(file, row.line, row.day, outcome, row_text(why, made, row.line, told))
            for file, row, outcome, why, made in islice(found, most)
        ]

    def _unmapped(self) -> list[Unmapped]:
        found = {
            own: Unmapped(own, security.name or security.ticker, self.after.currency_of(own) or "")
            for plan in self.plans
            for own, security in plan.names.unmapped.items()
            if self.after.history.state.units(own) or own in plan.walk.effect.units
        }
        if not found:
            return []
        message = Message(
            "No symbol is known for {ids}: each keeps its id, priced from its trades",
            ids=listed(found, 5),
        )
        hint = Message(
            "Give one with {map}, or look for it with {search}.",
            map=Flag("map", "ID=SYMBOL"),
            search=Flag("search"),
        )
        self.problems.append(Problem("unmapped", message, hint))
        unmapped = list(found.values())
        if self.options.search:
            self.problems += search_for(self.workspace, unmapped[:MAX_SEARCHES])
        return unmapped

    def _risk(self) -> RiskReport | None:
        if not any(plan.activities for plan in self.plans):
            return None
        try:
            status = risk_status_of(self.workspace, self.after)
        except InvestError as error:
            self.problems.append(Problem("risk_unchecked", error.message, error.hint))
            return None
        for symbol in status.blocklisted:
            message = Message(
                "{symbol} is held, and is on the blocklist in rules.yaml", symbol=symbol
            )
            self.problems.append(Problem("blocklisted", message, symbol=symbol))
        past = [each for each in status.limits if each.state in ("warn", "restrict")]
        return RiskReport(status.state.value, past, status.blocklisted)


def _add(tx: Transaction, a: Activity) -> Activity:
    """Add a row in the account that the plan chose for it."""
    if tx.options.note and not a.note and not a.replaces:
        a = a.but(note=tx.options.note)
    return tx.add(a, as_is=True)


def _excused(plan: Plan, added: Sequence[Activity]) -> set[str]:
    """Pick the ids of the rows that may be unsound. `added` are the plan's, with their ids."""
    excused = {id(a) for a in plan.walk.excused}
    overdrawn = plan.walk.margin.overdrawn
    if not excused and not overdrawn:
        return set()
    pairs = zip(plan.activities, added, strict=True)
    ids = {booked.id for planned, booked in pairs if id(planned) in excused}
    return ids | overdrawn | {a.id for a in added if a.replaces in overdrawn}


def _require_open(plan: Plan) -> None:
    """Refuse a broker's rows in an account that was closed by then, or in none that exists."""
    accounts = plan.account.accounts
    for a in plan.added:
        if a.account and a.account_only:
            accounts.named(a.account)
        if a.account and accounts.find(a.account) and not plan.statement.accounts:
            open_account(accounts, a.account, a.day)


def _summary(plan: Plan, transaction_id: str | None) -> FileResult:
    statement = plan.statement
    effect = plan.walk.effect
    implied = plan.walk.implied
    counts = Counter(outcome for outcome, _ in plan.outcomes.values())
    days = [row.day for row in statement.entries if row.day and plan.outcomes[row][0] != "ignored"]
    for totals in _tallies(effect, implied):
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
        statement.encoding,
    )


def _tallies(effect: Effect, implied: Implied) -> list[dict[str, Decimal]]:
    return [effect.cash, effect.units, effect.unsupported_cash, implied.cash, implied.units]


def _checked(aliases: Mapping[str, str]) -> dict[str, str]:
    return {name.strip().upper(): parse_symbol(symbol) for name, symbol in aliases.items()}
