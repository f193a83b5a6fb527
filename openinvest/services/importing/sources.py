"""Reading the files to import, with the user's own profiles."""

from collections.abc import Sequence
from datetime import date
from hashlib import sha256
from pathlib import Path
from zoneinfo import ZoneInfo

from openinvest.formats.brokers.rules import RULES
from openinvest.formats.parsing.profile import Profile, built_in, inherit
from openinvest.formats.parsing.statement import Hints, Statement
from openinvest.formats.reading import MAX_BYTES, read_statement
from openinvest.memory.documents.document import Document
from openinvest.memory.storage.files import read_bytes
from openinvest.model.errors import FileError, InvestError
from openinvest.model.money import parse_currency
from openinvest.services.books.workspace import Workspace
from openinvest.services.importing.results import ImportOptions, Upload

PROFILES = "import_profiles"
"""The folder under memory/ that holds the user's profiles."""


def read_statements(
    workspace: Workspace, files: Sequence[str | Path | Upload], options: ImportOptions
) -> list[Statement]:
    """The files' statements, the one that starts earliest first, and lists of positions last."""
    if not files:
        raise InvestError("no file is given", "Name one: `openinvest import trades.csv`.")
    zone = workspace.settings.timezone
    hints = Hints(
        options.format.strip().lower(),
        options.date_order.strip().lower(),
        {".": "point", ",": "comma"}.get(options.decimal, options.decimal.strip().lower()),
        parse_currency(options.currency) if options.currency else "",
        ZoneInfo(zone) if zone else None,
    )
    folder = workspace.home.memory / PROFILES
    profiles = [_profile(path) for path in sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")])]
    statements = []
    for each in map(_upload, files):
        statements.append(read_statement(each.content, each.name, hints, profiles))
        statements[-1].digest = sha256(each.content).hexdigest()
    return sorted(statements, key=_start)


def _upload(file: str | Path | Upload) -> Upload:
    if not isinstance(file, Upload):
        return Upload(str(file), read_bytes(Path(file).expanduser(), MAX_BYTES))
    if len(file.content) > MAX_BYTES:
        reason = f"is over the limit of {MAX_BYTES // 2**20} MiB"
        raise FileError(file.name, None, reason, "Export a year at a time.")
    return file


def _start(statement: Statement) -> date:
    days = (e.day for e in statement.entries if e.day and e.kind not in ("position", "ignored"))
    return min(days, default=date.max)


def _profile(path: Path) -> Profile:
    document = Document.load(path)
    data = {key: value for key, value in document.data.items() if value is not None}
    profile = document.validate(Profile, data=data)
    if profile.extends:
        parent = next((each for each in built_in() if each.name == profile.extends), None)
        if parent is None:
            hint = "Extend `generic`, or a format from docs/import.md."
            raise document.error(["extends"], f"{profile.extends} is not a profile", hint)
        profile = document.validate(
            Profile, data={"recognise": parent.recognise} | inherit(data, parent)
        )
    if profile.rules not in RULES:
        raise document.error(["rules"], f"{profile.rules} are not known rules", "Remove the line.")
    if not profile.recognise or not all(profile.recognise):
        hint = "Add `recognise: [[Heading, Another heading]]`."
        raise document.error(["recognise"], "no headings are given to recognise files by", hint)
    return profile
