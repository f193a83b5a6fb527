"""Reading, replacing and locking files so that a crash never leaves half of one."""

import errno
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from openinvest.model.errors import FileError, InvestError

MAX_DOCUMENT_BYTES = 4 * 2**20
LOCK_TIMEOUT_SECONDS = 60.0


def read_bytes(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    """The file's content, or an error that names it."""
    try:
        if path.stat().st_size > limit:
            reason = f"is over the limit of {limit // 2**20} MiB"
            raise FileError(path, None, reason, "Check that this is the file you meant.")
        return path.read_bytes()
    except OSError as error:
        reason = f"cannot be read: {error.strerror}"
        raise FileError(path, None, reason, "Check its path and permissions.") from error


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> str:
    """UTF-8 text with any BOM dropped and line ends as saved."""
    return decode(path, read_bytes(path, limit))


def decode(path: Path, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise FileError(path, line, "is not UTF-8 text", "Save it again as UTF-8.") from None


def replace_file(
    path: Path, content: str | bytes, *, only_if: Callable[[], bool] | None = None
) -> bool:
    """Swap in new content durably, keeping the file's mode and any symlink to it.

    A new file is private to its owner. `only_if` is asked last thing before the swap; if it
    says no, nothing changes and the answer is False.
    """
    target = path.resolve()
    make_folder(target.parent)
    require_writable(target)
    handle, temporary = tempfile.mkstemp(prefix=f"{target.name}.tmp.", dir=target.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            Path(temporary).chmod(stat.S_IMODE(target.stat().st_mode))
        if only_if and not only_if():
            return False
        Path(temporary).replace(target)
    finally:
        Path(temporary).unlink(missing_ok=True)
    sync_folder(target.parent)
    return True


def require_writable(path: Path) -> None:
    """Respect a file the user made read-only, which a rename would otherwise replace."""
    with suppress(FileNotFoundError):
        if not path.stat().st_mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, "the file is read-only", str(path))


def append_lines(path: Path, lines: list[str]) -> None:
    """Append whole lines and fsync, in the file's own line ends. A failure appends nothing.

    The caller holds the file's lock.
    """
    make_folder(path.parent)
    require_writable(path)
    with open(path, "a+b", buffering=0, opener=_private) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 2, 0))
        tail = file.read()
        newline = "\r\n" if tail == b"\r\n" else "\n"
        lead = "" if not tail or tail.endswith(b"\n") else "\n"
        pending = memoryview((lead + "".join(line + newline for line in lines)).encode())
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
        raise InvestError(
            f"another program has been writing {path} for over {timeout:g} seconds",
            "Nothing was written. Try again when it has finished.",
        ) from None
    try:
        yield
    finally:
        lock.release()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
