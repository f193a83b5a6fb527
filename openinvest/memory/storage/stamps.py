"""Telling that files are as they were, so that a server need not read them again."""

import os
import time
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

Value = TypeVar("Value")
Stamp = tuple[int, ...]
SETTLING_SECONDS = 2
"""Some file systems keep times no finer than this, so a second write within it may not show."""


def stamp_of(path: str | Path) -> Stamp | None:
    """Give what any change to a file would alter, or None if that cannot be relied on yet."""
    try:
        found = os.stat(path)  # noqa: PTH116 (making a Path would take longer than the call)
    except FileNotFoundError:
        return ()
    except OSError:
        return None
    if time.time() - max(found.st_mtime, found.st_ctime) < SETTLING_SECONDS:
        return None
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino


class LastRead(Generic[Value]):
    """What was last read from some files, kept for as long as none of them changes."""

    def __init__(self) -> None:
        self._kept: tuple[object, Value] | None = None

    def get(
        self,
        paths: Iterable[str | Path],
        read: Callable[[], Value],
        *terms: Hashable,
        read_earlier: bool = False,
    ) -> Value:
        """Give what `read` gives. `terms` are whatever else than the files it depends on.

        What was `read_earlier` is not kept, since the files may have changed in between.
        """
        stamps = {path: stamp_of(path) for path in paths}
        key = (stamps, terms)
        kept = self._kept
        if kept and kept[0] == key:
            return kept[1]
        value = read()
        if None not in stamps.values() and not read_earlier:
            self._kept = (key, value)
        return value
