"""`remember` and `forget`, and the index of what is remembered."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from openinvest.memory.pages.notes import NOTES, Page, load_pages, page_files, read_page, write_note
from openinvest.memory.storage.files import locked, require_writable, sync_folder
from openinvest.model.errors import InvestError, Problem, did_you_mean
from openinvest.model.listings import may_mean
from openinvest.model.messages import Command, Message
from openinvest.services.books.backups import back_up_if_asked
from openinvest.services.books.index import refresh_index as refresh_index
from openinvest.services.books.index import rewrite_index
from openinvest.services.books.symbols import symbols_in
from openinvest.services.books.workspace import Workspace

MAX_NOTE_CHARS = 20_000
MAX_LABELS = 20
MAX_TAG_CHARS = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class NoteReceipt:
    """A note that was kept or deleted. `path` is inside memory/.

    `status` is `duplicate` when the same note was there already.
    """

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
    """The rewritten index. `problems` name the notes that it leaves out as unreadable."""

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
    symbols = tuple(dict.fromkeys(map(symbols_in(workspace).resolve_new, _split(symbol))))
    labels = tuple(dict.fromkeys(filter(None, (tag.lstrip("#") for tag in _split(tags)))))
    _require_sound(text, symbols, labels)
    with locked(home.index):
        for note in load_pages(home, NOTES)[0]:
            if note.text == text and note.tags == labels and _is_about(note, symbols):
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
    """Rewrite the index at the user's request. Here, one that cannot be written is an error."""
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
    near = did_you_mean(given[:200], files)
    hint = near or Message("{command} shows each note's id.", command=Command("recall", "WORDS"))
    raise InvestError(Message("there is no note {given!r}", given=given[:80]), hint)


def _is_about(note: Page, symbols: Sequence[str]) -> bool:
    """Tell whether a note names just these symbols, however it spells them."""
    return len(note.symbols) == len(symbols) and all(map(may_mean, note.symbols, symbols))


def _split(given: str | Sequence[str] | None) -> list[str]:
    if not isinstance(given, str):
        given = ",".join(given or ())
    words = given.replace("，", ",").replace("、", ",").split(",")
    return [" ".join(word.split()) for word in words if word.strip()]


def _require_sound(text: str, symbols: Sequence[str], tags: Sequence[str]) -> None:
    if not text:
        raise InvestError(
            Message("the note is empty"), Message("Give the text to remember, in quotes.")
        )
    if len(text) > MAX_NOTE_CHARS:
        message = Message("the note is over {most:,} characters", most=MAX_NOTE_CHARS)
        raise InvestError(message, Message("Shorten it, or save it as a file under memory/notes/."))
    if max(len(symbols), len(tags)) > MAX_LABELS or any(len(t) > MAX_TAG_CHARS for t in tags):
        hint = Message(
            "Give at most {most} of each, and tags of up to {length} characters.",
            most=MAX_LABELS,
            length=MAX_TAG_CHARS,
        )
        raise InvestError(Message("there are too many symbols or tags, or a tag is too long"), hint)
    try:
        "".join([text, *tags]).encode()
    except UnicodeEncodeError:
        message = Message("the note is not valid text")
        raise InvestError(message, Message("Type it as UTF-8.")) from None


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
