"""Each Python name in the manual exists, at its present path and not only at an old one."""

import re
from importlib import import_module
from inspect import ismodule

import pytest

from openinvest.moved import NAMES
from tests.manual.pages import PAGES, ROOT

PACKAGES = [path.parent.name for path in (ROOT / "openinvest").glob("*/__init__.py")]
NOT_OURS = {
    "openinvest.service": "a systemd unit",
    "openinvest.timer": "a systemd unit",
    "openinvest.migrate_portfolio_to_holdings": "a module of 0.67",
}
_FILE_TYPES = ("md", "py", "yaml", "json", "jsonl", "csv", "db")
_FULL = re.compile(r"(?<![\w/.-])openinvest(?:\.\w+)+")
_UNDER_OUR_PACKAGE = re.compile(rf"`((?:{'|'.join(PACKAGES)})(?:\.\w+)+)")
_IMPORT = re.compile(r"^from (openinvest[\w.]*) import (.+)", re.MULTILINE)
_TABLE = re.compile(r"^\| Function, under `([\w.]+)`.*\n((?:\|.*\n)+)", re.MULTILINE)
_RESULT_KEYS = {"risk.max_units"}


def names_in(text):
    """Find the dotted names in a page, each spelt in full."""
    names = set(_FULL.findall(text))
    short = set(_UNDER_OUR_PACKAGE.findall(text)) - _RESULT_KEYS
    names |= {f"openinvest.{name}" for name in short if name.split(".")[-1] not in _FILE_TYPES}
    for module, imported in _IMPORT.findall(text):
        names |= {f"{module}.{name}" for name in imported.split(", ")}
    for package, rows in _TABLE.findall(text):
        names |= {f"{package}.{name}" for row in rows.splitlines() for name in _functions(row)}
    return names - set(NOT_OURS)


def _functions(row):
    """Read a first cell such as `notes.remember`, `forget`. A bare name shares the last module."""
    module = ""
    for name in re.findall(r"`([\w.]+)[^`]*`", row.split("|")[1]):
        if "." in name:
            module, name = name.rsplit(".", 1)
        yield f"{module}.{name}"


def is_present(name):
    """Tell whether a name is a module with a file of that path, or something that one holds."""
    parts = name.split(".")
    depth = max(n for n in range(1, len(parts) + 1) if _has_a_file(parts[:n]))
    if ".".join(parts[1 : depth + 1]) in NAMES:
        return False
    found = import_module(".".join(parts[:depth]))
    if depth > 1 and parts[depth:] and parts[depth] not in vars(found):
        return False  # at best, moved.py answers for it
    for part in parts[depth:]:
        if not hasattr(found, part):
            return False
        found = getattr(found, part)
        if ismodule(found):
            return False  # an old path that was once imported stays on its package
    return True


def _has_a_file(parts):
    path = ROOT.joinpath(*parts)
    return path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_names_are_at_their_present_paths(page):
    names = names_in(page.read_text("utf-8"))
    assert sorted(name for name in names if not is_present(name)) == []


def test_names_are_found_in_prose_imports_and_tables():
    text = (
        "`openinvest.a.b(x)`, `services.c`, `agents.md` and ~/openinvest.service\n"
        "from openinvest.d import E, f\n"
        "| Function, under `openinvest.g` | Gives |\n|---|---|\n| `h.i(x)`, `j` | `k` |\n"
    )
    found = {name.removeprefix("openinvest.") for name in names_in(text)}
    assert found == {"a.b", "services.c", "d", "d.E", "d.f", "g", "g.h.i", "g.h.j"}


@pytest.mark.parametrize(
    ("name", "present"),
    [
        ("Workspace", True),
        ("services.notebook.recall.recall", True),
        ("services.importing.import_files", True),
        ("services.recall.recall", False),
        ("services.books.portfolio.Account", False),
        ("services.notebook.recall.no_such_function", False),
        ("no_such_module", False),
    ],
)
def test_an_old_or_unknown_name_is_not_present(name, present):
    assert is_present(f"openinvest.{name}") is present
