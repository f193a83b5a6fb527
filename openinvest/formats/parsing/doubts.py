"""Signs that a table is only half read: columns that matter, and sums that do not add up."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from openinvest.formats.parsing.profile import SUM_FIELDS, Profile, built_in
from openinvest.formats.parsing.records import Table
from openinvest.formats.parsing.row import Reading
from openinvest.formats.parsing.sequence import check_balances, oldest_first
from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.formats.parsing.tickers import listed_symbol
from openinvest.model.errors import InvestError, Problem, located
from openinvest.model.messages import Flag, Message, listed
from openinvest.model.money import ZERO, is_currency, major_unit, tidy
from openinvest.model.tables.numbers import SHARED_SIGNS, currency_named
from openinvest.model.tables.words import fold

FEE_WORDS = re.compile(
    r"fees?\b|\bcomm(is|\b)|brokerage|charges?\b|\blev(y|ies)|costs\b|gebuh?e?h?r|provision|spesen"
    r"|entgelt|kosten|courtage|frais|comis|avgift|gebyr|kurtasje|prowizja|费|費|佣金|手数料|수수료"
)
TAX_WORDS = re.compile(
    r"tax(es)?\b|withh|\bwht\b|\bduty|\bstamp|\bvat\b|\bgst\b|steuer|belasting|impot|impuesto"
    r"|impost[ao]|ritenuta|skatt?\b|podatek|税|稅|세금"
)
NET_WORDS = re.compile(
    r"\bnet\b|netto|\bneto\b|settle\w* (amount|value)|净额|淨額|实[付收]|實[付收]"
)
CURRENCY_WORDS = re.compile(
    r"currency|\bccy\b|wa?e?hrung|devise|divisa|moneda|moeda|valuta\b|waluta|币|幣|通貨|통화"
)
_NOT_A_SUM = re.compile(
    r"%|\b(rate|bps|percent(age)?|year|lot|id|no|number|code|date|per|price|gain|profit|base)\b"
    r"|(?<!um)satz|率"
)
_FIGURE = re.compile(r"(?=.*[1-9])[-+($€£ ]*\d[\d ]*(?:[.,]\d+){0,2}[) ]*")
_TRADES = (Kind.TRADE, Kind.OUTSIDE_TRADE)
_WITH_CASH = (*_TRADES, Kind.CASH, Kind.DIVIDEND, Kind.INTEREST, Kind.FEE, Kind.TAX)
_CENTS = Decimal("0.02")
_SLACK = Decimal("0.02")
"""How far a trade's cash may be from units times price, as a share of it."""
_FLAT_FEE = 15
"""The most that a sum after fees may hide, where no column gives the fee."""


def find_doubts(table: Table, readings: Sequence[Reading], file: str) -> list[Problem]:
    """List what shows that the table's cash or currencies would be booked wrongly.

    A doubt that has a `currency` stands only if the books would take another for its `symbol`.
    """
    booked = [each for each in readings if each.entry.kind in _WITH_CASH]
    doubts: list[Problem] = []
    for index, heading in table.unread().items():
        doubts += _unread_sum(booked, index, heading, file)
        doubts += _unread_currency(booked, index, heading, file)
    doubts += _signs_against_currency(booked, file)
    if _is_home_made(table.profile):
        doubts += _sums_that_differ(booked, file)
        doubts += _net_or_gross(table, booked, file)
        doubts += _sales_that_pay(booked, file)
    return doubts


def unread_figures(table: Table, file: str) -> list[Problem]:
    """Point out columns of figures under unknown headings, which may be fees or taxes."""
    if table.profile.name not in ("generic", "openinvest"):
        return []
    names = [
        heading
        for index, heading in table.unread().items()
        if any(_FIGURE.fullmatch("".join(line.cells[index : index + 1])) for line in table.lines)
    ]
    if not names:
        return []
    line = table.headings.number
    headings = listed(map(repr, names))
    reason = Message("the figures under {headings} are not read", headings=headings)
    hint = Message("If they matter, use a heading from docs/import.md, such as fee or tax.")
    return [Problem("unread_columns", located(file, line, reason), hint, file, line)]


def mostly_unread(table: Table, entries: Sequence[Entry], file: str) -> list[Problem]:
    """Suggest a profile where everyday headings leave most of the rows unsupported."""
    if table.profile.name != "generic":
        return []
    unsupported = sum(entry.kind is Kind.UNSUPPORTED for entry in entries)
    if unsupported < 3 or 2 * unsupported <= len(entries):
        return []
    reason = Message("most rows cannot be read by their everyday headings")
    hint = Message("Add {draft} to start a profile for it.", draft=Flag("draft_profile"))
    return [Problem("profile_needed", located(file, None, reason), hint, file)]


