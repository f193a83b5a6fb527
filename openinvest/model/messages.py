"""Sentences for people, kept as values until a door words them.

Each kind of `Text` is a `str` holding its English, as the command line spells it. It also keeps
what it was made from, so that `worded` can put it another way: in another language, or with an
agent's tools in place of commands. Joining or slicing one gives a bare `str`, which cannot be
reworded, so a sentence is always written whole.
"""

import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from itertools import pairwise, zip_longest
from typing import Any, Self

PROGRAM = "openinvest"
_WIDE_STOPS = ("。", "？", "！", "：", "；", "）")


class Wording:
    """How a door words things. This one speaks English, and of commands as a shell takes them."""

    language = "en"
    full_totals = False
    """Whether the reader has asked for totals with all their digits."""

    def whole(self, text: "Text") -> str:
        """Word a text that stands by itself, not inside another."""
        return text.worded(self)

    def gettext(self, template: str) -> str:
        """Translate a template."""
        return template

    def ngettext(self, one: str, many: str, count: int) -> str:
        """Choose and translate the template that fits a count."""
        if count == 1:
            return one
        return many

    def pgettext(self, context: str, template: str) -> str:
        """Translate a template whose meaning depends on its context."""
        return template

    def command(self, command: "Command") -> str:
        """Spell a command that a sentence names."""
        return f"`{command}`"

    def flag(self, flag: "Flag") -> str:
        """Spell an argument that a sentence names."""
        return str(flag)

    def symbol(self, symbol: str) -> str:
        """Spell the symbol that a sentence is about: its argument `symbol`."""
        return symbol


class Rewording(Wording):
    """A wording that does as another does, but for what its subclass changes."""

    def __init__(self, plain: Wording) -> None:
        self.language = plain.language
        self.full_totals = plain.full_totals
        self._plain = plain

    def gettext(self, template: str) -> str:
        return self._plain.gettext(template)

    def ngettext(self, one: str, many: str, count: int) -> str:
        return self._plain.ngettext(one, many, count)

    def pgettext(self, context: str, template: str) -> str:
        return self._plain.pgettext(context, template)

    def command(self, command: "Command") -> str:
        return self._plain.command(command)

    def flag(self, flag: "Flag") -> str:
        return self._plain.flag(flag)

    def symbol(self, symbol: str) -> str:
        return self._plain.symbol(symbol)


ENGLISH = Wording()
_SPOKEN: ContextVar[Callable[[], Wording]] = ContextVar("spoken", default=lambda: ENGLISH)


def spoken() -> Wording:
    """Give the wording of the request that is being answered. Outside one it is English."""
    return _SPOKEN.get()()


@contextmanager
def speaking(wording: Wording | Callable[[], Wording]) -> Iterator[None]:
    """Answer in a wording inside this. Given a function, it asks that only when words are due."""
    token = _SPOKEN.set(wording if callable(wording) else lambda: wording)
    try:
        yield
    finally:
        _SPOKEN.reset(token)


class Text(str):
    """Words that remember what they were made from."""

    def worded(self, wording: Wording) -> str:
        """Put this as `wording` would."""
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        return str.__new__, (type(self), str(self)), vars(self)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes, and an argument such as an error cannot be copied


class Message(Text):
    """One whole sentence, heading or label: `Message("{symbol} is not held", symbol=symbol)`.

    The template is a literal in `str.format`'s syntax, and is also the sentence's gettext id.
    """

    template: str
    arguments: Mapping[str, object]

    def __new__(cls, template: str, /, **arguments: object) -> Self:
        message = super().__new__(cls, _filled(template, arguments, ENGLISH))
        message.template = template
        message.arguments = arguments
        return message

    def worded(self, wording: Wording) -> str:
        return _filled(wording.gettext(self.template), self.arguments, wording)


class Term(Message):
    """A message whose English has other meanings, so it says which: `Term("a call", "open")`."""

    context: str

    def __new__(cls, context: str, template: str, /, **arguments: object) -> Self:
        term = super().__new__(cls, template, **arguments)
        term.context = context
        return term

    def worded(self, wording: Wording) -> str:
        return _filled(wording.pgettext(self.context, self.template), self.arguments, wording)


class Counted(Text):
    """A message that depends on a number: `Counted("{count} row", "{count} rows", len(rows))`."""

    templates: tuple[str, str]
    number: int
    arguments: Mapping[str, object]

    def __new__(cls, one: str, many: str, count: int, /, **arguments: object) -> Self:
        arguments = {"count": count, **arguments}
        template = ENGLISH.ngettext(one, many, count)
        message = super().__new__(cls, _filled(template, arguments, ENGLISH))
        message.templates = (one, many)
        message.number = count
        message.arguments = arguments
        return message

    def worded(self, wording: Wording) -> str:
        return _filled(wording.ngettext(*self.templates, self.number), self.arguments, wording)


class Joined(Text):
    """Whole texts in a row, with the empty ones left out. See `listed` and `sentences`."""

    separator: str
    parts: tuple[object, ...]

    def __new__(cls, separator: str, parts: Iterable[object]) -> Self:
        kept = tuple(part for part in parts if part not in ("", None))
        joined = super().__new__(cls, _joined(separator, kept, ENGLISH))
        joined.separator = separator
        joined.parts = kept
        return joined

    def worded(self, wording: Wording) -> str:
        return _joined(self.separator, self.parts, wording)


class Capitalised(Text):
    """A label that opens a sentence, so with a capital in whatever language it is worded."""

    label: str

    def __new__(cls, label: str) -> Self:
        capitalised = super().__new__(cls, _with_capital(label))
        capitalised.label = label
        return capitalised

    def worded(self, wording: Wording) -> str:
        if isinstance(self.label, Text):
            return _with_capital(self.label.worded(wording))
        return str(self)


