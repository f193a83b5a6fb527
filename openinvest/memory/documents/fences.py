"""Finding a Markdown file's frontmatter, between its two lines of `---`.

python-frontmatter decides where it starts and ends. Its `loads` and `dumps` are not used, since
they would drop comments, read `0700` as 448, and take a broken header for an empty one.
"""

from pathlib import Path
from typing import NamedTuple

from frontmatter.default_handlers import YAMLHandler

from openinvest.model.errors import FileError
from openinvest.model.messages import Message

_HANDLER = YAMLHandler()


class Parts(NamedTuple):
    """A file's text in four pieces, which join to give it back exactly."""

    opening: str
    yaml: str
    closing: str
    body: str


def opens_with_fence(text: str) -> bool:
    """Say whether the first line that is not blank is `---`."""
    return bool(_HANDLER.detect(text.lstrip()))


def split_frontmatter(path: Path, text: str) -> Parts:
    """Cut a file's text at its fences. A missing fence is an error that names the line."""
    if not opens_with_fence(text):
        hint = Message(
            "Start the file with a line of ---, then the YAML, then another line of ---."
        )
        raise FileError(path, 1, Message("the file has no frontmatter at its top"), hint)
    opens_at = len(text) - len(text.lstrip())
    try:
        _, below = _HANDLER.split(text[opens_at:])
    except ValueError:
        line = text.count("\n", 0, opens_at) + 1
        reason = Message("the frontmatter never closes")
        raise FileError(path, line, reason, Message("End it with a line of ---.")) from None
    # The library counts the blank lines after a fence as part of it. Here they are the user's.
    closes_at = len(text.removesuffix(below).rstrip().rstrip("-"))
    yaml_at = _next_line(text, opens_at)
    body_at = _next_line(text, closes_at)
    return Parts(text[:yaml_at], text[yaml_at:closes_at], text[closes_at:body_at], text[body_at:])


def _next_line(text: str, offset: int) -> int:
    """Find where the line after `offset` starts, or else the end of the text."""
    return text.find("\n", offset) + 1 or len(text)
