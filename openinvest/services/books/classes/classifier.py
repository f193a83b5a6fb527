"""Which classes a symbol is in: the user's word, else the provider's. Every service asks here."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from openinvest.calc.planning.provider_classes import provided_class
from openinvest.memory.preferences.classes_file import (
    Classes,
    classes_path,
    likely_slips,
    load_classes_document,
    read_classes,
)
from openinvest.memory.preferences.strategy_file import (
    ClassTarget,
    Strategy,
    load_strategy,
)
from openinvest.model.classes import (
    ASSET_CLASS,
    USUAL_CLASSES,
    Classification,
    class_key,
    counts_in,
    names_no_class,
)
from openinvest.model.errors import Problem
from openinvest.model.listings import possible_symbols, standard_key
from openinvest.model.money import ZERO
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace


class Classifier:
    """The classes of any symbol, held or not, and the targets that are set for them.

    `slips` are the keys in classes.md that look misspelt.
    """

    def __init__(
        self,
        portfolio: Portfolio,
        stated: Classes,
        strategy: Strategy,
        slips: Sequence[Problem] = (),
    ) -> None:
        self.slips = slips
        self.strategy = strategy
        self._portfolio = portfolio
        self._stated = stated

    def of(self, symbol: str, by: str = ASSET_CLASS) -> Classification:
        """Give a symbol's fractions in one dimension, under the names that `spelt` gives."""
        return self.spelt(self.as_written(symbol, by), by)

    def all_of(self, symbol: str) -> dict[str, Classification]:
        """Give a symbol's fractions as they are written, in each dimension where it has any."""
        found = {by: self.as_written(symbol, by) for by in self.dimensions()}
        return {by: each for by, each in found.items() if each.shares}

    def entries_for(self, symbol: str) -> list[str]:
        """List the symbols in classes.md that speak for one: its own, then its former names."""
        return self._entries.get(standard_key(symbol), [])

    def targets(self, by: str = ASSET_CLASS) -> list[ClassTarget]:
        """List the targets of one dimension, each with its band."""
        return self.strategy.class_targets(by)

    def dimensions(self) -> list[str]:
        """List the dimensions in use, asset classes first."""
        found = [ASSET_CLASS]
        for classes in self._stated.values():
            found += classes
        found += [target.by for target in self.strategy.target_classes]
        return list(dict.fromkeys(found))

    def names(self) -> list[str]:
        """List each class once, of any dimension: the user's, the holdings' and the usual ones."""
        found = [*self._words.values(), *(each.name for each in self.strategy.target_classes)]
        for symbol in self._portfolio.state.positions:
            found += self.as_written(symbol).shares
        spellings: dict[str, str] = {}
        for name in (*found, *USUAL_CLASSES):
            spellings.setdefault(class_key(name), name)
        return list(spellings.values())

    def spelt(self, found: Classification, by: str = ASSET_CLASS) -> Classification:
        """Put each fraction under the target that it counts in, else under the user's spelling."""
        shares: dict[str, Decimal] = {}
        for written, share in found.shares.items():
            name = self._target_for(written, by) or self._words.get(
                (by, class_key(written)), written
            )
            if share:
                shares[name] = shares.get(name, ZERO) + share
        return Classification(shares, found.source)

    def as_written(self, symbol: str, by: str = ASSET_CLASS) -> Classification:
        """Give a symbol's fractions under their own names, which no target has a say in."""
        for entry in self.entries_for(symbol):
            if stated := self._stated[entry].get(by):
                named = {name: share for name, share in stated.items() if not names_no_class(name)}
                return Classification(named, "user")
        if by != ASSET_CLASS:
            return Classification()
        return self._provided(symbol)

    def _provided(self, symbol: str) -> Classification:
        """Class a symbol by what is stored of it, or of the symbol that prices it."""
        portfolio = self._portfolio
        instrument = portfolio.instrument(symbol)
        info = portfolio.market.info(instrument.price_symbol or symbol)
        holding = portfolio.books.snapshot.holding(symbol)
        if holding is None:
            return provided_class(instrument.kind, info)
        kind = instrument.kind
        if holding.kind == "stock":  # which results call `equity`, like the kind nobody named
            kind = holding.kind
        return provided_class(kind, info, holding.display_name)

    def _target_for(self, name: str, by: str) -> str | None:
        """Find the narrowest target that a name counts in."""
        fitting = [each.name for each in self.targets(by) if counts_in(name, each.name)]
        return max(fitting, key=lambda target: target.count("/"), default=None)

    @cached_property
    def _entries(self) -> dict[str, list[str]]:
        entries = defaultdict(list)
        for symbol in self._stated:
            entries[standard_key(symbol)].append(symbol)
        for symbol in self._stated:
            later_names = map(standard_key, self._portfolio.quotes.names(symbol)[1:])
            for key in (*possible_symbols(symbol), *later_names):
                if symbol not in entries[key]:
                    entries[key].append(symbol)
        return entries

    @cached_property
    def _words(self) -> dict[tuple[str, str], str]:
        """How classes.md first spells each class, by dimension and `class_key`."""
        words: dict[tuple[str, str], str] = {}
        for classes in self._stated.values():
            for by, shares in classes.items():
                for word in shares:
                    words.setdefault((by, class_key(word)), word)
        return words


def classifier_of(workspace: Workspace, portfolio: Portfolio) -> Classifier:
    """Read classes.md and strategy.md. A fault in either raises `FileError`."""
    classes = load_classes_document(classes_path(workspace.home))
    strategy = load_strategy(workspace.home.strategy)
    return Classifier(portfolio, read_classes(classes), strategy, likely_slips(classes))