class Unstopped(Text):
    """A sentence without its full stop, to be quoted inside another."""

    sentence: str

    def __new__(cls, sentence: str) -> Self:
        unstopped = super().__new__(cls, sentence.rstrip("."))
        unstopped.sentence = sentence
        return unstopped

    def worded(self, wording: Wording) -> str:
        return str(_spelt(self.sentence, wording)).rstrip(".。")


class Otherwise(Text):
    """English that no catalogue holds, such as a library's, and what to say in its place."""

    instead: Text

    def __new__(cls, english: str, instead: Text) -> Self:
        words = super().__new__(cls, english)
        words.instead = instead
        return words

    def worded(self, wording: Wording) -> str:
        if wording.language == ENGLISH.language:
            return str(self)
        return self.instead.worded(wording)


class Command(Text):
    """A command to run: `Command("prices set", symbol, "PRICE", currency="USD")`.

    Keywords are its long flags, with `from_` for `--from`. True gives the bare flag, None and
    False leave it out, and a list repeats it. In a message it is spelt as the door spells it.
    Alone, as a result's field, it is always the shell's line.
    """

    name: str
    values: tuple[str, ...]
    flags: tuple["Flag", ...]

    def __new__(cls, name: str, /, *values: object, **flags: object) -> Self:
        typed_values = tuple(_as_typed(value) for value in values)
        given = tuple(_flags_given(flags))
        words = [PROGRAM, name, *map(shlex.quote, typed_values), *given]
        command = super().__new__(cls, " ".join(filter(None, words)))
        command.name = name
        command.values = typed_values
        command.flags = given
        return command

    def worded(self, wording: Wording) -> str:
        return str(self)


class Flag(Text):
    """An argument of a command, by its long flag: `Flag("trade_date")`, `Flag("fee", 5)`."""

    name: str
    value: str | None

    def __new__(cls, name: str, value: object = None) -> Self:
        spelt = "--" + name.removesuffix("_").replace("_", "-")
        if value is None:
            flag = super().__new__(cls, spelt)
            flag.value = None
        else:
            flag = super().__new__(cls, f"{spelt} {shlex.quote(_as_typed(value))}")
            flag.value = _as_typed(value)
        flag.name = spelt
        return flag

    def worded(self, wording: Wording) -> str:
        return wording.flag(self)


def worded(text: str, wording: Wording | None = None) -> str:
    """Word any text as a bare `str`, by default as `spoken`. A user's own comes back as it is."""
    if isinstance(text, Text):
        return (wording or spoken()).whole(text)
    return text


def sentences(*parts: str | None) -> Joined:
    """Put whole sentences one after another."""
    return Joined(" ", parts)


def listed(items: Iterable[object], most: int | None = None) -> Text:
    """List names or phrases with commas. Past `most`, the rest are counted."""
    every = list(items)
    if most is None or len(every) <= most:
        return Joined(", ", every)
    first = Joined(", ", every[:most])
    return Message("{first} and {rest:,} more", first=first, rest=len(every) - most)


def phrases(parts: Iterable[object]) -> Joined:
    """Put the phrases of one sentence in a row. Chinese parts these and a list differently."""
    return Joined(_BETWEEN_PHRASES, parts)


def _filled(template: str, arguments: Mapping[str, object], wording: Wording) -> str:
    spelt = {name: _spelt(value, wording) for name, value in arguments.items()}
    symbol = arguments.get("symbol")
    if type(symbol) is str:
        spelt["symbol"] = wording.symbol(symbol)
    return template.format_map(spelt)


def _joined(separator: str, parts: Iterable[object], wording: Wording) -> str:
    words = [str(_spelt(part, wording)) for part in parts]
    if wording.language == ENGLISH.language:
        return separator.join(words)
    if separator == " ":
        gaps = [gap_between(before, after) for before, after in pairwise(words)]
        return "".join(word + gap for word, gap in zip_longest(words, gaps, fillvalue=""))
    if isinstance(separator, Term):
        separator = separator.worded(wording)
    elif separator in _SEPARATORS:
        separator = _SEPARATORS[separator].worded(wording)
    return separator.join(words)


def gap_between(before: str, after: str) -> str:
    """Give the space between two texts, or none beside a full-width mark, which has its own."""
    if before.endswith(_WIDE_STOPS) or after.startswith("（"):
        return ""
    return " "


def _spelt(value: object, wording: Wording) -> object:
    """Word an argument that is itself a text, and leave a figure to the template's format."""
    if isinstance(value, BaseException) and isinstance(said := str(value), Text):
        value = said
    if isinstance(value, Command):
        return wording.command(value)
    if isinstance(value, Text) and wording is not ENGLISH:
        return value.worded(wording)
    return value


def _flags_given(flags: Mapping[str, object]) -> Iterable[Flag]:
    for name, value in flags.items():
        if value is True:
            yield Flag(name)
        elif isinstance(value, list | tuple):
            yield from (Flag(name, each) for each in value)
        elif value is not None and value is not False:
            yield Flag(name, value)


def _as_typed(value: object) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"
    return str(value)


def _with_capital(words: str) -> str:
    return words[:1].upper() + words[1:]


_BETWEEN_PHRASES = Term("between the phrases of a sentence", ", ")
_SEPARATORS = {
    ", ": Term("between the items of a list", ", "),
    "; ": Term("between clauses", "; "),
    ": ": Term("after a label", ": "),
}
