"""Interactive Brokers' rows, by their Flex names, whichever of its files they came from."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

from openinvest.formats.brokers.markup import Item, read_items
from openinvest.formats.parsing.meaning import OPTION, SHORT
from openinvest.formats.parsing.sequence import by_time
from openinvest.formats.parsing.statement import Entry, Kind, Security
from openinvest.formats.parsing.tickers import is_isin, is_option
from openinvest.model.errors import InvestError
from openinvest.model.money import ZERO, is_currency, round_price
from openinvest.model.tables.days import clock

DATES = ("tradedate", "datetime", "date", "settledate", "reportdate")
NUMBERS = ("quantity", "tradeprice", "proceeds", "amount", "ibcommission", "netcash")

_SUBJECT = re.compile(r"([^\s(]+(?: [A-Z])?) ?\((\w+)\)")
_OBJECT = re.compile(r"(.*)\(([^,()]+), (.*), (\w+)\)")
_SPLIT = re.compile(r"split ([1-9][\d]*(?:\.\d+)?) for ([1-9]\d*(?:\.\d+)?)", re.IGNORECASE)
_CASH_KINDS = (
    (re.compile(r"withholding|tax|\bvat\b|\bgst\b"), Kind.TAX),
    (re.compile(r"dividend"), Kind.DIVIDEND),
    (re.compile(r"interest"), Kind.INTEREST),
    (re.compile(r"fee|commission"), Kind.FEE),
    (re.compile(r"deposit|withdraw"), Kind.CASH),
)
_OTHER_LEVELS = re.compile(r"\w*(LOT|SUMMARY|WASH_?SALE|ALLOCATION|TOTAL)S?")
_LEVELS = {
    "trade": ("EXECUTION", "ORDER", "TRADE"),
    "position": ("SUMMARY", "LOT"),
    **dict.fromkeys(("cash", "action", "transfer"), ("DETAIL", "TRANSFER", "SUMMARY")),
}
"""The levels of detail that repeat one another, the one to read first."""


def read_entries(items: Sequence[Item]) -> list[Entry]:
    """The entries of a report's items, oldest first."""
    present = {(item.kind, item.text("levelofdetail").upper()) for item in items}
    wanted = {
        kind: next((level for level in levels if (kind, level) in present), "")
        for kind, levels in _LEVELS.items()
    }

    def read(item: Item, entry: Entry) -> None:
        level = item.text("levelofdetail").upper()
        if item.kind not in _READERS:
            entry.leave_out(Kind.IGNORED, f"{item.kind[:50]} lists no transactions of its own")
        elif level and item.kind in wanted and level != wanted[item.kind]:
            if not _OTHER_LEVELS.fullmatch(level) and level not in _LEVELS[item.kind]:
                raise InvestError(f"{level[:30]!r} is not a known level of detail")
            entry.leave_out(Kind.IGNORED, "it repeats other rows in more or less detail")
        elif any(
            item.text(n).startswith("Total") for n in ("currency", "assetcategory", "subtitle")
        ):
            entry.leave_out(Kind.IGNORED, "a total")
        else:
            _identify(item, entry)
            _READERS[item.kind](item, entry)

    entries = by_time(read_items(items, read))
    _use_latest_names(entries)
    return [*_opening_balances(items, entries), *entries]


def _identify(item: Item, entry: Entry) -> None:
    item.date_entry(entry, *DATES, "todate")
    entry.time = entry.time or clock(item.text("tradetime") or item.text("datetime")[8:])
    entry.account = item.text("accountid")
    entry.id = item.text("transactionid", "tradeid")
    entry.currency = item.currency("currency") if item.kind != "grant" else ""
    named = _SUBJECT.match(item.text("description")) if item.kind != "trade" else None
    ticker = item.text("symbol") or (named[1] if named else "")
    code = item.text("isin", "cusip") or (named[2] if named and is_isin(named[2]) else "")
    priced = item.kind != "cash"
    entry.security = Security(
        _ticker(ticker),
        code,
        item.text("description") if item.kind in ("trade", "position") else "",
        item.text("listingexchange"),
        entry.currency if priced or not code else "",
        kind="bond" if re.search("bond|bill", item.text("assetcategory").lower()) else "",
    )


