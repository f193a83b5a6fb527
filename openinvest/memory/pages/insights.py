"""insights/ and DREAMS.md: what consolidating the track record leaves behind.

Only pages marked `source: dream` are ever changed, and in them only our own keys and block.
"""

import re
from collections.abc import Sequence
from datetime import date
from itertools import count
from pathlib import Path

from openinvest.calc.judgments.insights import Group
from openinvest.memory.documents.document import Document
from openinvest.memory.pages.notes import INSIGHTS, Page, load_pages
from openinvest.memory.storage.files import append_lines
from openinvest.memory.storage.home import Home
from openinvest.memory.storage.markdown import escaped, table_lines
from openinvest.model.errors import Problem
from openinvest.model.money import rounded_or_none

_BEGIN = "<!-- openinvest:begin -->"
_END = "<!-- openinvest:end -->"
_BLOCK = re.compile(f"{_BEGIN}(?:(?!{_BEGIN}).)*?{_END}", re.DOTALL)
_DIARY_HEAD = ["# Dreams", "", "What `openinvest dream` learned from settled judgments."]


def active_insights(home: Home) -> tuple[list[Page], list[Problem]]:
    """The pages of insights/ that are not retired, whoever wrote them, newest first."""
    pages, problems = load_pages(home, INSIGHTS)
    return [page for page in pages if not is_retired(page)], problems


def is_retired(page: Page) -> bool:
    return page.fields.get("status") == "retired"


def group_key(page: Page) -> tuple[str, str, str] | None:
    """The group that one of our pages is about; None for anyone else's page."""
    if page.fields.get("source") != "dream":
        return None
    symbol, rating, regime = (str(page.fields.get(k)) for k in ("symbol", "rating", "regime"))
    return symbol, rating, regime


def is_current(page: Page, group: Group) -> bool:
    """Whether the page is active and cites exactly the group's cases."""
    cited = [case.judgment_id for case in group.cases]
    return not is_retired(page) and page.fields.get("judgments") == cited


def free_path(home: Home, group: Group) -> Path:
    """A name for a new page that no file has."""
    stem = re.sub(r"[^a-z0-9-]+", "_", "_".join(group.key).lower()).strip("_")
    paths = (home.memory / INSIGHTS / f"{stem}{f'_{n}' * (n > 1)}.md" for n in count(1))
    return next(path for path in paths if not path.exists() and not path.is_symlink())


def write_insight(path: Path, group: Group, today: date) -> None:
    """Create the page, or bring it up to date and back from retirement."""
    facts = {
        "status": "active",
        "updated": today,
        "count": len(group.cases),
        "hit_rate": group.hit_rate,
        "lower_bound": group.lower_bound,
        "base_rate": group.base_rate,
        "judgments": [case.judgment_id for case in group.cases],
    }
    rows = [
        (c.judgment_id, c.day, c.horizon, c.verdict, rounded_or_none(c.return_pct))
        for c in group.cases
    ]
    lines = [f"{escaped(group.reason)}. No two of these calls overlap in time.", ""]
    lines += table_lines(["Judgment", "Made", "Horizon", "Verdict", ">Return %"], rows)
    if path.exists():
        document = Document.load(path)
        document.update([([key], value) for key, value in facts.items()])
        for key in ("retired", "reason"):
            document.remove([key])
    else:
        about = dict(zip(("symbol", "rating", "regime"), group.key, strict=True))
        header = {"type": "insight", "source": "dream", **about, "created": today, **facts}
        document = Document.new(path, header, f"\n# {escaped(title(group.key))}\n")
    _save(document, lines)


def retire_insight(path: Path, reason: str, today: date) -> None:
    """Mark the page retired. Its figures and the judgments it cited stay."""
    document = Document.load(path)
    marks = {"status": "retired", "retired": today, "updated": today, "reason": reason}
    document.update([([key], value) for key, value in marks.items()])
    block = _BLOCK.search(document.body)
    was = block[0].removeprefix(_BEGIN).removesuffix(_END).splitlines() if block else []
    _save(document, [f"**Retired on {today}:** {escaped(reason)}. It had said:", *was])


def title(key: tuple[str, str, str]) -> str:
    """It states no result, since indexes show it."""
    return f"{key[0]}: {key[1]} calls in the {key[2].replace('_', '-')} regime"


def diary_path(home: Home) -> Path:
    return home.memory / "DREAMS.md"


def append_diary(home: Home, today: date, points: Sequence[str]) -> None:
    """Add a dated section of Markdown list items. The caller holds the lock."""
    path = diary_path(home)
    head = [] if path.exists() else _DIARY_HEAD
    append_lines(path, [*head, "", f"## {today}", "", *(f"- {point}" for point in points)])


def _save(document: Document, lines: Sequence[str]) -> None:
    newline = document.newline
    block = newline.join([_BEGIN, *lines, _END])
    body, replaced = _BLOCK.subn(lambda _: block, document.body, count=1)
    document.body = body if replaced else f"{body}{newline}{block}{newline}"
    document.save()