def heading_words(heading: str) -> str:
    """Spell a heading as plain words, however it joins them: `FxFee` and `fx_fee` alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", heading[:200])
    return fold(spaced)


def _is_home_made(profile: Profile) -> bool:
    return profile.name in ("generic", "openinvest") or profile not in built_in()


def _doubt(code: str, file: str, line: int, reason: str, hint: str) -> Problem:
    return Problem(code, located(file, line, reason), hint, file, line)


def _rename(heading: str) -> Message:
    return Message(
        "Rename the heading to {heading}, or name the column in a profile: {draft} starts one.",
        heading=heading,
        draft=Flag("draft_profile"),
    )


def _unread_sum(
    readings: Sequence[Reading], index: int, heading: str, file: str
) -> Iterator[Problem]:
    """Find the first row whose cash leaves out an unread fee or tax, or is not its net amount."""
    words = heading_words(heading)
    is_net = NET_WORDS.search(words)
    is_tax = TAX_WORDS.search(words)
    if _NOT_A_SUM.search(words) or not (is_net or is_tax or FEE_WORDS.search(words)):
        return
    for reading in readings:
        size = _size_at(reading, index)
        if not size or _is_accounted_for(reading, size):
            continue
        reason = Message(
            "{text} under {heading!r} is not read, so the row's cash would be wrong",
            text=reading.record.at(index),
            heading=heading,
        )
        remedy = _rename("fee")
        if is_net:
            remedy = _rename("net amount")
        elif is_tax:
            remedy = _rename("tax")
        yield _doubt("unread_columns", file, reading.entry.line, reason, remedy)
        return


def _size_at(reading: Reading, index: int) -> Decimal:
    try:
        number, _ = reading.record.spelling.money(reading.record.at(index), "")
    except InvestError:
        return ZERO
    return abs(number or ZERO)


def _is_accounted_for(reading: Reading, size: Decimal) -> bool:
    """Tell whether a row's cash is right without an unread figure.

    It is if the file states the cash after charges, or the figure repeats what was read.
    """
    entry = reading.entry
    source = _source(reading)
    if source == "cash" or (source == "total" and entry.kind not in _TRADES):
        return True
    cash = abs(entry.cash + sum(part.cash for part in entry.parts))
    read = [cash, abs(entry.cash)]
    if entry.kind in _TRADES and entry.price:
        read.append(abs(cash - abs(entry.units) * entry.price))
        if source and read[-1] - entry.fee >= size - _CENTS > 0:
            return True  # the sum has it, beside the charges that were read
    elif source == "total":
        return True
    if entry.fee or entry.tax:
        read.append(entry.fee + abs(entry.tax))
    return any(abs(size - each) <= min(_CENTS, size / 10) for each in read)


def _source(reading: Reading) -> str:
    """Name the field that gave a row's sum of money, if any did."""
    name = reading.record.first_filled(SUM_FIELDS)
    if name in ("debit", "credit"):
        return "cash"
    return name


def _unread_currency(
    readings: Sequence[Reading], index: int, heading: str, file: str
) -> Iterator[Problem]:
    """Find the rows that an unread column gives another currency than they are read in."""
    words = heading_words(heading)
    is_named = CURRENCY_WORDS.search(words)
    cells = {each.record.at(index) for each in readings} - {""}
    if not is_named and not all(cell.isupper() and is_currency(cell) for cell in cells):
        return
    is_of_a_charge = FEE_WORDS.search(words) or TAX_WORDS.search(words)
    seen = set()
    for reading in readings:
        entry = reading.entry
        record = reading.record
        shown = major_unit(currency_named(record.at(index)))[0]
        if not is_currency(shown) or shown in (entry.currency, entry.price_currency):
            continue
        is_stated = record.text("currency") or record.money(_source(reading) or "price")[1]
        if is_stated and not (is_of_a_charge and (entry.fee or entry.tax)):
            continue
        reason = Message(
            "{text} under {heading!r} is not read, so the row would be in another currency",
            text=record.at(index),
            heading=heading,
        )
        remedy = _rename("currency")
        if is_of_a_charge:
            remedy = _rename("fee currency")
        if entry.currency:
            yield _doubt("unread_columns", file, entry.line, reason, remedy)
            return
        symbol = listed_symbol(entry.security) or entry.security.label
        if (symbol, shown) not in seen:
            seen.add((symbol, shown))
            message = located(file, entry.line, reason)
            yield Problem("unread_columns", message, remedy, file, entry.line, symbol, shown)


def _signs_against_currency(readings: Sequence[Reading], file: str) -> Iterator[Problem]:
    """Find the first row whose currency a sign such as `$` overrules. A foreign trade's may."""
    for reading in readings:
        record = reading.record
        if (
            not record.has_shared_sign
            or not record.text("currency")
            or _is_converted(reading.entry)
        ):
            continue
        for name in filter(None, (_source(reading), "price", "fee", "tax")):
            try:
                number, sign = record.money(name)
            except InvestError:
                continue  # such a row has no use for the cell
            if not number or sign not in SHARED_SIGNS:
                continue
            read = reading.unit(sign)[0]
            if read != reading.unit("")[0]:
                reason = Message(
                    "{text} is read as {read}, but the row's currency is {stated}",
                    text=record.text(name),
                    read=read,
                    stated=record.text("currency"),
                )
                hint = Message("Write the currency's code in place of the sign, or take it off.")
                yield _doubt("amounts_differ", file, reading.entry.line, reason, hint)
                return


