"""`remember` and `forget`, and the index of what is remembered."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from openinvest.calc.text.ranking import excerpt
from openinvest.memory.books.accounts_file import load_accounts
from openinvest.memory.pages.notes import (
    AGENT,
    CURRENT,
    NOTES,
    PINNED,
    USER,
    Day,
    Page,
    author_by_source,
    current_notes,
    hand_on,
    load_notes,
    load_pages,
    page_files,
    read_page,
    replacements,
    write_note,
)
from openinvest.memory.storage.files import locked, require_writable, sync_folder
from openinvest.model.accounts import label_key
from openinvest.model.classes import class_label, counts_in, usual_class
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError, Problem, did_you_mean
from openinvest.model.judgment_rules import parse_choice
from openinvest.model.messages import Command, Flag, Message, listed
from openinvest.services.books import reading
from openinvest.services.books.backups import back_up_if_asked
from openinvest.services.books.index import refresh_index as refresh_index
from openinvest.services.books.index import rewrite_index
from openinvest.services.books.symbols import symbols_in
from openinvest.services.books.workspace import Workspace
from openinvest.services.notebook.versions import (
    in_place_of,
    is_same,
    likeness,
    repeats,
    require_not_replaced,
)

MAX_NOTE_CHARS = 20_000
MAX_LABELS = 20
MAX_TAG_CHARS = 60
_MOST_NAMED = 3
_MOST_CLASSES = 12
_NAMED_CHARS = 300


@dataclass(frozen=True, slots=True)
class NamedNote:
    """Another note that a receipt names, with the start of its text."""

    id: str
    date: date
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class NoteReceipt:
    """A note that was kept or deleted. `path` is inside memory/.

    `status` is `duplicate` when the same note was there already. `replaced` are the notes that
    this one retired, and `restored` those that are current again now that it is deleted. `similar`
    are current notes that it closely resembles, and `hint` says how to replace one.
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
    accounts: Sequence[str] = ()
    classes: Sequence[str] = ()
    author: str = USER
    until: Day | None = None
    replaced: Sequence[NamedNote] = ()
    restored: Sequence[NamedNote] = ()
    similar: Sequence[NamedNote] = ()
    hint: str | None = None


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
    account: str | Sequence[str] | None = None,
    asset_class: str | Sequence[str] | None = None,
    replaces: str | Sequence[str] | None = None,
    until: date | str | None = None,
    pin: bool = False,
    author: str | None = None,
) -> NoteReceipt:
    """Keep `text` as a new file under notes/. Symbols and tags may be separated by commas.

    The notes that it `replaces` stay as they are, as history. It takes their subjects and their
    tags, unless it is given its own. `until` is the last day on which it holds.
    """
    workspace.require_home()
    home = workspace.home
    now = workspace.now()
    note = Page(
        id="",
        path="",
        title="",
        date=now.date(),
        symbols=tuple(dict.fromkeys(map(symbols_in(workspace).resolve_new, _split(symbol)))),
        tags=tuple(dict.fromkeys(filter(None, (tag.lstrip("#") for tag in _split(tags))))),
        text=text.replace("\r\n", "\n").replace("\r", "\n").strip(),
        accounts=tuple(dict.fromkeys(_account(workspace, each) for each in _each(account))),
        classes=tuple(dict.fromkeys(_each(asset_class))),
        author=parse_choice(
            author or author_by_source(source), (USER, AGENT), Message("an author")
        ),
        until=_last_day(until, now.date()),
    )
    _require_sound(note)
    with locked(home.index):
        notes, _ = load_notes(home)
        older = _to_replace(workspace, notes, _each(replaces))
        note = in_place_of(note, older)
        if pin and not note.pinned:
            note = replace(note, tags=(*note.tags, PINNED))
        current = [each for each in notes if each.state_on(note.date) == CURRENT]
        for twin in current:
            if is_same(twin, note) and all(old.replaced_by == twin.id for old in older):
                return _receipt("remember", twin, rewrite_index(workspace), "duplicate")
        require_not_replaced(older, notes)
        if older:
            # Said again in order to replace a note, it takes the place of its first saying too.
            older += [each for each in current if each not in older and repeats(note, each)]
            note = replace(note, replaces=tuple(old.reference for old in older))
        more = _frontmatter(note)
        name = write_note(home, note.text, now, note.symbols, note.tags, source, more, notes)
        problems = rewrite_index(workspace)
    note = replace(note, id=name, path=f"{NOTES}/{name}.md")
    problems += _unknown_classes(workspace, _each(asset_class))
    problems += back_up_if_asked(workspace, f"remember {name}")
    receipt = replace(_receipt("remember", note, problems), replaced=_named(older))
    return _with_similar(receipt, note, [each for each in current if each not in older])


