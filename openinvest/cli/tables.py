"""The pieces that terminal views are drawn from."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from openinvest.model.errors import Problem
from openinvest.model.money import grouped, rounded

Figure = Decimal | float | int | None
MISSING = "-"
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def text(value: object, style: str = "") -> Text:
    """Any value as inert text: no markup and no terminal escapes."""
    if isinstance(value, Text):
        return value
    return Text(MISSING if value is None else _CONTROL.sub(" ", str(value)), style)


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A heading that starts with `>` is a column of figures: right-aligned and never cut."""
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    drawn.title = text(title, "bold") if title else None
    drawn.title_justify = "left"
    drawn.min_width = len(title)
    for heading in headings:
        figures = heading.startswith(">")
        justify = "right" if figures else "left"
        drawn.add_column(text(heading.lstrip(">")), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        drawn.add_row(*map(text, row))
    return drawn


def pairs(rows: Iterable[tuple[str, object]]) -> Table:
    """Labels and values, side by side."""
    drawn = Table.grid(padding=(0, 2))
    drawn.add_column(style="dim")
    drawn.add_column(overflow="fold")
    for label, value in rows:
        drawn.add_row(text(label), text(value))
    return drawn


def money(value: Figure, places: int = 2) -> str:
    if value is None:
        return MISSING
    return f"{rounded(value, places):,f}"


def quantity(value: Decimal | None) -> str:
    """Units or a price, with all its digits."""
    if value is None:
        return MISSING
    return grouped(value)


def percent(value: Figure, places: int = 2) -> str:
    if value is None:
        return MISSING
    return f"{money(value, places)}%"


def change(value: Figure, suffix: str = "") -> Text:
    """A gain or loss, told by its sign as well as its colour."""
    if value is None:
        return Text(MISSING)
    shown = rounded(value)
    style = "green" if shown > 0 else "red" if shown < 0 else ""
    return Text(f"{shown:{'+' if shown else ''},f}{suffix}", style)


def show_problems(console: Console, problems: Iterable[Problem]) -> None:
    for index, problem in enumerate(problems):
        if not index:
            console.print()
        hint = text(f" {problem.hint}", "dim")
        console.print(Text("! ", "yellow") + text(problem.message.rstrip(".") + ".") + hint)
