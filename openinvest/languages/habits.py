"""How a language's readers expect a holding and a large total to be written."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Self

from openinvest.languages import wording_for
from openinvest.model.messages import ENGLISH, Rewording, Text, Wording, worded
from openinvest.model.money import (
    Figure,
    amount_text,
    as_decimal,
    at_rate,
    figure_text,
    grouped,
    millions_text,
    rounded,
)

WAN = 10_000
_WAN_FROM = 100_000
_YI = 100_000_000
_NAME_WIDTH = 24
_MAINLAND_MARKET = re.compile(r"^FUND:(?=\d{6}$)|(?<=^\d{6})\.(?:SS|SZ|BJ)$")


def is_chinese(wording: Wording) -> bool:
    """Tell whether a wording's readers have the habits of China's markets."""
    return wording.language.startswith("zh")


def wording_of_prose(words: str) -> Wording:
    """Choose Chinese for prose with more of its characters than Latin words, or else English."""
    if len(re.findall(r"[\u3400-\u9fff]", words)) > len(re.findall("[a-z]+", words)):
        return wording_for("zh")
    return ENGLISH


def counts_in_wan(wording: Wording) -> bool:
    """Tell whether a wording's readers want large totals in 万."""
    return is_chinese(wording) and not wording.full_totals


class Named(Text):
    """A holding by its code and its name: `600036.SS 招商银行`, or in Chinese `招商银行 600036`.

    English adds the name only where digits would tell a reader nothing.
    """

    symbol: str
    name: str

    def __new__(cls, symbol: str, name: str | None) -> Self:
        name = (name or "").removeprefix(symbol).strip()
        if len(name) > _NAME_WIDTH:
            name = name[: _NAME_WIDTH - 1] + "…"
        named = super().__new__(cls, _with_name(symbol, name, ENGLISH))
        named.symbol = symbol
        named.name = name
        return named

    def worded(self, wording: Wording) -> str:
        return _with_name(self.symbol, self.name, wording)


def _with_name(symbol: str, name: str, wording: Wording) -> str:
    if name and is_chinese(wording):
        return f"{name} {short_code(symbol)}"
    if name and any(map(str.isdigit, symbol)):
        return f"{symbol} {name}"
    return symbol


def short_code(symbol: str) -> str:
    """Give a mainland listing or fund its six digits alone, for where its name is shown too."""
    return _MAINLAND_MARKET.sub("", symbol)


class WithNames(Rewording):
    """Another wording, with a holding's name before each symbol that a sentence is about."""

    def __init__(self, plain: Wording, name_of: Callable[[str], str | None]) -> None:
        super().__init__(plain)
        self._name_of = name_of

    def symbol(self, symbol: str) -> str:
        return Named(symbol, self._name_of(symbol)).worded(self)


def with_names(wording: Wording, name_of: Callable[[str], str | None]) -> Wording:
    """Give the wording that names holdings in its sentences, if its readers expect that."""
    if is_chinese(wording):
        return WithNames(wording, name_of)
    return wording


class Naming(Text):
    """A sentence about a symbol, in which Chinese puts the holding's name before the code."""

    sentence: str
    holding: Named

    def __new__(cls, sentence: str, holding: Named) -> Self:
        naming = super().__new__(cls, sentence)
        naming.sentence = sentence
        naming.holding = holding
        return naming

    def worded(self, wording: Wording) -> str:
        said = self.sentence
        if isinstance(said, Text):
            said = said.worded(wording)
        before, symbol, after = around(said, self.holding.symbol)
        if symbol and is_chinese(wording) and self.holding.name not in said:
            return before + self.holding.worded(wording) + after
        return said


def around(text: str, symbol: str) -> tuple[str, str, str]:
    """Part a sentence as `partition` does, where a symbol stands alone and not in a command."""
    alone = rf"(?<![A-Za-z0-9]){re.escape(symbol)}(?![A-Za-z0-9])"
    found = re.search(alone, text.partition("`")[0])
    if found is None:
        return text, "", ""
    return text[: found.start()], symbol, text[found.end() :]


class Shortened(Text):
    """A sum of a million or more in short: `1.25m`, or in Chinese `125万`."""

    amount: Decimal

    def __new__(cls, amount: Decimal | float) -> Self:
        shortened = super().__new__(cls, millions_text(amount))
        shortened.amount = as_decimal(amount)
        return shortened

    def worded(self, wording: Wording) -> str:
        if not is_chinese(wording):
            return worded(millions_text(self.amount), wording)
        wan = rounded(self.amount / WAN)
        if abs(wan) * WAN >= _YI:
            return f"{grouped(rounded(wan / WAN))}亿"
        return f"{grouped(wan)}万"


class Total(Text):
    """A headline amount without its currency. From 100,000 up, Chinese counts in 万 and 亿."""

    amount: Figure

    def __new__(cls, amount: Figure, currency: str) -> Self:
        total = super().__new__(cls, amount_text(amount, currency))
        total.amount = amount
        return total

    def worded(self, wording: Wording) -> str:
        wan = at_rate(self.amount, 1 / WAN)
        if not counts_in_wan(wording) or wan is None or wan.is_nan() or abs(wan) * WAN < _WAN_FROM:
            return str(self)
        if abs(rounded(wan)) * WAN >= _YI:
            return f"{figure_text(wan / WAN)}亿"
        return f"{figure_text(wan)}万"
