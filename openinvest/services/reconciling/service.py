"""Comparing a statement with one account's books, and giving a verdict. Nothing is written."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from pathlib import Path

from openinvest.formats.parsing.statement import Statement
from openinvest.memory.books.aliases import load_aliases
from openinvest.model.accounts import UNDECLARED, Accounts
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.messages import Command, Counted, Flag, Message, listed
from openinvest.model.money import ZERO, tidy
from openinvest.services.books import reading as books
from openinvest.services.books.workspace import Workspace
from openinvest.services.importing.plan import Plan
from openinvest.services.importing.results import ImportOptions, Upload
from openinvest.services.importing.sources import read_statements
from openinvest.services.reconciling.causes import Causes, is_nothing
from openinvest.services.reconciling.figures import (
    Basis,
    Figure,
    Reading,
    Subject,
    balances,
    figures_of,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Compared:
    """One position or cash balance. `difference` is the statement's figure less the books'.

    `stated` is None when the file does not settle it. Then nothing is compared.
    """

    subject: str
    is_cash: bool
    stated: Decimal | None
    booked: Decimal
    difference: Decimal | None
    basis: Basis | None
    cause_code: str | None = None
    cause: str | None = None
    command: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Reconciliation:
    """A statement beside the books on its date. It `agrees` if nothing that it settles differs."""

    status: str = "ok"
    file: str
    account: str | None
    as_of: date
    agrees: bool
    verdict: str
    rows: list[Compared]
    problems: list[Problem]


def reconcile(
    workspace: Workspace,
    file: str | Path | Upload,
    account: str | None = None,
    options: ImportOptions | None = None,
    *,
    as_of: date | str | None = None,
) -> Reconciliation:
    """Put a broker's statement beside an account's books. `as_of` dates a list that has no date."""
    options = options or ImportOptions()
    portfolio = books.read(workspace)
    (statement,) = read_statements(workspace, [file], options)
    name = _account_for(portfolio.accounts, statement, account)
    reading = Reading(
        _only_its_rows(statement, portfolio.accounts, name),
        portfolio,
        name,
        load_aliases(workspace.home) | dict(options.aliases),
        workspace.day(as_of, Message("as-of date")),
    )
    figures, plan = figures_of(reading)
    rows = _compared(reading, figures, _import_command(plan, name, options))
    differing = [row for row in rows if row.difference]
    return Reconciliation(
        file=statement.file,
        account=name or None,
        as_of=reading.day,
        agrees=not differing and any(row.stated is not None for row in rows),
        verdict=_verdict(rows, len(differing), reading.day),
        rows=rows,
        problems=[*portfolio.books.problems, *statement.problems, *_caveats(rows, plan)],
    )


def _account_for(accounts: Accounts, statement: Statement, typed: str | None) -> str:
    """Name the account to compare: the one typed, else the file's own, else the only one."""
    if typed:
        return accounts.named(typed).name
    if not accounts:
        return UNDECLARED
    labels = {row.account or statement.account for row in statement.entries}
    names = {accounts.name_of(label) for label in labels if label} - {UNDECLARED}
    if len(accounts) == 1:
        names = {each.name for each in accounts}
    if len(names) == 1:
        return names.pop()
    hint = Message(
        "Give {flag}, one of {names}.",
        flag=Flag("account"),
        names=listed(each.name for each in accounts),
    )
    raise InvestError(Message("it is not clear which account the statement is of"), hint)


def _only_its_rows(statement: Statement, accounts: Accounts, name: str) -> Statement:
    """Take one account's rows from a statement of several."""
    labels = sorted({row.account for row in statement.entries if row.account})
    if len(labels) < 2 or not accounts:
        return statement
    own = [
        row for row in statement.entries if row.account and accounts.name_of(row.account) == name
    ]
    if own:
        return replace(statement, entries=own)
    reason = Message("covers {labels}, and none is {name}", labels=listed(labels, 6), name=name)
    hint = Message("Add the file's label to that account's `was` list in accounts.md.")
    raise FileError(statement.file, None, reason, hint)


def _import_command(plan: Plan, account: str, options: ImportOptions) -> Command:
    return Command(
        "import",
        plan.statement.file,
        account=account or None,
        format=options.format or None,
        date_order=options.date_order or None,
        decimal=options.decimal or None,
        encoding=options.encoding or None,
        currency=options.currency or None,
        map=[f"{code}={symbol}" for code, symbol in options.aliases.items()],
        commit=True,
        skip_unsupported=bool(_unsupported(plan)) or None,
    )


def _unsupported(plan: Plan) -> int:
    return sum(outcome == "unsupported" for outcome, _ in plan.outcomes.values())


def _compared(
    reading: Reading, figures: Mapping[Subject, Figure], importing: str
) -> list[Compared]:
    """List the holdings, then the cash, that either side has."""
    booked = balances(reading.booked.state)
    settled = {}
    gaps = {}
    for subject, figure in figures.items():
        gap = figure.size - booked.get(subject, ZERO)
        if is_nothing(subject, gap):
            settled[subject] = figure
        elif figure.basis != "assumed":
            settled[subject] = figure
            gaps[subject] = gap
    causes = Causes(reading, booked, gaps, importing)
    rows = []
    for subject in sorted({*figures, *booked}, key=lambda each: (each.is_cash, each.name)):
        row = _row(subject, settled.get(subject), booked.get(subject, ZERO), causes)
        if row.stated or row.booked or (subject.is_cash and row.basis):
            rows.append(row)
    return rows


def _row(subject: Subject, figure: Figure | None, booked: Decimal, causes: Causes) -> Compared:
    row = Compared(
        subject=subject.name,
        is_cash=subject.is_cash,
        stated=None,
        booked=tidy(booked),
        difference=None,
        basis=None,
    )
    if figure is None:
        return row
    row = replace(row, stated=tidy(figure.size), difference=ZERO, basis=figure.basis)
    if subject not in causes.gaps:
        return row
    cause = causes.of(subject)
    return replace(
        row,
        difference=tidy(causes.gaps[subject]),
        cause_code=cause.code,
        cause=cause.words,
        command=cause.command or None,
    )


def _verdict(rows: list[Compared], differing: int, day: date) -> str:
    compared = sum(row.stated is not None for row in rows)
    if not compared:
        return Message("The statement settles no position and no balance.")
    if not differing:
        return Message("The books agree with the statement on {day}.", day=day)
    return Counted(
        "The books do not agree with the statement on {day}: {count} of {all} figures differs.",
        "The books do not agree with the statement on {day}: {count} of {all} figures differ.",
        differing,
        day=day,
        all=compared,
    )


def _caveats(rows: list[Compared], plan: Plan) -> list[Problem]:
    """Say what the verdict does not cover."""
    problems = []
    hint = Message("A statement that lists positions and balances settles them.")
    if unsettled := [row.subject for row in rows if row.stated is None]:
        message = Message("The file does not settle {names}", names=listed(unsettled, 8))
        problems.append(Problem("not_stated", message, hint))
    if summed := [row.subject for row in rows if row.basis in ("added_up", "assumed")]:
        message = Message(
            "The file prints no figure for {names}, so its rows were added to what the books held "
            "before them",
            names=listed(summed, 8),
        )
        problems.append(Problem("added_up", message, hint))
    if unsupported := _unsupported(plan):
        left_out = Counted(
            "{count} row is not supported, and only its cash is counted",
            "{count} rows are not supported, and only their cash is counted",
            unsupported,
        )
        listing = Message("{command} lists them.", command=Command("import", plan.statement.file))
        problems.append(Problem("unsupported_rows", left_out, listing))
    return problems
