"""Writing Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

_MARKUP = re.compile(r"[\\`*\[\]|~]|(?<!\w)_|_(?!\w)")


def escaped(value: object) -> str:
    """One line that no renderer reads as markup, HTML or a cell boundary."""
    text = " ".join(str(value).split())
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(lambda found: "\\" + found[0], text)


def table_lines(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """A table with no padding, so that one changed row is one changed line.

    A heading that starts with `>` is a right-aligned column.
    """
    rule = ["---:" if heading.startswith(">") else "---" for heading in headings]
    cells = [[heading.lstrip(">") for heading in headings], rule]
    cells += [["" if cell is None else escaped(cell) for cell in row] for row in rows]
    return [f"| {' | '.join(line)} |" for line in cells]
