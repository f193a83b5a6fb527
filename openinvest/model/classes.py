"""Asset classes: their usual names, and what fraction of a symbol is in each."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from openinvest.model.messages import Message, Otherwise, Term, listed
from openinvest.model.money import ONE, ZERO, grouped

ASSET_CLASS = "class"
"""The dimension that holds asset classes. Others, such as `region`, are the user's own."""

SHARES = "Shares"
BONDS = "Bonds"
CASH_CLASS = "Cash"
REAL_ESTATE = "Real estate"
COMMODITIES = "Commodities"
CRYPTO = "Crypto"

_OTHER_NAMES = {
    SHARES: ("share", "equity", "equities", "stock", "stocks", "aktien", "股票"),
    BONDS: ("bond", "debt", "fixed income", "anleihen", "债券"),
    CASH_CLASS: ("barvermögen", "现金"),
    REAL_ESTATE: ("property", "reits", "immobilien"),
    COMMODITIES: ("commodity", "rohstoffe", "商品"),
    CRYPTO: ("cryptocurrency", "cryptocurrencies"),
}
_LABELS = {
    SHARES: Term("an asset class", "Shares"),
    BONDS: Term("an asset class", "Bonds"),
    CASH_CLASS: Term("an asset class", "Cash"),
    REAL_ESTATE: Term("an asset class", "Real estate"),
    COMMODITIES: Term("an asset class", "Commodities"),
    CRYPTO: Term("an asset class", "Crypto"),
}
USUAL_CLASSES = tuple(_LABELS)
_INSIDE = "/"
_NO_CLASS = ("unclassified", "none")

Source = Literal["user", "provider", "kind", "name"]
SOURCE_WORDS: dict[Source, Message] = {
    "user": Message("your own word"),
    "provider": Message("the provider's data"),
    "kind": Message("the holding's kind"),
    "name": Message("the name in portfolio.md"),
}


def name_key(name: str) -> str:
    """Give what two spellings of one name have in common: case and spacing do not count."""
    return " ".join(name.split()).casefold()


def usual_class(name: str) -> str | None:
    """Find the usual class that a name means: `equity` is Shares."""
    key = name_key(name)
    for usual, others in _OTHER_NAMES.items():
        if key == name_key(usual) or key in others:
            return usual
    return None


def class_label(name: str) -> str:
    """Give the words for a class. Only the usual names are translated; a user's own stays."""
    return _LABELS.get(name, name)


def dimension_label(by: str) -> str:
    """Give the words for a dimension. Only that of asset classes is translated."""
    if by == ASSET_CLASS:
        return Otherwise(by, Message("asset class"))
    return by


def class_key(name: str) -> str:
    """Give what all words for one class have in common: `equity` and `Shares` share it."""
    outermost, *inner = name.split(_INSIDE)
    return _INSIDE.join(map(name_key, [usual_class(outermost) or outermost, *inner]))


def names_no_class(name: str) -> bool:
    """Tell whether a name only says that there is no class."""
    return name_key(name) in _NO_CLASS


def is_cash_class(name: str) -> bool:
    """Tell whether a class is the one that cash balances count in."""
    return usual_class(name) == CASH_CLASS


def counts_in(name: str, group: str) -> bool:
    """Tell whether a name counts in a group.

    It does if it is the group's own, lies inside it as `Europe / France` does, or is another word
    for the same usual class.
    """
    return (class_key(name) + _INSIDE).startswith(class_key(group) + _INSIDE)


@dataclass(frozen=True, slots=True)
class Classification:
    """The fraction of a symbol under each name. What they leave of the whole is unclassified.

    `source` says whose word it is, and is None when nobody has one.
    """

    shares: dict[str, Decimal] = field(default_factory=dict)
    source: Source | None = None

    def share_in(self, group: str) -> Decimal:
        """Give the fraction that counts in a class, however the class is spelt."""
        return sum((share for name, share in self.shares.items() if counts_in(name, group)), ZERO)

    @property
    def source_in_words(self) -> str:
        """Say whose word it is, or nothing if nobody has one."""
        if self.source is None:
            return ""
        return SOURCE_WORDS[self.source]

    @property
    def in_words(self) -> str:
        """List the names, with their percentages unless one has the whole."""
        if list(self.shares.values()) == [ONE]:
            return listed(map(class_label, self.shares))
        return listed(
            Message("{key} {percent}%", key=class_label(name), percent=grouped(share * 100))
            for name, share in self.shares.items()
        )
