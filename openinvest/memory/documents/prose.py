"""Reading a page of prose, which may or may not open with frontmatter."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from openinvest.memory.documents.document import Document
from openinvest.memory.documents.fences import opens_with_fence
from openinvest.memory.storage.files import MAX_DOCUMENT_BYTES, read_text
from openinvest.model.errors import FileError

_OTHER_LINE_ENDS = re.compile(r"\r\n?")


@dataclass(frozen=True, slots=True)
class Prose:
    """A page's `text`, with LF line ends, and the part of it that follows the frontmatter.

    `fields` is the frontmatter as typed, and `lines` the line of each of its keys. When it cannot
    be read, `fault` says why and all of the text is the `body`.
    """

    text: str
    body: str
    fields: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    fault: FileError | None = None

    @property
    def body_line(self) -> int:
        """The line of the file on which the body starts."""
        return self.text.count("\n") - self.body.count("\n") + 1


def read_prose(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> Prose:
    """Read a note, report or policy. Raises `FileError` only if it is not readable text."""
    text = _OTHER_LINE_ENDS.sub("\n", read_text(path, limit))
    if not opens_with_fence(text):
        return Prose(text, text)
    try:
        document = Document(path, text.encode(), markdown=True)
    except FileError as error:
        return Prose(text, text, fault=error)
    fields = document.data
    lines = {key: document.line([key]) for key in fields}
    return Prose(text, document.body, fields, lines)
