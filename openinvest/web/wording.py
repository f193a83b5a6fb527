"""Template filters: figures and text as pages show them. An unknown figure is a dash."""

import re
from datetime import date, datetime
from decimal import Decimal
from urllib.parse import quote

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from openinvest.model.money import grouped, minor_unit, rounded, tidy
from openinvest.risk.rules import RULES

__all__ = [
    "commands",
    "day",
    "holding_url",
    "limit_value",
    "markdown",
    "moment",
    "money",
    "percent",
    "price",
    "quantity",
    "sentence",
    "share",
    "signed",
    "words",
]

_Figure = Decimal | float | None
_MISSING = "–"
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image"])
_WORDS = {"etf": "ETF", "a_share": "A-share", "void": "Undo", "ytd": "YTD", "fifo": "FIFO"}


def money(amount: _Figure, currency: str = "") -> str:
    """To the currency's minor unit, without its code."""
    if amount is None:
        return _MISSING
    return _minus(f"{rounded(amount, -minor_unit(currency).adjusted()):,f}")


def price(value: _Figure) -> str:
    """Two to four decimals, and more for a price too small to show in four."""
    if value is None:
        return _MISSING
    exact = Decimal(str(value))
    shown = tidy(rounded(exact, 2 if abs(exact) >= 100 else max(4, 3 - exact.adjusted())))
    return _minus(f"{shown:,.2f}" if shown == rounded(shown) else f"{shown:,f}")


def quantity(value: Decimal | None) -> str:
    if value is None:
        return _MISSING
    return _minus(grouped(rounded(value, 8)))


def percent(value: _Figure, places: int = 2) -> str:
    if value is None:
        return _MISSING
    return _minus(f"{rounded(value, places):,f}%")


def share(fraction: _Figure, places: int = 1) -> str:
    return percent(None if fraction is None else fraction * 100, places)


def signed(figure: str, *, arrow: bool = False, plain: bool = False) -> Markup:
    """A formatted change. Its sign, and perhaps an arrow, say what its colour says."""
    if not re.search("[1-9]", figure):
        return Markup('<span class="flat">{}</span>').format(figure)
    way, text = ("down", figure) if figure.startswith("−") else ("up", f"+{figure}")
    classes = "change" if plain else f"change {way}{' arrow' * arrow}"
    return Markup('<span class="{}">{}</span>').format(classes, text)


def limit_value(value: float | None, rule_id: str) -> str:
    """In the rule's own unit, large sums shortened."""
    if value is None:
        return _MISSING
    if RULES[rule_id].unit == "share":
        return share(value)
    for size, suffix in ((1e9, "bn"), (1e6, "m")):
        if abs(value) >= size:
            return _minus(f"{round(value / size, 1):,g}{suffix}")
    return _minus(RULES[rule_id].text(value))


def day(value: date | None) -> str:
    if value is None:
        return _MISSING
    return f"{value.day} {value:%b %Y}"


def moment(value: datetime | None) -> str:
    if value is None:
        return _MISSING
    return f"{day(value)}, {value:%H:%M}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def words(name: str) -> str:
    """`return_of_capital` as `Return of capital`."""
    return _WORDS.get(name) or sentence(name.replace("_", " "))


def commands(text: str) -> Markup:
    """Text with what stands between backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def markdown(text: str) -> Markup:
    """HTML in the text stays text, and no image is loaded."""
    aligned = re.sub(
        r'<(t[hd]) style="text-align:(\w+)">', r'<\1 class="\2">', _MARKDOWN.render(text)
    )
    return Markup(aligned)


def holding_url(symbol: str) -> str:
    return f"/holdings/{quote(symbol, safe='')}"


def _minus(text: str) -> str:
    return text.replace("-", "−")