def _is_converted(entry: Entry) -> bool:
    """Tell whether a trade's cash shows that its price is in another currency."""
    if not entry.price_currency or not entry.price:
        return False
    paid = abs(entry.cash + entry.fee)
    return abs(paid - abs(entry.units) * entry.price) > paid * _SLACK


def _sums_that_differ(readings: Sequence[Reading], file: str) -> Iterator[Problem]:
    """Find the first trade whose sum is not units times price, give or take its charges."""
    for reading in readings:
        entry = reading.entry
        if entry.kind not in _TRADES or entry.price_currency or not entry.price:
            continue
        if not _source(reading) or entry.cancels or _adds_up(reading, entry.price):
            continue
        reason = Message(
            "{units} at {price} with its charges does not come to {cash}",
            units=tidy(abs(entry.units)),
            price=tidy(entry.price),
            cash=tidy(abs(entry.cash)),
        )
        hint = Message(
            "If the sum is in another currency than the price, add a price currency column. "
            "Otherwise correct the row."
        )
        yield _doubt("amounts_differ", file, entry.line, reason, hint)
        return


def _adds_up(reading: Reading, price: Decimal) -> bool:
    entry = reading.entry
    units = abs(entry.units)
    side = entry.units.compare(ZERO)
    paid = -side * (entry.cash + entry.fee) - entry.accrued
    rounding = units * _last_digit(price) + price * _last_digit(units) + _CENTS
    for scale in (1, 100):  # a price may be in pence, or in percent of face value
        gap = paid - units * price / scale
        if abs(gap) <= abs(paid) * _SLACK + rounding / scale:
            return True
    hidden_fee = side * (paid - units * price)
    return not entry.fee and 0 < hidden_fee <= _FLAT_FEE


def _last_digit(number: Decimal) -> Decimal:
    """Give how much rounding may have changed a number that has decimals."""
    places = number.as_tuple().exponent
    if not isinstance(places, int) or places >= 0:
        return ZERO
    return Decimal(5).scaleb(places - 1)


def _sales_that_pay(readings: Sequence[Reading], file: str) -> Iterator[Problem]:
    """Find the first sale whose sum is negative, in a file where that of a purchase is too."""
    trades = [each for each in readings if each.entry.kind in _TRADES and not each.entry.cancels]
    received = (each for each in trades if each.entry.units < 0 < each.entry.cash)
    sales = [each for each in received if _signed_sum(each) < 0]
    if sales and any(each.entry.units > 0 and _signed_sum(each) < 0 for each in trades):
        reason = Message("the sale's sum is negative, like a purchase's, but is read as received")
        hint = Message("Check the row's action and its sign.")
        yield _doubt("amounts_differ", file, sales[0].entry.line, reason, hint)


def _signed_sum(reading: Reading) -> Decimal:
    return reading.record.number(_source(reading)) or ZERO


def _net_or_gross(table: Table, readings: Sequence[Reading], file: str) -> Iterator[Problem]:
    """Find the first amount that is taken to be before its charges, in a file that suggests not.

    Amounts that are signed as cash moves, or that other rows show to be net, suggest it.
    """
    if table.profile.name == "openinvest" or "amount" not in table.columns:
        return
    charged = [
        each
        for each in readings
        if (each.entry.fee or each.entry.tax) and _source(each) == "amount"
    ]
    priced = [each for each in charged if each.entry.kind in _TRADES and each.entry.price]
    unpriced = [each for each in charged if not each.entry.price]
    open_ended = [each for each in unpriced if not _shows_gross(each)]
    if not open_ended or _balances_agree([each.entry for each in readings]):
        return
    first = open_ended[0]
    suggests_net = first.signed
    if priced:
        suggests_net = any(abs(each.entry.cash) == _amount(each) for each in priced)
    if not suggests_net:
        return
    heading = table.headings.cells[table.columns["amount"][0]]
    reason = Message(
        "{text} under {heading!r} could be before or after the row's fee and tax",
        text=first.record.text("amount"),
        heading=heading,
    )
    hint = Message("Rename the heading to net amount if it is after them, or else to gross.")
    yield _doubt("amounts_differ", file, first.entry.line, reason, hint)


def _amount(reading: Reading) -> Decimal:
    return reading.size("amount")


def _shows_gross(reading: Reading) -> bool:
    """Tell whether a dividend's amount is its units times its price."""
    worth = (reading.record.number("units") or ZERO) * (reading.money("price")[0] or ZERO)
    return abs(abs(worth) - _amount(reading)) <= _CENTS


def _balances_agree(entries: list[Entry]) -> bool:
    runs = list(check_balances(oldest_first(entries, usually_newest_first=False)))
    return bool(runs) and not any(run.difference for run in runs)