def _ticker(text: str) -> str:
    """Without the marks of a corporate action in progress, or the lower-case mark of a venue."""
    text = re.sub(r"\.(OLD|NEW)\d*$", "", text)
    return re.sub(r"(?<=[A-Z\d])[a-z]$", "", text).upper()


def _is_derivative(item: Item, entry: Entry) -> bool:
    return is_option(entry.security, item.text("assetcategory")) or bool(item.text("putcall"))


def _trade(item: Item, entry: Entry) -> None:
    entry.units = item.needed("quantity")
    entry.price = item.number("tradeprice") or None
    if item.text("buysell") == "SELL":
        entry.units = -abs(entry.units)
    proceeds = item.number("proceeds")
    money = item.number("trademoney")
    if proceeds is None:
        worth = _worth(item, entry) if money is None else abs(money)
        proceeds = -worth if entry.units > 0 else worth
    if item.text("assetcategory").lower() in ("fut", "futures", "cfd", "cfds"):
        proceeds = ZERO  # their notional value is never paid
    charged_in = item.text("ibcommissioncurrency") or entry.currency
    commission = item.size("ibcommission")
    taxes = item.size("taxes", "tax")
    base, _, quote = entry.security.ticker.partition(".")
    is_exchange = is_currency(base) and is_currency(quote)
    if commission and (charged_in != entry.currency or is_exchange):
        entry.add_part(Kind.FEE, commission, charged_in).group = ""
        commission = ZERO
    entry.kind = Kind.TRADE
    entry.cash = proceeds + commission + taxes
    entry.fee = max(-commission - taxes, ZERO)
    if is_exchange:
        entry.kind = Kind.EXCHANGE
        entry.group = f"line {item.line}"
        entry.currency = quote
        entry.add_part(Kind.EXCHANGE, entry.units, base)
        entry.units = ZERO
        for each in (entry, *entry.parts):
            each.security = Security()
    else:
        _judge_trade(item, entry)


def _worth(item: Item, entry: Entry) -> Decimal:
    """Of a trade whose Flex query leaves out its proceeds."""
    multiplier = item.number("multiplier")
    if entry.security.kind == "bond" or (_is_derivative(item, entry) and not multiplier):
        raise InvestError("its price does not give its cash; add Proceeds to the Flex query")
    return abs(entry.units * item.needed("tradeprice") * (multiplier or 1))


def _judge_trade(item: Item, entry: Entry) -> None:
    if not entry.parts and item.size("netcash"):
        entry.cash = item.size("netcash")
    marks = set(item.text("opencloseindicator", "code").split(";"))
    if _is_derivative(item, entry):
        entry.leave_out(Kind.UNSUPPORTED, OPTION)
    elif not entry.security:
        reason = "it names no security or currency pair; add Symbol to the Flex query"
        entry.leave_out(Kind.UNSUPPORTED, reason)
    elif "Ca" not in marks and "(Ca.)" not in item.text("buysell"):
        entry.short = marks & {"O", "C"} == ({"O"} if entry.units < 0 else {"C"})


def _cash(item: Item, entry: Entry) -> None:
    entry.cash = item.needed("amount")
    entry.note = item.text("description")
    words = item.text("type").lower()
    kind = next((kind for pattern, kind in _CASH_KINDS if pattern.search(words)), None)
    if kind is None:
        entry.leave_out(Kind.UNSUPPORTED, f"{item.text('type')[:50]!r} is not a known kind of cash")
    elif kind is Kind.DIVIDEND and "return of capital" in entry.note.lower():
        entry.kind = Kind.RETURN_OF_CAPITAL
    else:
        entry.kind = kind


