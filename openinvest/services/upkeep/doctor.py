"""`doctor`: examining a home however broken it is, and mending what is safe to mend."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version

from openinvest.agents.endpoint import ModelError, read_endpoint
from openinvest.market.stored import Market
from openinvest.memory.books.ledger_file import read_ledger
from openinvest.memory.books.portfolio_file import read_portfolio
from openinvest.memory.documents.document import Document
from openinvest.memory.storage.files import locked
from openinvest.memory.storage.home import Home
from openinvest.model.errors import InvestError, Problem, from_os_error
from openinvest.model.messages import Command, Flag, Message, sentences
from openinvest.model.settings import Settings
from openinvest.services.books.backups import backup
from openinvest.services.books.loading import Books, declared_accounts, load_books
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.prices import open_market
from openinvest.services.books.saving import prepare
from openinvest.services.books.symbols import misspelt_holdings
from openinvest.services.books.workspace import Workspace
from openinvest.services.merging.checks import merge_problems
from openinvest.services.plans.register import faults_in_plans
from openinvest.services.recording.sync import sync
from openinvest.services.report.notify import check_address
from openinvest.services.upkeep.doctor_accounts import check_accounts
from openinvest.services.upkeep.doctor_books import check_books, check_fund_orders, check_rows
from openinvest.services.upkeep.doctor_findings import Examination, Finding
from openinvest.services.upkeep.doctor_home import check_files, language_suggestion
from openinvest.services.upkeep.doctor_model import MODEL_CHECK, try_model
from openinvest.services.upkeep.doctor_prices import check_prices

_CHECKS = {
    "memory_initialized": Message("memory/ has its files"),
    "settings": Message("user.md can be read"),
    "portfolio_schema": Message("portfolio.md can be read"),
    "ledger": Message("every row of the ledger can be read"),
    "books": Message("portfolio.md and the ledger agree"),
    "accounts": Message("accounts.md can be read, and all the money is in its open accounts"),
    "prices": Message("prices and rates are stored, recent and fit the trades"),
    "gold_booking": Message("no gold is booked in ounces"),
    "fund_orders": Message("no fund order is overdue"),
    "rules": Message("the risk rules can be read"),
    "strategy": Message("the strategy can be read"),
    "journals": Message("the journals can be read"),
    "backups": Message("nothing stands in the way of {command}", command=Command("backup")),
    ".env_file": Message("no keys file is exposed"),
}
_BOOKED_BY_SYNC = ("hand_edit", "v1_format")
_DOUBTS = ("looks_like_split", "looks_like_rename", "unit_slip", "zero_cost", "false_indent")
_FAULTS_BESIDE_THE_EDITS = ("torn_tail", "missing_price", "missing_rate")


@dataclass(frozen=True, slots=True)
class Check:
    """One area's verdict.

    `status` is `ok`, `warning`, `fault` or `skipped`, or one of 0.67's words for a lack.
    """

    name: str
    status: str
    detail: str
    hint: str | None = None


_MODEL_WORKS = Check(MODEL_CHECK, "ok", Message("The model called a tool and used its result"))
_MODEL_UNTRIED = Check(
    MODEL_CHECK,
    "skipped",
    Message("only {command} uses the network", command=Command("doctor", model=True)),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Diagnosis:
    """What `doctor` found.

    `status` is `ready`, `needs_repair` when there is a fault, or `needs_setup` with no home.
    After a fix, `findings` are those that remain, and `backup` holds the files as they were.
    `suggestions` are about nothing that is wrong.
    """

    status: str
    version: str
    home: str
    faults: int
    warnings: int
    findings: list[Finding]
    fixed: list[Finding] = field(default_factory=list)
    backup: str | None = None
    ready_for_subcommands: bool
    coordinator_ready: bool
    direct_ready: bool
    next_step: str
    checks: list[Check]
    problems: list[Problem] = field(default_factory=list)
    suggestions: list[Problem] = field(default_factory=list)


class _Defaults(Workspace):
    """Stands in for a workspace whose settings are broken, so that its books can still be read."""

    @property
    def env(self) -> Mapping[str, str]:
        return {}

    @property
    def settings(self) -> Settings:
        return Settings()


def doctor(workspace: Workspace, *, fix: bool = False, model: bool = False) -> Diagnosis:
    """Examine a home. With `fix`, make a backup and mend what is safe to mend.

    No network is used, unless `model` asks for the language model to be tried.
    """
    trial = Examination()
    found = _diagnose(workspace, trial)
    if model and found.ready_for_subcommands:
        trial = try_model(workspace)
        found = _diagnose(workspace, trial)
    mendable = [each for each in found.findings if each.fixable]
    if not (fix and mendable):
        return found
    workspace = workspace.loading_afresh()
    rev = None
    problems = []
    try:
        rev = backup(workspace, "Before doctor --fix").rev
        _mend(workspace, {each.code for each in mendable})
    except (InvestError, OSError) as error:
        failure = from_os_error(error) if isinstance(error, OSError) else error
        message = Message("The fixes were not made: {reason}", reason=failure.message)
        problems.append(Problem("not_fixed", message, failure.hint))
    after = _diagnose(workspace, trial)
    remaining = {each.code for each in after.findings}
    fixed = [each for each in mendable if each.code not in remaining]
    return replace(after, fixed=fixed, backup=rev, problems=problems)


def _mend(workspace: Workspace, codes: set[str]) -> None:
    if "open_keys" in codes:
        (workspace.home.root / ".env").chmod(0o600)
    if codes.intersection(_BOOKED_BY_SYNC):
        sync(workspace)
    elif codes & {"torn_tail", "snapshot_behind"}:
        with locked(workspace.home.portfolio):
            books = PortfolioManager(workspace).read().books
            if books.behind:
                prepare(books, workspace.now())
            elif books.ledger.torn:
                books.ledger.set_torn_aside(workspace.now())


def _diagnose(workspace: Workspace, trial: Examination) -> Diagnosis:
    """Examine the files, and report them together with the `trial` of the model."""
    home = workspace.home
    exam = Examination(list(trial.findings))
    exists = os.path.lexists(home.portfolio) or os.path.lexists(home.ledger)
    env: Mapping[str, str] = {}
    suggestions: list[Problem] = []
    with exam.checking("settings", home.user):
        env = workspace.env
        exam.warn("settings", workspace.settings_problems)
        workspace.now()
        suggestions = language_suggestion(home, env)
    if exists:
        if "settings" in exam.done:
            _examine_books(exam, workspace)
        else:
            _examine_books(exam, _Defaults(home.root))
        check_files(exam, home, env)
    findings = _with_fixes(exam)
    faults = sum(each.severity == "fault" for each in findings)
    usable = {"settings", "books"} <= exam.done
    model = _model_check(env)
    tried = _trial_check(trial)
    checks = [_check(name, findings, done=name in exam.done) for name in _CHECKS]
    if not home.accounts.exists():
        checks = [each for each in checks if each.name != "accounts"]
    step: str = Message("Nothing needs doing.")
    if findings:
        step = findings[0].hint
    if not exists:
        step = Message(
            "Run {command}, or name another folder with {flag} or INVEST_HOME.",
            command=Command("init"),
            flag=Flag("home"),
        )
        checks[0] = Check(
            checks[0].name,
            "missing",
            Message("there is no portfolio in {home}", home=home.root),
            step,
        )
    return Diagnosis(
        status=_status(exists=exists, faults=faults),
        version=version("openinvest"),
        home=str(home.root),
        faults=faults,
        warnings=len(findings) - faults,
        findings=findings,
        ready_for_subcommands=usable,
        coordinator_ready=usable,
        direct_ready=usable and model.status == "ok" and tried.status != "fault",
        next_step=step,
        checks=[*checks, model, _delivery_check(workspace), tried, _folders_check(home)],
        suggestions=suggestions,
    )


def _status(*, exists: bool, faults: int) -> str:
    if not exists:
        return "needs_setup"
    if faults:
        return "needs_repair"
    return "ready"


def _examine_books(exam: Examination, workspace: Workspace) -> None:
    home = workspace.home
    today = workspace.today()
    market = Market(home.price_store, today, {}, [])
    books = None
    with exam.checking("prices", home.manual_prices):
        market = open_market(workspace)
    has_prices = "prices" in exam.done and "settings" in exam.done
    exam.done.discard("prices")
    with exam.checking("portfolio_schema", home.portfolio):
        read_portfolio(home.portfolio)
    with exam.checking("accounts", home.accounts):
        declared_accounts(workspace)
    if {"portfolio_schema", "accounts"} <= exam.done:
        with exam.checking("books", home.portfolio):
            books = load_books(workspace, market)
            check_books(exam, books)
    with exam.checking("ledger", home.ledger):
        if books:
            check_rows(exam, books.ledger)
        else:
            check_rows(exam, read_ledger(home.ledger))
        for problem in merge_problems(workspace):
            exam.add("ledger", "fault", replace(problem, file=problem.file or str(home.ledger)))
    if books and has_prices:
        with exam.checking("journals", home.memory):
            exam.warn("journals", faults_in_plans(workspace, _portfolio(workspace, books, market)))
    if books:
        with exam.checking("fund_orders", home.portfolio):
            check_fund_orders(exam, books, today)
    if books and books.accounts:
        with exam.checking("accounts", home.accounts):
            check_accounts(exam, books, Document.load(home.accounts))
    if books and has_prices:
        with exam.checking("prices", home.price_store):
            portfolio = _portfolio(workspace, books, market)
            exam.warn("prices", misspelt_holdings(portfolio))
            check_prices(exam, portfolio)
            exam.done.add("gold_booking")


def _portfolio(workspace: Workspace, books: Books, market: Market) -> Portfolio:
    day = workspace.today()
    settings = workspace.settings
    return Portfolio(books, market, settings, books.activities, books.replay, day, day, day)


def _with_fixes(exam: Examination) -> list[Finding]:
    """List the findings, faults first, each saying whether `--fix` would mend it."""
    doubtful = any(map(_casts_doubt, exam.findings))
    readable = {"settings", "books"} <= exam.done
    findings = []
    for finding in exam.findings:
        if finding.code in _BOOKED_BY_SYNC:
            fixable = not doubtful
        else:
            fixable = finding.fixable and (readable or finding.code == "open_keys")
        findings.append(replace(finding, fixable=fixable))
    return sorted(findings, key=lambda each: each.severity != "fault")


def _casts_doubt(finding: Finding) -> bool:
    """Say whether hand edits should stay unbooked until the user has looked at this."""
    if finding.code in _DOUBTS:
        return True
    return finding.severity == "fault" and finding.code not in _FAULTS_BESIDE_THE_EDITS


def _check(name: str, findings: list[Finding], *, done: bool) -> Check:
    if own := [each for each in findings if each.check == name]:
        return _failed_check(name, own[0], len(own) - 1)
    if done:
        return Check(name, "ok", _CHECKS[name])
    return Check(name, "skipped", Message("it needs a file that is missing or cannot be read"))


def _failed_check(name: str, first: Finding, more: int) -> Check:
    detail = first.message
    if more:
        detail = Message("{finding} (and {more:,} more)", finding=first.message, more=more)
    if first.code == "v1_format":
        return Check(name, "needs_migration", detail, first.hint)
    return Check(name, first.severity, detail, first.hint)


def _model_check(env: Mapping[str, str]) -> Check:
    try:
        read_endpoint(env)
    except ModelError as error:
        hint = sentences(Message("Only a model's commentary needs it."), error.hint)
        return Check("llm_key", "optional_for_coordinator", error.message, hint)
    return Check("llm_key", "ok", Message("a model is set up"))


def _trial_check(trial: Examination) -> Check:
    if trial.findings:
        return _failed_check(MODEL_CHECK, trial.findings[0], len(trial.findings) - 1)
    if MODEL_CHECK in trial.done:
        return _MODEL_WORKS
    return _MODEL_UNTRIED


def _delivery_check(workspace: Workspace) -> Check:
    try:
        check_address(workspace)
    except InvestError as error:
        hint = sentences(Message("Only sending reports and alerts needs it."), error.hint)
        return Check("gmail_credentials", "optional_for_email", error.message, hint)
    except OSError as error:
        return Check("gmail_credentials", "skipped", from_os_error(error).message)
    return Check("gmail_credentials", "ok", Message("there is an address for reports and alerts"))


def _folders_check(home: Home) -> Check:
    for path in (home.memory, home.db):
        if os.path.lexists(path) and not os.access(path, os.W_OK):
            return Check("data_dirs", "read_only", Message("{path} cannot be written", path=path))
    return Check("data_dirs", "ok", Message("memory/ and db/ can be written, or will be made"))
