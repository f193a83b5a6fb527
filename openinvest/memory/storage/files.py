"""Reading, replacing and locking files so that a crash never leaves half of one."""

import codecs
import errno
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import IO

from openinvest.model.errors import FileError, InvestError, Problem, from_os_error
from openinvest.model.messages import Message

MAX_DOCUMENT_BYTES = 4 * 2**20
LOCK_TIMEOUT_SECONDS = 60.0
_PAUSES_WHILE_OPEN = (0.02, 0.05, 0.1, 0.25, 0.5, 1.0)


def read_bytes(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    """Read a file whole. Raises `FileError` if it cannot, or if the file is over `limit`."""
    try:
        if path.stat().st_size > limit:
            reason = Message("the file is over the limit of {size} MiB", size=limit // 2**20)
            raise FileError(path, None, reason, Message("Check that this is the file you meant."))
        return path.read_bytes()
    except OSError as error:
        raise file_error(path, error) from error


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> str:
    """Read a file as UTF-8 text, with any BOM dropped and its line ends as saved."""
    return decode(path, read_bytes(path, limit))


def decode(path: Path, content: bytes) -> str:
    """Turn the bytes of a home's file into text. Anything but UTF-8 is an error with its line."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise not_utf8(path, line) from None


def shown_name(name: object) -> str:
    """Spell a file's name so that it can be printed. A byte that is not UTF-8 becomes `\\xe9`."""
    return os.fsencode(str(name)).decode(errors="backslashreplace")


def misnamed(path: Path) -> Problem:
    """Make the problem for a file whose name is not UTF-8."""
    message = Message("The name of {file} is not UTF-8 text", file=shown_name(path.name))
    hint = Message("Rename it. Until then it is backed up, but not read.")
    return Problem("file_name_not_utf8", message, hint, shown_name(path))


def not_utf8(path: Path, line: int | None) -> FileError:
    """Make the error for a file that was saved in another encoding."""
    return FileError(
        path, line, Message("the file is not UTF-8 text"), Message("Save it again as UTF-8.")
    )


def malformed(path: Path, error: Exception, hint: str) -> FileError:
    """Make the error for a file whose text a parser refused."""
    return FileError(path, None, Message("the file cannot be read: {reason}", reason=error), hint)


def file_error(path: Path, error: OSError) -> FileError:
    """Place a failure of the disk at the file that it names, or else at `path`."""
    failure = from_os_error(OSError(error.errno, error.strerror or str(error)))
    return FileError(error.filename or path, None, failure.message, failure.hint)


def newline_of(text: str) -> str:
    """Give the line end that additions to `text` should have."""
    if "\r\n" in text:
        return "\r\n"
    return "\n"


def bom_of(content: bytes) -> bytes:
    """Give the UTF-8 byte order mark that `content` starts with, or nothing."""
    if content.startswith(codecs.BOM_UTF8):
        return codecs.BOM_UTF8
    return b""


def replace_file(
    path: Path, content: str | bytes | IO[bytes], *, only_if: Callable[[], bool] | None = None
) -> bool:
    """Swap in new content durably, keeping the file's mode and any symlink to it.

    A new file is private to its owner. `only_if` is asked last thing before the swap; if it
    says no, nothing changes and the answer is False. An open file is copied from where it stands.
    """
    import tempfile  # slow to load, and help reads this module

    target = path.resolve()
    make_folder(target.parent)
    require_writable(target)
    if isinstance(content, str):
        content = content.encode()
    if isinstance(content, bytes):
        content = BytesIO(content)
    handle, temporary = tempfile.mkstemp(prefix=f"{target.name}.tmp.", dir=target.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            Path(temporary).chmod(stat.S_IMODE(target.stat().st_mode))
        if not _swap(Path(temporary), target, only_if):
            return False
    finally:
        Path(temporary).unlink(missing_ok=True)
    sync_folder(target.parent)
    return True


def require_writable(path: Path) -> None:
    """Respect a file the user made read-only, which a rename would otherwise replace."""
    with suppress(FileNotFoundError):
        if not path.stat().st_mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, Message("the file is read-only"), str(path))


def append_lines(path: Path, lines: list[str]) -> None:
    """Append whole lines and fsync, in the file's own line ends. A failure appends nothing.

    The caller holds the file's lock.
    """
    make_folder(path.parent)
    require_writable(path)
    with open(path, "a+b", buffering=0, opener=_private) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 2, 0))
        pending = memoryview(_continuation(file.read(), lines))
        try:
            while pending:
                pending = pending[file.write(pending) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
    if not size:
        sync_folder(path.parent)


def keep_copy(path: Path, content: bytes, label: str, now: datetime) -> Path:
    """Save `content` beside `path` as `<name>.<label>.<time>`, never over an earlier copy."""
    copy = path.with_name(f"{path.name}.{label}.{now:%Y%m%d-%H%M%S}")
    while copy.exists() and copy.read_bytes() != content:
        copy = copy.with_name(f"{copy.name}_")
    replace_file(copy, content)
    return copy


def make_folder(path: Path) -> None:
    """Create a folder, and any missing above it, private to its owner."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


def sync_folder(path: Path) -> None:
    """Make a rename in this folder durable, where the system can."""
    if os.name == "posix":
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


@contextmanager
def locked(path: Path, timeout: float = LOCK_TIMEOUT_SECONDS) -> Iterator[None]:
    """Hold `<path>.lock` against other threads and processes. Not re-entrant."""
    from filelock import FileLock, Timeout

    make_folder(path.parent)
    lock = FileLock(f"{path}.lock", timeout=timeout)
    try:
        lock.acquire(poll_interval=0.02)
    except Timeout:
        message = Message(
            "another program has been writing {path} for over {seconds:g} seconds",
            path=path,
            seconds=timeout,
        )
        hint = Message("Nothing was written. Try again when it has finished.")
        raise InvestError(message, hint) from None
    try:
        yield
    finally:
        lock.release()


def _swap(new: Path, target: Path, only_if: Callable[[], bool] | None) -> bool:
    """Rename a file over another. Windows refuses while a program has that open, so try again."""
    pauses = list(_PAUSES_WHILE_OPEN)
    while only_if is None or only_if():
        try:
            new.replace(target)
        except PermissionError as error:
            if not pauses or not hasattr(error, "winerror"):
                raise
            time.sleep(pauses.pop(0))
        else:
            return True
    return False


def _continuation(tail: bytes, lines: list[str]) -> bytes:
    """Encode lines to follow a file's last two bytes, first ending its last line if need be."""
    newline = newline_of(tail.decode("latin-1"))
    text = newline.join([*lines, ""])
    if tail and not tail.endswith(b"\n"):
        text = "\n" + text
    return text.encode()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
