"""Reading the files to import, with the user's own profiles."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from hashlib import sha256
from pathlib import Path
from zoneinfo import ZoneInfo

from openinvest.formats.brokers.rules import RULES
from openinvest.formats.parsing.profile import Profile, built_in, inherit
from openinvest.formats.parsing.statement import Hints, Kind, Statement
from openinvest.formats.reading import MAX_BYTES, read_statement
from openinvest.memory.books.accounts_file import accounts_in
from openinvest.memory.documents.document import Document
from openinvest.memory.storage.files import read_bytes
from openinvest.model.accounts import NO_ACCOUNTS, Accounts
from openinvest.model.errors import FileError, InvestError
from openinvest.model.messages import Command, Message
from openinvest.model.money import parse_currency
from openinvest.services.books.workspace import Workspace
from openinvest.services.importing.layouts.completing import complete
from openinvest.services.importing.results import ImportOptions, Upload

PROFILES = "import_profiles"
"""The folder under memory/ that holds the user's profiles."""
_DECIMAL_MARKS = {".": "point", ",": "comma"}


def read_statements(
    workspace: Workspace, files: Sequence[str | Path | Upload], options: ImportOptions
) -> list[Statement]:
    """Read the files: the one that starts earliest first, and lists of positions last."""
    if not files:
        hint = Message("Name one: {command}.", command=Command("import", "trades.csv"))
        raise InvestError(Message("no file is given"), hint)
    hints = _hints(workspace, options)
    profiles = list(user_profiles(workspace).values())
    statements = []
    for each in map(upload_of, files):
        statement = read_statement(each.content, each.name, hints, profiles)
        statement.digest = sha256(each.content).hexdigest()
        statement.accounts = _declared_in(statement)
        complete(workspace, statement)
        statements.append(statement)
    if len(statements) > 1:
        statements.sort(key=_start)
    return statements


def user_profiles(workspace: Workspace) -> dict[Path, Profile]:
    """Load the user's own profiles, in the order in which they are tried."""
    folder = workspace.home.memory / PROFILES
    paths = sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")])
    return {path: _profile(path) for path in paths}


def _declared_in(statement: Statement) -> Accounts:
    """Check the accounts that our own export declares, as if they stood in accounts.md."""
    declared = []
    accounts = NO_ACCOUNTS
    for entry in statement.entries:
        if entry.declares is None:
            continue
        declared.append(entry.declares)
        try:
            accounts = accounts_in(Document.new(Path("accounts.md"), {"accounts": declared}))
        except FileError as error:
            raise FileError(statement.file, entry.line, error.reason, error.hint) from None
    return accounts


def _hints(workspace: Workspace, options: ImportOptions) -> Hints:
    hints = Hints(
        format=options.format.strip().lower(),
        date_order=options.date_order.strip().lower(),
        decimal=_DECIMAL_MARKS.get(options.decimal, options.decimal.strip().lower()),
        encoding=options.encoding,
    )
    if options.currency:
        hints = replace(hints, currency=parse_currency(options.currency))
    if zone := workspace.settings.timezone:
        hints = replace(hints, zone=ZoneInfo(zone))
    return hints


def upload_of(file: str | Path | Upload) -> Upload:
    """Read a file's bytes, unless there are too many."""
    if not isinstance(file, Upload):
        return Upload(str(file), read_bytes(Path(file).expanduser(), MAX_BYTES))
    if len(file.content) > MAX_BYTES:
        reason = Message("is over the limit of {size} MiB", size=MAX_BYTES // 2**20)
        raise FileError(file.name, None, reason, Message("Export a year at a time."))
    return file


def _start(statement: Statement) -> date:
    days = (
        e.day for e in statement.entries if e.day and e.kind not in (Kind.POSITION, Kind.IGNORED)
    )
    return min(days, default=date.max)


def _profile(path: Path) -> Profile:
    document = Document.load(path)
    data = {key: value for key, value in document.data.items() if value is not None}
    profile = document.validate(Profile, data=data)
    if profile.extends:
        parent = next((each for each in built_in() if each.name == profile.extends), None)
        if parent is None:
            reason = Message("{name} is not a profile", name=profile.extends)
            hint = Message("Extend `generic`, or a format from docs/import.md.")
            raise document.error(["extends"], reason, hint)
        profile = document.validate(
            Profile, data={"recognise": parent.recognise} | inherit(data, parent)
        )
    if profile.rules not in RULES:
        reason = Message("{name} are not known rules", name=profile.rules)
        raise document.error(["rules"], reason, Message("Remove the line."))
    if not profile.recognise or not all(profile.recognise):
        reason = Message("no headings are given to recognise files by")
        hint = Message("Add `recognise: [[Heading, Another heading]]`.")
        raise document.error(["recognise"], reason, hint)
    return profile