def _corporate_action(item: Item, entry: Entry) -> None:
    description = item.text("description")[:400]
    entry.kind = Kind.SWAP
    entry.units = item.size("quantity")
    entry.cash = item.size("proceeds")
    entry.group = entry.note = description
    if named := _OBJECT.fullmatch(description):
        entry.group = entry.note = named[1].strip()
        ticker = _ticker(item.text("symbol") or named[2])
        code = item.text("isin") or named[4]
        entry.security = replace(entry.security, ticker=ticker, code=code, name=named[3])
    if _is_derivative(item, entry):
        entry.leave_out(Kind.UNSUPPORTED, OPTION)
    elif split := _SPLIT.search(description):
        entry.ratio = Fraction(split[1]) / Fraction(split[2])
    elif "spinoff" in description.lower() and (parent := _SUBJECT.match(description)):
        entry.kind = Kind.SPINOFF
        entry.parent = Security(_ticker(parent[1]), parent[2], currency=entry.currency)
    elif "stock dividend" in description.lower() and not entry.cash and entry.units > 0:
        entry.kind = Kind.REWARD


def _transfer(item: Item, entry: Entry) -> None:
    """A cancellation keeps the direction of what it cancels, with the opposite sign."""
    leaves = item.text("direction").upper() == "OUT" and "Ca" not in item.text("code").split(";")
    units = item.size("quantity")
    cash = item.size("cashtransfer")
    entry.units = -abs(units) if leaves else units
    if not entry.units or not entry.security:
        entry.kind = Kind.CASH
        entry.cash = -abs(cash) if leaves else cash
        entry.units = ZERO
        entry.security = Security()
    elif _is_derivative(item, entry):
        entry.leave_out(Kind.UNSUPPORTED, OPTION)
    else:
        worth = item.size("cost") or item.size("positionamount")
        entry.kind, entry.price = Kind.TRANSFER, round_price(abs(worth / entry.units)) or None


def _levy(item: Item, entry: Entry) -> None:
    """A tax on a trade that its commission does not include."""
    entry.kind = Kind.TAX
    entry.cash = item.needed("amount")
    entry.note = item.text("description")


def _grant(item: Item, entry: Entry) -> None:
    entry.leave_out(Kind.UNSUPPORTED, "share grants are not read; record the units once they vest")


def _position(item: Item, entry: Entry) -> None:
    entry.kind = Kind.POSITION
    entry.units = item.needed("position", "quantity")
    entry.price = item.number("markprice")
    entry.value = item.number("positionvalue")
    if _is_derivative(item, entry) or entry.units < 0:
        entry.leave_out(Kind.UNSUPPORTED, OPTION if _is_derivative(item, entry) else SHORT)
    else:
        entry.cash = max(item.size("costbasismoney"), ZERO)


def _balance(item: Item, entry: Entry) -> None:
    entry.security = Security()
    entry.balance = item.needed("endingcash")
    entry.leave_out(Kind.IGNORED, "a balance, checked against ours")


def _opening_balances(items: Sequence[Item], entries: Sequence[Entry]) -> Iterator[Entry]:
    """A cash report's starting balances, placed before everything else."""
    first = min((entry.day for entry in entries if entry.day), default=None)
    closing = {e.line: e for e in entries if e.kind is Kind.IGNORED and e.balance is not None}
    for item in items:
        if first and item.kind == "balance" and item.line in closing:
            try:
                opening = item.needed("startingcash")
            except InvestError:
                continue
            yield replace(closing[item.line], day=first - timedelta(days=1), balance=opening)


def _use_latest_names(entries: Sequence[Entry]) -> None:
    """Call each listing by its last ticker, since a ticker changes without a corporate action."""
    priced = [e for e in entries if e.security.code and e.security.currency and e.security.ticker]
    latest: dict[tuple[str, str], Security] = {}
    for entry in sorted(priced, key=lambda each: each.kind is not Kind.SWAP):
        latest[entry.security.code, entry.security.currency] = entry.security
    for entry in priced:
        entry.security = latest[entry.security.code, entry.security.currency]


_READERS: dict[str, Callable[[Item, Entry], None]] = {
    "trade": _trade,
    "cash": _cash,
    "action": _corporate_action,
    "transfer": _transfer,
    "levy": _levy,
    "grant": _grant,
    "position": _position,
    "balance": _balance,
}
