"""MEMORY.md: a list of what memory/ holds, between markers, among the user's own lines."""

import codecs
import re
from collections.abc import Iterator
from urllib.parse import unquote

from openinvest.memory.pages.daily import saved_reports
from openinvest.memory.pages.notes import DAILY, INSIGHTS, NOTES, load_pages, page_files
from openinvest.memory.storage.files import decode, read_bytes, replace_file
from openinvest.memory.storage.home import Home
from openinvest.memory.storage.markdown import escaped

BEGIN = "<!-- openinvest:begin -->"
END = "<!-- openinvest:end -->"
OWN_FILES = {
    "user.md": "who this is for, and the settings",
    "strategy.md": "target allocations and tracked assets",
    "portfolio.md": "what is held now",
    "portfolio_history.jsonl": "what happened",
    "rules.yaml": "the limits that every buy is checked against",
    "manual_prices.csv": "prices typed by hand",
    "judgments.jsonl": "investment calls and how they turned out",
    "DREAMS.md": "the diary of `dream`",
}
_NOTICE = "<!-- Rewritten from the files. Your own lines belong above or below these markers. -->"
_FOLDERS = {INSIGHTS: "Insights", "policies": "Policies", DAILY: "Daily reports"}
_HEADINGS = {f"## {name}" for name in ("Files", "Notes", *_FOLDERS.values())}
_RECENT_REPORTS = 7
_TARGET = re.compile(r"(?<!\\)\]\((?:\./)?([^)\s]+)\)")
_ENTRY = re.compile(r"- \[(?:\\.|[^\]\\])*\]\(([^):\s]+)\)")
_OLD_INSIGHT = re.compile(r"- \[(insights/[^\]]+)\]\(\1\) — .* / hit=")


def write_index(home: Home) -> bool:
    """Bring the index up to date, and say whether that changed it. Hold its lock."""
    old = read_bytes(home.index) if home.index.exists() else b""
    text = decode(home.index, old)
    above, below = _own_lines(text.replace("\r\n", "\n") or "# Memory")
    linked = {unquote(target) for target in _TARGET.findall("\n".join([*above, *below]))}
    lines = [*above, BEGIN, _NOTICE, *_listing(home, linked), "", END, *below]
    newline = "\r\n" if "\r\n" in text else "\n"
    bom = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    new = bom + (newline.join(lines) + newline).encode(errors="replace")
    return new != old and replace_file(home.index, new)


def loose_pages(home: Home) -> list[str]:
    """The names of the user's own Markdown files at the top of memory/."""
    names = sorted(path.name for path in home.memory.glob("[!.]*.md") if path.is_file())
    return [name for name in names if name not in (*OWN_FILES, home.index.name)]


def _own_lines(text: str) -> tuple[list[str], list[str]]:
    """The user's lines above and below the list. Any they typed inside it move below.

    The insight links that openinvest 0.67 generated lead nowhere, and give way to the list's.
    """
    lines = [line for line in text.removesuffix("\n").split("\n") if not _OLD_INSIGHT.match(line)]
    marks = [line.strip() for line in lines]
    end = marks.index(END) if END in marks else -1
    if BEGIN not in marks[: max(end, 0)]:
        kept = [line for line in lines if line.strip() not in (BEGIN, END, _NOTICE)]
        return [*kept, *([""] if kept and kept[-1] else [])], []
    start = marks.index(BEGIN)
    strays = [line for line in lines[start + 1 : end] if not _is_generated(line.strip())]
    return lines[:start], [*strays, *lines[end + 1 :]]


def _is_generated(line: str) -> bool:
    entry = _ENTRY.match(line)
    folder, slash, _ = entry[1].partition("/") if entry else ("", "", "")
    listed = folder in (NOTES, *_FOLDERS) if slash else folder.endswith((".md", *OWN_FILES))
    return listed or line in ("", _NOTICE, *_HEADINGS)


def _listing(home: Home, linked: set[str]) -> Iterator[str]:
    """A file that the user's own lines link to is not listed again."""
    for heading, entries in _sections(home):
        lines = [
            f"- [{escaped(title)}]({_target(path)})" + (f": {about}" if about else "")
            for path, title, about in entries
            if path not in linked
        ]
        yield from ["", f"## {heading}", "", *lines] if lines else []


def _sections(home: Home) -> Iterator[tuple[str, list[tuple[str, str, str]]]]:
    """Insights go by file name alone: what they say is track record."""
    files = {**OWN_FILES, **dict.fromkeys(loose_pages(home), "")}
    yield "Files", [(f, f, about) for f, about in files.items() if (home.memory / f).exists()]
    yield (
        "Notes",
        [
            (note.path, note.title, escaped(", ".join([str(note.date), *note.symbols, *note.tags])))
            for note in load_pages(home, NOTES)[0]
        ],
    )
    for folder, heading in _FOLDERS.items():
        found = page_files(home, folder).items()
        entries = [(path.relative_to(home.memory).as_posix(), name, "") for name, path in found]
        if folder == DAILY:
            more = [(f"{DAILY}/", f"All {len(entries)} reports", "")]
            age = {each.id: at for at, each in enumerate(saved_reports(home.memory / DAILY))}
            recent = sorted(entries, key=lambda e: age.get(e[1], len(age)))[:_RECENT_REPORTS]
            entries = recent + (more if len(entries) > len(recent) else [])
        yield heading, entries


def _target(path: str) -> str:
    """A link's destination, with Chinese names left readable."""
    unsafe = r"[\x00-\x20\x7f()<>\[\]\\%#?:&\"`]|\s"
    return re.sub(unsafe, lambda c: "".join(f"%{byte:02X}" for byte in c[0].encode()), path)
