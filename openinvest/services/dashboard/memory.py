"""The memory: the notes, and a search of everything that was written down."""

from collections.abc import Sequence
from dataclasses import dataclass

from openinvest.memory.pages.notes import load_notes
from openinvest.model.errors import Problem
from openinvest.services.books import reading
from openinvest.services.books.workspace import Workspace
from openinvest.services.dashboard.paging import one_page
from openinvest.services.dashboard.picker import Picker, is_picked, picker
from openinvest.services.notebook.recall import KINDS, Recollection, recall

_RESULTS_A_PAGE = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryPage:
    """One page of the `total` that were found. `note_texts` has every note in full, by its path."""

    query: str
    results: list[Recollection]
    note_texts: dict[str, str]
    total: int
    page: int
    pages: int
    picker: Picker | None
    problems: list[Problem]
    kinds: Sequence[str] = KINDS


def memory_page(
    workspace: Workspace,
    query: str = "",
    *,
    kind: str | None = None,
    tag: str | None = None,
    everything: bool = False,
    page: int = 1,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
) -> MemoryPage:
    """Search as `recall` does. With no query and no kind, list the notes, newest first."""
    if not kind and not query.strip():
        kind = "note"
    found = recall(workspace, query, kind=kind, tag=tag, everything=everything, limit=0)
    portfolio = reading.read(workspace).of(account, owner)
    results = [each for each in found.results if is_picked(portfolio, each.accounts)]
    page, pages, shown = one_page(results, page, _RESULTS_A_PAGE)
    notes, _ = load_notes(workspace.home)
    return MemoryPage(
        query=found.query,
        results=shown,
        note_texts={note.path: note.text for note in notes},
        total=len(results),
        page=page,
        pages=pages,
        picker=picker(portfolio, account, owner),
        problems=found.problems,
    )
