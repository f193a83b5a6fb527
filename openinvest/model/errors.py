"""What goes wrong: errors stop a command, problems ride along with its result."""

import errno
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import cast

from openinvest.model.messages import Message, Text, listed

_OS_REASONS: dict[int | None, Message] = {
    errno.ENOENT: Message("No such file or directory"),
    errno.ENOTDIR: Message("Not a directory"),
    errno.EISDIR: Message("Is a directory"),
    errno.EACCES: Message("Permission denied"),
    errno.EPERM: Message("Operation not permitted"),
    errno.EROFS: Message("Read-only file system"),
    errno.ENOSPC: Message("No space left on device"),
    errno.EADDRINUSE: Message("Address already in use"),
}


class InvestError(Exception):
    """A failure the user can act on. `hint` is the remedy."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        """Give the message itself, so that `str(error)` can still be worded."""
        if isinstance(self.message, Text):
            return self.message
        return super().__str__()


class UsageError(InvestError):
    """A request whose arguments are missing, or do not go together."""


class FileError(InvestError):
    """A fault at a known place in one of the user's files."""

    def __init__(self, file: object, line: int | None, reason: str, hint: str = "") -> None:
        self.file = str(file)
        self.line = line
        self.reason = reason
        super().__init__(located(self.file, line, reason), hint)


@dataclass(frozen=True, slots=True)
class Problem:
    """Something a result could not do, or that its reader should know.

    `code` is stable. `currency`, `day` and all the `symbols` that it is about are for code that
    acts on it, and are not in JSON.
    """

    code: str
    message: str
    hint: str = ""
    file: str | None = None
    line: int | None = None
    symbol: str | None = None
    currency: str | None = field(default=None, repr=False)
    day: date | None = field(default=None, repr=False)
    symbols: tuple[str, ...] = field(default=(), repr=False, compare=False)


class Located(Message):
    """A sentence that says where in a file something is wrong. `reason` is the rest of it."""

    @property
    def reason(self) -> str:
        """Give what is wrong, without its place."""
        return cast("str", self.arguments["reason"])


def locate(file: str, line: int | None) -> str:
    """Name a place the way every message does."""
    if line:
        return Message("{file}, line {line}", file=file, line=line)
    return file


def located(file: object, line: int | None, reason: str) -> Located:
    """Say what is wrong at a place in a file."""
    return Located("{place}: {reason}", place=locate(str(file), line), reason=reason)


def with_remedy(reason: str, hint: str) -> Message:
    """Put what is wrong and its remedy on one line."""
    return Message("{reason}. {hint}", reason=reason, hint=hint)


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.75) -> str:
    """Name the nearest known word in a sentence, or give nothing.

    If the word is one part of the nearest and of others, as `dividend` is, all of them are named.
    """
    from difflib import get_close_matches

    spelt = {each.lower(): each for each in known}
    near = get_close_matches(word.lower(), spelt, n=1, cutoff=cutoff)
    if not near:
        return ""
    containing = [name for name in spelt if word.lower() in name.split("_")]
    if near[0] in containing and len(containing) > 1:
        names = listed([spelt[name] for name in containing])
        return Message("Did you mean one of these: {words}?", words=names)
    return Message("Did you mean {word}?", word=spelt[near[0]])


def os_reason(error: OSError) -> str:
    """Say what the system refused: its commonest reasons as messages, the rest in its own words."""
    if isinstance(error.strerror, Message):
        return error.strerror
    return _OS_REASONS.get(error.errno) or error.strerror or str(error)


def from_os_error(error: OSError) -> InvestError:
    """Word a failure of the disk or of a permission, the same way at every door."""
    reason = os_reason(error)
    hint = _remedy_for(error.errno)
    if error.filename:
        return InvestError(located(error.filename, None, reason), hint)
    return InvestError(reason, hint)


def _remedy_for(code: int | None) -> Message:
    match code:
        case errno.ENOENT | errno.ENOTDIR | errno.ENAMETOOLONG | errno.ELOOP:
            return Message("Check the path and its spelling.")
        case errno.EISDIR:
            return Message("That is a folder, where a file is needed.")
        case errno.EACCES | errno.EPERM | errno.EROFS:
            return Message("Check the permissions of the file, its folder and its disk.")
        case errno.ENOSPC | errno.EDQUOT:
            return Message("Make some free space on its disk.")
    return Message("Check the path, its permissions and the free space on its disk.")
