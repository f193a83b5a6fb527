"""A tabular format as data: how to know it, its columns, its action words and its signs."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from importlib.resources import files
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from openinvest.model.errors import InvestError
from openinvest.model.fields import Currency, checked
from openinvest.model.messages import Message
from openinvest.model.tables.numbers import currency_named
from openinvest.model.tables.words import fold, heading_key

Column = Literal[
    "date", "time", "action", "detail", "symbol", "code", "name", "exchange", "asset_type",
    "account", "id", "group", "status", "note", "currency", "units", "price", "cash", "gross",
    "amount", "total", "debit", "credit", "fee", "tax", "accrued", "ratio", "to_amount",
    "to_currency", "from_amount", "balance", "units_balance", "cost", "average_cost",
    "value", "total_fee", "price_currency", "fee_currency", "tax_currency",
]  # fmt: skip
Word = Literal[
    "buy", "sell", "trade", "deposit", "withdraw", "cash", "dividend", "interest",
    "interest_paid", "fee", "tax", "fee_refund", "tax_refund",
    "return_of_capital", "reinvest", "exchange", "split",
    "split_units", "swap", "swap_out", "spinoff", "transfer", "transfer_in", "transfer_out",
    "delivery_in", "delivery_out", "reward", "short", "cover", "option", "position",
    "cash_position", "buy_or_sell", "stock_dividend", "rights", "write_off", "fee_in_units",
    "cash_in_lieu",
]  # fmt: skip
NUMBERS = frozenset((
    "units", "price", "cash", "gross", "amount", "total", "debit", "credit", "fee", "tax",
    "accrued", "ratio", "to_amount", "from_amount", "balance", "units_balance", "cost",
    "average_cost", "value", "total_fee",
))  # fmt: skip
STATED_SUMS = ("cash", "total", "amount", "gross")
"""The fields that may state a row's sum of money, the most telling first."""
SUM_FIELDS = (*STATED_SUMS, "debit", "credit")
"""Those fields, and then the two that give a sum by its direction."""
SUMMED = ("fee", "tax")
"""The fields that add up every column named for them. Others take the first that is filled in."""

_UNIT_AT_END = re.compile(r"(.+?)\s*(?:[(\[（]\s*(\S{1,3})\s*[)\]）]|\s(?:in )?([A-Z]{3}|[$€£]))")


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        message = Message("is not a regular expression: {error}", error=str(error))
        raise InvestError(message, Message("Correct it.")) from None


def _as_list(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value]


def _words(value: object) -> object:
    if isinstance(value, str):
        return [value]
    return value


Words = Annotated[list[str], BeforeValidator(_words)]


