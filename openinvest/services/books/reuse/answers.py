"""When an answer may be given again, and the answers that one process holds for that."""

import threading
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from openinvest.memory.books.kept_answers import MOST_KEPT, Kept, WantedPrices
from openinvest.model.errors import Problem
from openinvest.services.books.reuse.inputs import inputs_digest
from openinvest.services.books.workspace import Workspace

Value = TypeVar("Value")

Work = Callable[[], tuple[Value, WantedPrices | None]]
"""Works out an answer. It comes with the prices that must stay fresh, or None to keep nothing."""


class Shelf(Protocol):
    """A place where answers are kept, each under its question."""

    def get(self, question: str) -> Kept[Any] | None:
        """Find the last answer to a question, whatever has changed since."""

    def put(self, question: str, kept: Kept[Any]) -> None:
        """Keep an answer, in place of the last to that question."""


class _InMemory:
    """The latest answers of this process. Callers get copies, which they may change."""

    def __init__(self) -> None:
        self._answers: dict[str, Kept[Any]] = {}
        self._turn = threading.Lock()

    def get(self, question: str) -> Kept[Any] | None:
        with self._turn:
            return self._answers.get(question)

    def put(self, question: str, kept: Kept[Any]) -> None:
        own = replace(kept, answer=deepcopy(kept.answer))
        with self._turn:
            self._answers.pop(question, None)
            self._answers[question] = own
            self._answers = dict(list(self._answers.items())[-MOST_KEPT:])


_IN_MEMORY = _InMemory()


def reused(
    workspace: Workspace, question: Sequence[object], work: Work[Value], shelf: Shelf = _IN_MEMORY
) -> Value:
    """Give the last answer to a question if it still holds, or else work it out.

    `question` names the answer and everything it depends on beyond `inputs_digest`. An answer is
    kept only if the inputs were the same before and after the work, which read them itself.
    """
    inputs = inputs_digest(workspace)
    if inputs is None:
        return work()[0]
    asked = ascii([workspace.home.root, *question])
    kept: Kept[Value] | None = shelf.get(asked)
    if kept and kept.inputs == inputs and _are_fresh(workspace, kept.wanted):
        return deepcopy(kept.answer)
    was_loaded_before = bool(workspace.loaded)
    answer, wanted = work()
    if wanted is not None and not was_loaded_before and inputs_digest(workspace) == inputs:
        shelf.put(asked, Kept(inputs, wanted, answer))
    return answer


def are_lasting(problems: Sequence[Problem]) -> bool:
    """Tell whether the same files would give these problems again: a locked store would not."""
    return all(problem.code != "price_store_unusable" for problem in problems)


def _are_fresh(workspace: Workspace, wanted: WantedPrices) -> bool:
    if wanted == WantedPrices():
        return True
    from openinvest.services.books.fetching import needs_no_refresh

    return needs_no_refresh(workspace, wanted.symbols, wanted.currencies)