def forget(workspace: Workspace, note_id: str) -> NoteReceipt:
    """Delete one note, given its id or path. The receipt holds its text.

    The id is looked up among the notes and is never made into a path. What the note replaced is
    current again, unless the note was itself replaced.
    """
    workspace.require_home()
    home = workspace.home
    with locked(home.index):
        name = _find(workspace, note_id.strip())
        path = page_files(home, NOTES)[name]
        note = read_page(home, NOTES, name, path, [])
        require_writable(path)
        pairs = list(replacements(load_pages(home, NOTES)[0]))
        for old, successor in pairs:
            if old.id == name and old.replaces:
                hand_on(home, old, successor)
        path.unlink()
        sync_folder(path.parent)
        problems = rewrite_index(workspace)
        retired = {old.id for old, successor in pairs if successor.id == name}
        current, _ = current_notes(home, workspace.today())
    inside = path.relative_to(home.memory).as_posix()
    note = note or Page(name, inside, "", workspace.today(), (), (), "")
    receipt = _receipt("forget", note, problems + back_up_if_asked(workspace, f"forget {name}"))
    return replace(receipt, restored=_named([each for each in current if each.id in retired]))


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


def _account(workspace: Workspace, typed: str) -> str:
    """Name an account as it is declared. A label that only the ledger has stays as typed."""
    if not workspace.home.accounts.exists():
        return typed
    accounts = load_accounts(workspace.home.accounts)
    if account := accounts.find(typed):
        return account.name
    rows = symbols_in(workspace).rows
    if not accounts or any(label_key(row.account) == label_key(typed) for row in rows):
        return typed
    return accounts.named(typed).name


def _unknown_classes(workspace: Workspace, typed: Sequence[str]) -> list[Problem]:
    """Name each class that the home does not know. The note is kept, so nothing is raised."""
    unusual = [name for name in dict.fromkeys(typed) if not usual_class(name)]
    if not unusual:
        return []
    from openinvest.services.books.classes.classifier import classifier_of

    try:
        known = classifier_of(workspace, reading.load(workspace, workspace.today())).names()
    except (InvestError, OSError) as error:
        message = Message("The note's class was not looked up: {reason}", reason=error)
        return [Problem("class_unchecked", message)]
    labels = [class_label(name) for name in known]
    choices = Message("The classes are {names}.", names=listed(labels, _MOST_CLASSES))
    problems = []
    for name in unusual:
        if not any(counts_in(each, name) for each in known):
            message = Message("The note is kept, but there is no class {name}", name=name)
            problems.append(Problem("unknown_class", message, did_you_mean(name, known) or choices))
    return problems


def _last_day(until: date | str | None, today: date) -> date | None:
    if not until:
        return None
    day = parse_day(until, Message("the last day"))
    if day < today:
        message = Message("the note would have lapsed already, after {day}", day=day)
        hint = Message("Give {flag} a day from {today} on.", flag=Flag("until"), today=today)
        raise InvestError(message, hint)
    return day


def _to_replace(workspace: Workspace, notes: Sequence[Page], given: Sequence[str]) -> list[Page]:
    by_id = {note.id: note for note in notes}
    names = dict.fromkeys(_find(workspace, each) for each in given)
    for name in names:
        if name not in by_id:
            message = Message("the note {id} cannot be read", id=name)
            hint = Message("{command} deletes it.", command=Command("forget", name))
            raise InvestError(message, hint)
    return [by_id[name] for name in names]


def _frontmatter(note: Page) -> dict[str, object]:
    return {
        "accounts": list(note.accounts),
        "classes": list(note.classes),
        "replaces": list(note.replaces),
        "until": note.until and note.until.isoformat(),
        "author": note.author,
    }


def _with_similar(receipt: NoteReceipt, note: Page, current: Sequence[Page]) -> NoteReceipt:
    """Name the current notes that a new one resembles, closest first."""
    similar = [each for each in current if likeness(note, each)]
    if not similar:
        return receipt
    similar.sort(key=lambda each: likeness(note, each), reverse=True)
    hint = Message(
        "If one of these no longer holds, remember the new note again with {flag} and its id.",
        flag=Flag("replaces"),
    )
    return replace(receipt, similar=_named(similar[:_MOST_NAMED]), hint=hint)


def _named(notes: Sequence[Page]) -> list[NamedNote]:
    return [NamedNote(note.id, note.date, excerpt("", note.text, _NAMED_CHARS)) for note in notes]


def _each(given: str | Sequence[str] | None) -> list[str]:
    """List one name or several. A comma may be part of a name."""
    if isinstance(given, str):
        given = [given]
    return [name.strip() for name in given or () if name.strip()]


def _split(given: str | Sequence[str] | None) -> list[str]:
    if not isinstance(given, str):
        given = ",".join(given or ())
    words = given.replace("，", ",").replace("、", ",").split(",")
    return [" ".join(word.split()) for word in words if word.strip()]


def _require_sound(note: Page) -> None:
    text = note.text
    tags = [*note.tags, *note.accounts, *note.classes]
    if not text:
        raise InvestError(
            Message("the note is empty"), Message("Give the text to remember, in quotes.")
        )
    if len(text) > MAX_NOTE_CHARS:
        message = Message("the note is over {most:,} characters", most=MAX_NOTE_CHARS)
        raise InvestError(message, Message("Shorten it, or save it as a file under memory/notes/."))
    if max(len(note.symbols), len(tags)) > MAX_LABELS or any(len(t) > MAX_TAG_CHARS for t in tags):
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
        accounts=note.accounts,
        classes=note.classes,
        author=note.author,
        until=note.until,
    )
