"""`remember` and `forget`, and the index of what is remembered."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from openinvest.memory.pages.notes import NOTES, Page, load_pages, page_files, read_page, write_note
from openinvest.memory.storage.files import locked, require_writable, sync_folder
from openinvest.model.errors import InvestError, Problem, did_you_mean
from openinvest.services.books.backups import back_up_if_asked
from openinvest.services.books.holdings import holding_symbol
from openinvest.services.books.index import refresh_index as refresh_index
from openinvest.services.books.index import rewrite_index
from openinvest.services.books.workspace import Workspace

MAX_NOTE_CHARS = 20_000
MAX_LABELS = 20
MAX_TAG_CHARS = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class NoteReceipt:
    """`status` is `duplicate` when the same note was there already. `path` is inside memory/."""

    status: str = "ok"
    action: str
    id: str
    path: str
    date: date | None
    symbols: Sequence[str]
    tags: Sequence[str]
    text: str
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class Reindexed:
    """`problems` name the notes that could not be read, and so are not listed."""

    status: str = "ok"
    path: str
    notes: int
    problems: list[Problem]


def remember(
    workspace: Workspace,
    text: str,
    *,
    symbol: str | Sequence[str] | None = None,
    tags: str | Sequence[str] | None = None,
    source: str = "cli",
) -> NoteReceipt:
    """Keep `text` as a new file under notes/. Symbols and tags may be separated by commas."""
    workspace.require_home()
    home = workspace.home
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    symbols = tuple(dict.fromkeys(map(holding_symbol, _split(symbol))))
    labels = tuple(dict.fromkeys(filter(None, (tag.lstrip("#") for tag in _split(tags)))))
    _require_sound(text, symbols, labels)
    with locked(home.index):
        for note in load_pages(home, NOTES)[0]:
            if (note.text, note.symbols, note.tags) == (text, symbols, labels):
                return _receipt("remember", note, rewrite_index(workspace), "duplicate")
        now = workspace.now()
        name = write_note(home, text, now, symbols, labels, source)
        problems = rewrite_index(workspace)
    note = Page(name, f"{NOTES}/{name}.md", "", now.date(), symbols, labels, text)
    return _receipt("remember", note, problems + back_up_if_asked(workspace, f"remember {name}"))


def forget(workspace: Workspace, note_id: str) -> NoteReceipt:
    """Delete one note, given its id or path. The receipt holds its text.

    The id is looked up among the notes and is never made into a path.
    """
    workspace.require_home()
    home = workspace.home
    with locked(home.index):
        name = _find(workspace, note_id.strip())
        path = page_files(home, NOTES)[name]
        note = read_page(home, NOTES, name, path, [])
        require_writable(path)
        path.unlink()
        sync_folder(path.parent)
        problems = rewrite_index(workspace)
    inside = path.relative_to(home.memory).as_posix()
    note = note or Page(name, inside, "", workspace.today(), (), (), "")
    return _receipt("forget", note, problems + back_up_if_asked(workspace, f"forget {name}"))


def reindex(workspace: Workspace) -> Reindexed:
    """As `refresh_index`, asked for by the user: an index that cannot be written is an error."""
    workspace.require_home()
    for problem in refresh_index(workspace):
        raise InvestError(problem.message, problem.hint)
    notes, problems = load_pages(workspace.home, NOTES)
    return Reindexed(path=str(workspace.home.index), notes=len(notes), problems=problems)


def _find(workspace: Workspace, given: str) -> str:
    home = workspace.home
    files = page_files(home, NOTES)
    if given in files:
        return given
    for name, path in files.items():
        bases = (home.memory / NOTES, home.memory, home.root)
        if given in (str(path), *(path.relative_to(base).as_posix() for base in bases)):
            return name
    hint = did_you_mean(given[:200], files) or "`openinvest recall WORDS` shows each note's id."
    raise InvestError(f"there is no note {given[:80]!r}", hint)


def _split(given: str | Sequence[str] | None) -> list[str]:
    joined = given if isinstance(given, str) else ",".join(given or ())
    words = joined.replace("，", ",").replace("、", ",").split(",")
    return [" ".join(word.split()) for word in words if word.strip()]


def _require_sound(text: str, symbols: Sequence[str], tags: Sequence[str]) -> None:
    if not text:
        raise InvestError("the note is empty", "Give the text to remember, in quotes.")
    if len(text) > MAX_NOTE_CHARS:
        hint = "Shorten it, or save it as a file under memory/notes/."
        raise InvestError(f"the note is over {MAX_NOTE_CHARS:,} characters", hint)
    if max(len(symbols), len(tags)) > MAX_LABELS or any(len(t) > MAX_TAG_CHARS for t in tags):
        hint = f"Give at most {MAX_LABELS} of each, and tags of up to {MAX_TAG_CHARS} characters."
        raise InvestError("there are too many symbols or tags, or a tag is too long", hint)
    try:
        "".join([text, *tags]).encode()
    except UnicodeEncodeError:
        raise InvestError("the note is not valid text", "Type it as UTF-8.") from None


def _receipt(action: str, note: Page, problems: list[Problem], status: str = "ok") -> NoteReceipt:
    return NoteReceipt(
        status=status,
        action=action,
        id=note.id,
        path=note.path,
        date=note.date,
        symbols=note.symbols,
        tags=note.tags,
        text=note.text,
        problems=problems,
    )
