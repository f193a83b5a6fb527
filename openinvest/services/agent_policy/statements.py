"""An agent's imports: only files that could be a broker's, and no units past the gate."""

from dataclasses import replace
from os.path import realpath
from pathlib import Path

from openinvest.model.errors import InvestError
from openinvest.model.messages import Message, listed
from openinvest.model.money import ZERO
from openinvest.services.agent_policy import guards
from openinvest.services.agent_policy.access import Attempt, Call
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.importing import ImportOptions, ImportResult

_ENDINGS = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".xml", ".ofx", ".qfx", ".json")
_LONGEST_SHOWN = 200


def import_statements(attempt: Attempt) -> ImportResult:
    """Preview or book brokers' files. What would be booked is looked at first.

    Files that open empty books say what the user owns already, so no limit refuses them.
    """
    call = attempt.call
    files = [_statement(call, str(name)) for name in attempt.arguments["files"]]
    options = replace(attempt.arguments["options"] or ImportOptions(), search=False, declare=False)
    looking = replace(call, workspace=call.workspace.loading_once())
    guards.require_unblocked(looking, options.aliases)
    if options.commit:
        preview = attempt.run(files=files, options=replace(options, commit=False), progress=None)
        if preview.declared:
            reason = Message("an agent cannot import a file that declares accounts")
            raise InvestError(reason, Message("Ask the user to import it."))
        growth = _units_added(preview)
        grown = [symbol for symbol, units in growth.items() if units > 0]
        guards.require_unblocked(looking, grown)
    write = attempt.arguments["write"]
    if options.commit and not PortfolioManager(looking.workspace).read().history.entries:
        write = replace(write, may_break_limits=True)
    result: ImportResult = attempt.run(files=files, options=options, write=write)
    return result


def read_statement(attempt: Attempt) -> object:
    """Run what only reads one broker's file."""
    return attempt.run(file=_statement(attempt.call, str(attempt.arguments["file"])))


def _units_added(preview: ImportResult) -> guards.Growth:
    stated = preview.effect.units
    implied = preview.implied.units
    return {
        symbol: stated.get(symbol, ZERO) + implied.get(symbol, ZERO) for symbol in stated | implied
    }


def _statement(call: Call, name: str) -> Path:
    """Find the file, if it could be a broker's export. A link is judged by where it leads."""
    shown = name[:_LONGEST_SHOWN]
    given = Path(name)
    if name.startswith(("~/", "~\\")):
        given = Path(name.replace("~", str(Path.home()), 1))
    if not given.is_absolute() or not name.isprintable():
        reason = Message("{path!r} is not an absolute path", path=shown)
        raise InvestError(reason, Message("Give the whole path."))
    path = Path(realpath(given))
    if not _could_be_an_export(call, path):
        hint = Message(
            "The file must end in {endings}, and lie outside hidden folders and the home's "
            "memory/ and db/.",
            endings=listed(_ENDINGS),
        )
        raise InvestError(Message("an agent cannot import {path}", path=shown), hint)
    if not path.is_file():
        reason = Message("{path} is not a file", path=shown)
        raise InvestError(reason, Message("Ask the user where the export is."))
    return path


def _could_be_an_export(call: Call, path: Path) -> bool:
    home = call.workspace.home
    if path.suffix.lower() not in _ENDINGS:
        return False
    if any(path.is_relative_to(own.resolve()) for own in (home.memory, home.db)):
        return False
    root = home.root.resolve()
    if path.is_relative_to(root):
        path = path.relative_to(root)  # the home itself may lie in a hidden folder
    return not any(part.startswith(".") for part in path.parts)