class Profile(BaseModel):
    """One tabular format. Its keys are described in docs/import.md."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(pattern=r"^[a-z][a-z0-9_-]*$")
    extends: str = ""
    account: str = ""
    recognise: list[Words] = Field([], description="Sets of headings; any one set will do")
    mentions: str = Field("", description="Text that the top of the file must hold")
    columns: dict[Column, Words] = {}
    actions: dict[Word, Words] = {}
    ignore: dict[str, Words] = {}
    unsupported: dict[str, Words] = {}
    otherwise: Word | None = None
    extract: list[Annotated[re.Pattern[str], checked(_pattern)]] = []
    cash_funds: Words = []
    currency: Currency | None = None
    date_order: Literal["dmy", "mdy", "ymd", ""] = ""
    decimal: Literal["point", "comma", ""] = ""
    signs: Literal["signed", "unsigned", "auto"] = "auto"
    newest_first: bool = False
    tickers: Literal["yahoo", "local"] = "yahoo"
    exchange: str = ""
    paired_columns: bool = False
    rules: str = ""
    lacks: Words = Field([], description="Headings that a file of this format never has")
    shapes: list[Words] = Field([], description="Rows of headings to know in any language")
    unread: Words = Field([], description="Headings that are left unread on purpose")
    charges: Literal["positive", "negative", "unsigned", "auto"] = "auto"

    def translated(self, headings: list[str]) -> list[str]:
        """Give unknown headings the names that they have in a shape which the row fits."""
        shape = next((each for each in self.shapes if _fits(headings, each)), None)
        if shape is None:
            return headings
        known = {index for indexes in self.locate(headings).values() for index in indexes}
        named = list(headings)
        for index, heading in enumerate(shape):
            if index not in known:
                named[index] = heading
        return named

    def locate(self, headings: list[str]) -> dict[str, list[int]]:
        """Find the columns of each field, in the order in which the profile prefers them."""
        places: dict[str, list[int]] = {}
        for index, heading in enumerate(headings):
            for key in {heading_key(heading), heading_key(split_unit(heading)[0])} - {""}:
                places.setdefault(key, []).append(index)
        found: dict[str, list[int]] = {}
        for name, keys in self._column_keys.items():
            if indexes := list(dict.fromkeys(i for key in keys for i in places.get(key, ()))):
                found[name] = indexes
        return found

    def knows(self, headings: list[str]) -> bool:
        """Tell whether this row is the format's row of headings.

        An item of `recognise` is a heading, or `<field>` for any column of that field.
        """
        headings = self.translated(headings)
        present = {heading_key(form) for each in headings for form in (each, split_unit(each)[0])}

        def has(item: str) -> bool:
            if item.startswith("<"):
                return not present.isdisjoint(self._column_keys.get(item.strip("<>"), ()))
            return heading_key(item) in present

        if any(map(has, self.lacks)):
            return False
        return any(all(map(has, needed)) for needed in self.recognise)

    def meaning(self, texts: Iterable[str]) -> tuple[str, str]:
        """Find the action that the longest matching phrase stands for, or nothing.

        `ignore` and `unsupported` come with their reason.
        """
        folded = [fold(text[:300]).replace("_", " ") for text in texts if text]
        for pattern, word, reason in self._phrases:
            if any(map(pattern.fullmatch, folded)):
                return word, reason
        return "", ""

    @cached_property
    def _column_keys(self) -> dict[str, list[str]]:
        return {name: [heading_key(each) for each in named] for name, named in self.columns.items()}

    @cached_property
    def _phrases(self) -> list[tuple[re.Pattern[str], str, str]]:
        listed = [(each, str(word), "") for word, named in self.actions.items() for each in named]
        for word, by_reason in (("ignore", self.ignore), ("unsupported", self.unsupported)):
            listed += [(each, word, why) for why, named in by_reason.items() for each in named]
        listed.sort(key=lambda item: -len(item[0].replace("*", "")))
        return [(_wildcard(phrase), word, reason) for phrase, word, reason in listed]


def _fits(headings: list[str], shape: list[str]) -> bool:
    """Tell whether a row has a shape's width, and its blanks and ISIN in the same places."""
    if len(headings) < len(shape) or any(headings[len(shape) :]):
        return False
    for heading, expected in zip(headings, shape, strict=False):
        if bool(heading) != bool(expected):
            return False
        if any((mark in expected) != (mark in heading.upper()) for mark in ("ISIN", "/ISIN")):
            return False
    return True


def _wildcard(phrase: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, fold(phrase).replace("_", " ").split("*"))))


def split_unit(heading: str) -> tuple[str, str]:
    """Split `Total (GBP)` into its name and its currency."""
    found = len(heading) < 80 and _UNIT_AT_END.fullmatch(heading)
    if found and (unit := currency_named(found[2] or found[3])):
        return found[1], unit
    return heading, ""


def inherit(data: Mapping[str, Any], parent: Profile) -> dict[str, Any]:
    """Lay a profile's keys over its parent's. Columns and phrases add to the parent's."""
    merged = parent.model_dump(exclude={"recognise", "extract", "extends"}) | dict(data)
    merged.setdefault("extract", [each.pattern for each in parent.extract])
    for key in ("actions", "ignore", "unsupported", "columns"):
        if isinstance(own := data.get(key), dict):
            merged[key] = _own_first(own, getattr(parent, key))
    return merged


def _own_first(own: Mapping[str, object], inherited: Mapping[str, list[str]]) -> dict[str, Any]:
    merged = {name: _as_list(words) for name, words in own.items()}
    for name, words in inherited.items():
        merged[name] = [*merged.get(name, ()), *words]
    return merged


@cache
def built_in() -> tuple[Profile, ...]:
    """Load the profiles that ship with openinvest, the most particular first."""
    folder = files("openinvest.formats") / "profiles"
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    general: list[Profile] = []
    particular: list[Profile] = []
    for path in sorted(folder.iterdir(), key=lambda p: (p.name != "generic.yaml", p.name)):
        for data in yaml.load_all(path.read_text("utf-8"), loader):
            parent = next((each for each in general if each.name == data.get("extends")), None)
            if parent:
                data = inherit(data, parent)
            profile = Profile.model_validate(data)
            if path.name == "generic.yaml":
                general.append(profile)
            else:
                particular.append(profile)
    particular.sort(key=lambda profile: profile.name == "openinvest")
    return (*particular, *general)
