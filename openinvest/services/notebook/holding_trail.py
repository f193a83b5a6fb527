"""Following one holding through its renames: its ledger rows, and the notes that speak of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse
from typing import TYPE_CHECKING

from openinvest.calc.events.lineage import Lineages
from openinvest.memory.pages.notes import Page
from openinvest.model.activity import Action, Activity
from openinvest.model.listings import may_mean, standard_key
from openinvest.model.snapshot import Holding
from openinvest.services.books.names import names_of, strategy_or_empty
from openinvest.services.books.prices import open_market
from openinvest.services.books.workspace import Workspace

if TYPE_CHECKING:
    from openinvest.calc.text.mentions import Names

_TRADES = (Action.BUY, Action.SELL, Action.FUND_ORDER_PLACED)
_RULE_TAGS = ("rule", "rules", "规则")
_MOST_VARIED = 10
_SAME_WORDING = 0.85
"""Above what "Never sell AAPL" and "Sell AAPL" share."""


@dataclass(frozen=True)
class Trail:
    """A holding's symbols or `names`, the present one first, and its `rows`, oldest first.

    `called` is what people call it, once `with_names` has looked that up.
    """

    names: tuple[str, ...]
    rows: tuple[Activity, ...]
    called: tuple[str, ...] = ()

    @property
    def symbol(self) -> str:
        """Its present name."""
        return self.names[0]

    @cached_property
    def spellings(self) -> set[str]:
        """The ways in which a text may write it."""
        found = {*self.names, *map(standard_key, self.names)}
        for name in self.names:
            code = re.search(r"\d{6}", name)
            if code and may_mean(code[0], name):
                found.add(code[0])  # prose rarely gives a mainland code its suffix
        return found

    def is_named(self, text: str) -> bool:
        """Tell whether a symbol, however it was spelt, is this holding."""
        return any(may_mean(text, name) for name in self.names)

    def notes_among(self, notes: Iterable[Page]) -> list[Page]:
        """Pick the notes that are filed under it, or write its name or its symbol in capitals."""
        return [note for note in notes if self.has_filed(note) or self._is_in(note.text)]

    def has_filed(self, note: Page) -> bool:
        """Tell whether a note's frontmatter names it."""
        return any(self.is_named(each) or self._names.has(each) for each in note.symbols)

    def _is_in(self, text: str) -> bool:
        return bool(self._in_prose.search(text)) or self._names.are_in(text)

    @cached_property
    def _names(self) -> "Names":
        from openinvest.calc.text.mentions import Names

        return Names(self.called)

    @cached_property
    def _in_prose(self) -> re.Pattern[str]:
        """Match its symbol as a word. One letter is a word too often, and so are a few digits."""
        distinct = [each for each in self.spellings if not re.fullmatch(r"\w|\d{1,5}", each)]
        either = "|".join(map(re.escape, distinct)) or "(?!)"
        return re.compile(rf"(?<![A-Za-z0-9])({either})(?![A-Za-z0-9])")


def trail_of(symbol: str, rows: Sequence[Activity]) -> Trail:
    """Follow a symbol, old or present, through the rows that count, which are in order."""
    return trails_of([symbol], rows)[0]


def trails_of(symbols: Iterable[str], rows: Sequence[Activity]) -> list[Trail]:
    """Follow each of several symbols, going through the rows once."""
    lineages = map(Lineages(rows).of, symbols)
    return [Trail(each.names, each.rows) for each in lineages]


def with_names(
    workspace: Workspace, trails: Iterable[Trail], holdings: Iterable[Holding]
) -> list[Trail]:
    """Add what each is called: by the home, commonly, and by the index that it tracks."""
    from openinvest.calc.text.company_names import COMMON_NAMES
    from openinvest.calc.text.news_selection import index_aliases

    strategy, _ = strategy_or_empty(workspace)
    market = open_market(workspace)
    held = {holding.symbol: holding for holding in holdings}
    named = []
    for trail in trails:
        called = list[str]()
        for symbol in trail.names:
            own = list(names_of(symbol, strategy, held.get(symbol), market))
            called += own
            called += COMMON_NAMES.get(standard_key(symbol), ())
            called += index_aliases(symbol, own)
        named.append(replace(trail, called=tuple(called)))
    return named


def is_decision(row: Activity) -> bool:
    """Tell whether a row is a trade that somebody chose, unlike a reinvested dividend."""
    return row.action in _TRADES and not row.nature and row.source != "drip"


def override_reason(row: Activity) -> str | None:
    """Give the reason for which a purchase was booked against the risk gate, if it was."""
    risk = row.details.get("risk")
    if isinstance(risk, dict) and risk.get("override"):
        return str(risk["override"])
    return None


def weightiest_first(newest_first: Sequence[Page]) -> list[Page]:
    """Order the notes on one subject, for when only a few can be shown.

    What is pinned, a goal or a rule leads. Then come the newest and the oldest, which is often the
    reason for holding at all and should not be buried by routine, and then the rest.
    """
    marked = [note for note in newest_first if is_marked(note)]
    marked.sort(key=lambda note: not note.pinned)
    others = [note for note in newest_first if not is_marked(note)]
    if len(others) > 2:
        others.insert(1, others.pop())
    return marked + others


def varied_first(notes: Sequence[Page]) -> list[Page]:
    """Move back the notes worded like one before them, so that routine takes a single place.

    The marked ones lead. Only as many are compared as can be shown.
    """
    if not notes:
        return []
    from openinvest.calc.text.ranking import resemble

    varied = list[Page]()
    for note in filterfalse(is_marked, notes):
        if all(resemble(note.text, each.text) < _SAME_WORDING for each in varied):
            varied.append(note)
        if len(varied) == _MOST_VARIED:
            break
    ordered = [*filter(is_marked, notes), *varied, *notes]
    return list({note.id: note for note in ordered}.values())


def is_marked(note: Page) -> bool:
    """Tell whether a note is pinned, a goal or a rule, so that routine must not bury it."""
    return note.pinned or note.is_goal or is_rule(note)


def is_rule(note: Page) -> bool:
    """Tell whether a note is tagged as a rule."""
    return any(tag.casefold() in _RULE_TAGS for tag in note.tags)


def notes_in_turn(subjects: Iterable[Sequence[Page]]) -> list[Page]:
    """Take a note from each subject in turn, and none twice, so that no subject hides another."""
    placed = [(place, note) for notes in subjects for place, note in enumerate(notes)]
    placed.sort(key=lambda each: each[0])
    return list({note.id: note for _, note in placed}.values())
