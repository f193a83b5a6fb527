"""`doctor`'s checks of the home's other files."""

import os
import stat
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date

from openinvest.languages import wording_for
from openinvest.memory.books.strays import stray_copies
from openinvest.memory.calls.planned import plan_journal, stray_journals
from openinvest.memory.logs.audit import audit_files, read_checks
from openinvest.memory.preferences.classes_file import classes_path, load_classes
from openinvest.memory.preferences.goal import load_goal
from openinvest.memory.preferences.language import LANGUAGE_VARIABLE
from openinvest.memory.preferences.macro_file import load_macro
from openinvest.memory.preferences.policies import load_policies
from openinvest.memory.preferences.rules_doubts import doubtful_amounts
from openinvest.memory.preferences.rules_file import open_rules, read_rules
from openinvest.memory.preferences.settings_file import load_user
from openinvest.memory.preferences.strategy_file import load_strategy_document, read_targets
from openinvest.memory.storage.files import misnamed, read_bytes, shown_name
from openinvest.memory.storage.git import Repository
from openinvest.memory.storage.home import Home
from openinvest.memory.storage.journal import Journal, json_object
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.messages import Command, Message, sentences, worded
from openinvest.services.books.backups import damaged
from openinvest.services.pricing.macro import load_documents
from openinvest.services.syncing.conflicts import kept_versions
from openinvest.services.upkeep.doctor_findings import Examination

_CONFLICT_COPIES = ("*conflicted copy*", "*.sync-conflict-*")
_COPY_MARKS = (" [0-9]", " ([0-9])", "-[A-Z][A-Z]*")
"""What iCloud, Drive and OneDrive add to the name of a file's second version."""


def check_files(exam: Examination, home: Home, env: Mapping[str, str]) -> None:
    """Check the rules, the strategy, the journals, the keys and the backups."""
    with exam.checking("rules", home.rules):
        rules = open_rules(home.rules)
        read_rules(rules)
        exam.warn("rules", doubtful_amounts(rules))
    with exam.checking("rules", home.memory):
        exam.warn("rules", _unread_by_reviews(home))
    with exam.checking("strategy", home.strategy):
        read_targets(load_strategy_document(home.strategy))
        load_goal(home.strategy)
    with exam.checking("strategy", classes_path(home)):
        load_classes(classes_path(home))
    with exam.checking("journals", home.memory):
        exam.warn("journals", read_checks(home)[1])
    with exam.checking("journals", home.memory):
        elsewhere = [home.ledger, *audit_files(home), *stray_copies(home.memory)]
        elsewhere += [plan_journal(home).path, *stray_journals(home)]
        for path in sorted([*home.memory.glob("*.jsonl"), *home.memory.glob(".*/*.jsonl")]):
            if path in elsewhere or any(map(path.match, _CONFLICT_COPIES)):
                continue
            if shown_name(path.name) == path.name:
                with exam.checking("journals", path):
                    exam.warn("journals", Journal(path).read(_require_object)[1])
    with exam.checking("memory_initialized", home.memory):
        exam.warn("memory_initialized", _strays(home))
        exam.warn("settings", _automatic_trades(home, env))
    with exam.checking(".env_file", home.root / ".env"):
        _check_keys(exam, home)
    with exam.checking("backups", home.memory):
        _check_backups(exam, home)
        exam.warn("backups", kept_versions(home))


def _unread_by_reviews(home: Home) -> Iterator[Problem]:
    """Name each policy, macro document or list of series that a review would have to leave out."""
    yield from load_policies(home, date.max)[1]
    yield from load_documents(home)[1]
    try:
        load_macro(home)
    except FileError as error:
        yield Problem("bad_macro_file", error.message, error.hint, error.file, error.line)


def _require_object(line: bytes) -> None:
    """Check a journal's line and keep nothing of it, since a journal may be very large."""
    json_object(line)


def _strays(home: Home) -> Iterator[Problem]:
    if not home.user.exists():
        message = Message("It is missing, so totals are in CNY and every setting has its default")
        hint = Message(
            "Restore it, or run {command}, which adds what is missing.",
            command=Command("init", base_currency="CCY"),
        )
        yield Problem("missing_file", message, hint, str(home.user))
    for path in sorted(home.memory.rglob("*")):
        if shown_name(path.name) != path.name:
            yield misnamed(path)
    copies = {path for name in _CONFLICT_COPIES for path in home.memory.glob(name)}
    for live in (home.user, home.strategy, home.rules, home.accounts, home.manual_prices):
        for mark in _COPY_MARKS:
            copies.update(home.memory.glob(f"{live.stem}{mark}{live.suffix}"))
    for path in sorted(copies.difference(stray_copies(home.memory), stray_journals(home))):
        message = Message("It is a copy left by a file-syncing program, and is not read")
        hint = Message("Record whatever it has that the original lacks, then delete it.")
        yield Problem("conflict_copy", message, hint, str(path))


def _automatic_trades(home: Home, env: Mapping[str, str]) -> Iterator[Problem]:
    """Warn whoever relied on openinvest 0.67 booking trades by itself that this one does not."""
    path = home.memory / ".state" / "config_overrides.json"
    try:
        saved = json_object(read_bytes(path))
    except (InvestError, ValueError):
        saved = {}  # nothing else reads this file
    for section, key in (("dca", "auto_dca_enabled"), ("autopilot", "enabled")):
        variable = f"INVEST_{section}_{key}".upper()
        stated = saved.get(section)
        in_file = isinstance(stated, dict) and key in stated
        if in_file:
            value = saved[section][key]
            setting = key
            file = path
        else:
            value = env.get(variable, "")
            setting = variable
            file = home.root / ".env"
        if str(value).strip().lower() in ("true", "1", "yes", "on"):
            message = Message(
                "{section}.{key} is on, but no trade is booked automatically any more",
                section=section,
                key=key,
            )
            hint = Message("Record those trades yourself, and turn {setting} off.", setting=setting)
            yield Problem("no_automatic_trades", message, hint, str(file))


def language_suggestion(home: Home, env: Mapping[str, str]) -> list[Problem]:
    """Offer Chinese, in both languages, to a home from openinvest 0.67, which spoke it.

    Such a home's user.md names no base currency. Choosing any language ends the offer.
    """
    if env.get(LANGUAGE_VARIABLE) or not home.user.exists():
        return []
    if {"language", "base_currency"} & load_user(home.user).data.keys():
        return []
    command = Command("config", "language", "zh")
    offer = Message("{command} shows everything in Chinese.", command=command)
    message = Message("This home is from openinvest 0.67, and has chosen no language")
    return [
        Problem("language_not_set", message, sentences(offer, worded(offer, wording_for("zh"))))
    ]


def _check_keys(exam: Examination, home: Home) -> None:
    path = home.root / ".env"
    if os.name == "posix" and path.is_file() and path.stat().st_mode & stat.S_IROTH:
        message = Message("It is readable by everyone on this computer")
        hint = Message("{command} makes it private.", command=Command("doctor", fix=True))
        exam.add(
            ".env_file", "warning", Problem("open_keys", message, hint, str(path)), fixable=True
        )
    if (misplaced := home.memory / ".env").exists():
        message = Message("It is inside memory/, where it is not read")
        hint = Message("Move it to {path}.", path=path)
        exam.warn(".env_file", [Problem("misplaced_keys", message, hint, str(misplaced))])


def _check_backups(exam: Examination, home: Home) -> None:
    repository = Repository(home.memory)
    if not repository.exists:
        return
    try:
        repository.require_settled()
        if not repository.is_whole():
            exam.add("backups", "fault", _damage(repository))
    except InvestError as error:
        folder = str(home.memory / ".git")
        exam.warn("backups", [Problem("backup_broken", error.message, error.hint, folder)])


def _damage(repository: Repository) -> Problem:
    if repository.is_whole(latest_only=True):
        return damaged(repository, Message("An earlier backup is damaged and cannot be restored"))
    problem = damaged(repository, Message("The last backup is damaged and cannot be restored"))
    hint = Message(
        "Run {command}, which mends it from your files if it can.", command=Command("backup")
    )
    return replace(problem, hint=hint)
