"""Reading tables of rows by their profiles."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from unicodedata import normalize

from openinvest.formats.brokers.markup import list_as_contract
from openinvest.formats.brokers.rules import RULES, Rules
from openinvest.formats.brokers.signs import read_charge_signs, read_signs
from openinvest.formats.parsing.doubts import find_doubts, mostly_unread, unread_figures
from openinvest.formats.parsing.meaning import DONE, read_meaning
from openinvest.formats.parsing.profile import Profile
from openinvest.formats.parsing.records import Record, Table
from openinvest.formats.parsing.row import Reading
from openinvest.formats.parsing.sequence import oldest_first
from openinvest.formats.parsing.spelling import Spelling
from openinvest.formats.parsing.statement import (
    A_TOTAL,
    Entry,
    Hints,
    Kind,
    Security,
    Statement,
)
from openinvest.formats.parsing.tickers import is_code, is_option
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.money import ZERO
from openinvest.model.tables.days import clock, looks_like_date
from openinvest.model.tables.numbers import SHARED_SIGNS, currency_named
from openinvest.model.tables.rows import Line
from openinvest.model.tables.words import fold

_TOTAL = re.compile(r".*\b(sub)?totals?\b.*|balance|cost|summe|gesamt\w*|[合总小]计.*|汇总.*")
_NOT_DONE = re.compile(r"cancel|reject|pending|expired|failed|storn|draft|void|撤单|已撤|废单|未成")
_AS_OF = re.compile(
    r"(?:as of|downloaded)\b.*?"
    r"(\d+/\d+/\d+|\d{4}-\d\d-\d\d|[a-z]{3}-\d\d-\d{4}|\d\d? [a-z]{3,9}\.? \d{4})"
)
_CANCELLING = re.compile(r"(?<![a-z])(?:cancel(?:l?ed|lation)?|storno|stornierung)(?![a-z])|冲正")
_DIGIT = re.compile(r"\d")
_TRADES = ("buy", "sell")
_WITHOUT_BALANCES = (Kind.IGNORED, Kind.POSITION, Kind.ACTIVITY)
_MONEY = ("cash", "total", "amount", "gross", "debit", "credit", "units", "price", "value")


def read_tables(tables: Sequence[Table], file: str, hints: Hints, separator: str) -> Statement:
    """Read one statement from the tables of one file. `separator` is empty for a workbook."""
    profile = tables[0].profile
    spelling = Spelling(file, hints)
    # A file saved again with semicolons has usually had its decimal mark changed too.
    usual = profile.decimal
    if separator == ";" and usual == "point":
        usual = ""
    spelling.settle_numbers((cell for table in tables for cell in table.figures()), usual)
    records = [[_record(table, line, spelling) for line in table.lines] for table in tables]
    every = [record for run in records for record in run]
    spelling.settle_dates(((r.line.number, r.text("date")) for r in every), profile.date_order)
    entries = [_stray(line) for line in tables[0].above if _holds_data(line)]
    doubts = []
    for table, run in zip(tables, records, strict=True):
        readings = list(_read_table(table, run, hints))
        entries += oldest_first([each.entry for each in readings], table.profile.newest_first)
        doubts += find_doubts(table, readings, file)
    if stated := _stated_day(tables, spelling):
        for entry in entries:
            if entry.kind is Kind.POSITION and not entry.day:
                entry.day = stated
    RULES[profile.rules].finish(entries)
    problems = [*spelling.problems, *mostly_unread(tables[0], entries, file)]
    if not any(doubt.code == "unread_columns" and not doubt.currency for doubt in doubts):
        problems += unread_figures(tables[0], file)
    return Statement(file, profile.name, entries, profile.account, problems, doubts=doubts)


def _record(table: Table, line: Line, spelling: Spelling) -> Record:
    record = Record(table, line, spelling)
    for pattern in table.profile.extract:
        for text in (*record.texts("action"), *record.texts("detail")):
            if found := pattern.search(text[:400]):
                drawn = {name: value for name, value in found.groupdict().items() if value}
                record.supply(drawn | record.found)
    return record


def _read_table(table: Table, records: list[Record], hints: Hints) -> Iterator[Reading]:
    profile = table.profile
    rules = RULES[table.profile.rules]
    meanings: dict[tuple[str, ...], tuple[str, str, bool]] = {}
    words = []
    for record in records:
        texts = (record.text("action"), *record.texts("detail"))
        if texts not in meanings:
            meanings[texts] = _meaning(profile, texts)
        words.append(meanings[texts])
    actions = [word for word, _, _ in words]
    signed, backwards = read_signs(table, records, actions)
    pairs = zip(records, words, strict=True)
    taken_back = backwards | {record.line.number for record, (_, _, cancels) in pairs if cancels}
    charge_signs = read_charge_signs(table, records, actions, taken_back, signed=signed)
    currency = hints.currency or profile.currency or ""
    for record, (word, reason, cancels) in zip(records, words, strict=True):
        entry = Entry(record.line.number, Kind.UNSUPPORTED, reason=reason, cancels=cancels)
        is_backwards = entry.line in backwards
        reading = Reading(record, entry, word, signed, currency, is_backwards, charge_signs[word])
        try:
            if _read_row(reading, rules):
                yield reading
        except InvestError as error:
            entry.cash = ZERO
            entry.balance = None
            entry.parts = []
            entry.cancels = False
            entry.leave_out(Kind.UNSUPPORTED, error.message)
            yield reading


def _meaning(profile: Profile, texts: tuple[str, ...]) -> tuple[str, str, bool]:
    """Find a row's word and reason, and whether it takes a trade back, as `Cancel Buy` does."""
    word, reason = profile.meaning(texts)
    rest, cancels = _CANCELLING.subn("", fold(texts[0][:300]))
    if not cancels or word not in ("", *_TRADES):
        return word, reason, False
    cancelled = word or profile.meaning([rest.strip(" -_:()")])[0]
    if cancelled in _TRADES:
        return cancelled, "", True
    return word, reason, False


def _read_row(reading: Reading, rules: Rules) -> bool:
    """Fill in the entry. False for a title, a footnote or another line that holds no figures."""
    record = reading.record
    entry = reading.entry
    profile = record.table.profile
    is_position = profile.otherwise == "position"
    if not any(map(looks_like_date, record.texts("date"))):
        figures = any(_DIGIT.search(record.text(name)) for name in _MONEY)
        if not figures and not _holds_data(record.line) and not reading.word:
            return False
        if _is_total(record, is_position=is_position):
            entry.leave_out(Kind.IGNORED, A_TOTAL)
            return True
    _check_width(record)
    _identify(reading, dated=not is_position or bool(record.text("date")))
    _choose_word(reading)
    rules.before(reading)
    if reading.word == "ignore":
        entry.leave_out(Kind.IGNORED, entry.reason)
        return True
    if reading.word == "option" and is_position:
        entry.units = record.number("units") or ZERO
        list_as_contract(entry)
    elif reading.word != DONE:
        read_meaning(reading)
    entry.currency = entry.currency or reading.unit("")[0]
    if entry.kind not in _WITHOUT_BALANCES:
        _read_balances(reading)
    rules.after(reading)
    return True


def _is_total(record: Record, *, is_position: bool) -> bool:
    """Tell whether a row with no date is a total. A position with units is none."""
    label = record.text("date")
    if is_position:
        label = label or record.text("symbol")
    label = label or next(filter(None, record.line.cells))
    if is_position and record.text("units"):
        return False
    return bool(_TOTAL.fullmatch(fold(label).rstrip(":：")))


def _check_width(record: Record) -> None:
    cells = record.line.cells
    headings = record.table.headings.cells
    if len(cells) == len(headings):
        return
    if any(cells[len(headings) :]):
        raise InvestError(
            Message("the row has more cells than there are headings; quote any that hold commas")
        )
    lines = record.table.lines
    needed = record.table.width
    is_short = record.line is lines[-1] and len(cells) < needed and len(lines) > 3
    if is_short and all(len(line.cells) >= needed for line in lines[:-1]):
        raise InvestError(
            Message("the last row is shorter than the others, so the file may be cut off")
        )


def _identify(reading: Reading, *, dated: bool) -> None:
    record = reading.record
    entry = reading.entry
    entry.note = record.text("note")
    if dated:
        when = record.text("date")
        if not when:
            raise InvestError(Message("the row has no date"))
        entry.day, time, entry.written = record.spelling.moment(when)
        entry.time = time or clock(record.text("time"))
    entry.account = record.text("account")
    entry.id = record.text("id")
    entry.group = record.text("group")
    if named := record.text("currency"):
        code = currency_named(named)
        if not code:
            raise InvestError(Message("{text!r} is not a currency", text=named[:20]))
        if code in SHARED_SIGNS:
            code = reading.unit(code)[0]
        reading.currency = code
    entry.security = _security(reading)


def _security(reading: Reading) -> Security:
    record = reading.record
    profile = record.table.profile
    return _security_named(
        record.text("symbol"),
        record.text("code"),
        record.text("name"),
        record.text("exchange") or profile.exchange,
        reading.unit(record.money("price")[1])[0],
        profile.tickers,
    )


@lru_cache(maxsize=4096)  # the same few recur on row after row
def _security_named(
    symbol_cell: str, code_cell: str, name: str, exchange: str, listed_in: str, tickers: str
) -> Security:
    ticker, code = _ticker_and_code(symbol_cell, code_cell)
    symbol = ""
    if tickers == "yahoo":
        symbol = ticker
    return Security(ticker, code, name, exchange, listed_in, symbol)


def _ticker_and_code(symbol_cell: str, code_cell: str) -> tuple[str, str]:
    """Spell a row's ticker and code plainly. A code in the ticker's column counts as a code."""
    code = normalize("NFKC", code_cell).upper()
    ticker = normalize("NFKC", symbol_cell).upper()
    ticker = re.sub(r"^'?(\d+)(?:\.0)?$", r"\1", ticker)  # a code that was saved as a number
    if is_code(ticker):
        return "", code or ticker
    return ticker, code


def _choose_word(reading: Reading) -> None:
    record = reading.record
    entry = reading.entry
    profile = record.table.profile
    action = record.text("action")
    if not reading.word and profile.otherwise and (profile.otherwise == "position" or not action):
        reading.word = profile.otherwise
    security = entry.security
    status = record.text("status")
    if status and _NOT_DONE.search(fold(status)):
        reading.ignore(Message("its status is {status}", status=status))
    elif reading.word != "ignore" and is_option(security, record.text("asset_type")):
        reading.word = "option"
        entry.reason = ""
    elif not reading.word:
        reading.word = "unsupported"
        entry.reason = Message("it has no action")
        if action:
            entry.reason = Message("{action!r} is not a known action", action=action[:60])
    elif profile.cash_funds and _is_among(security, profile.cash_funds):
        _treat_as_cash(reading)


def _is_among(security: Security, names: Iterable[str]) -> bool:
    return not {fold(security.ticker), fold(security.name)}.isdisjoint(map(fold, names))


def _treat_as_cash(reading: Reading) -> None:
    """Read a fund that the broker sweeps cash into as that cash, and its dividends as interest."""
    if reading.word in ("buy", "sell", "trade"):
        reading.ignore(Message("a move between cash and the fund that holds it"))
    elif reading.word == "dividend":
        reading.word = "interest"
    elif reading.word == "position":
        reading.word = "cash_position"
    reading.entry.security = Security()


def _read_balances(reading: Reading) -> None:
    entry = reading.entry
    if entry.kind is not Kind.TRADE and not entry.price_currency and entry.security:
        # Income may be paid in any currency, so only a price shows the listing's.
        priced = bool(reading.record.money("price")[1]) or entry.price is not None
        if not priced:
            entry.security = _listed_in(entry.security, "")
    elif not entry.security.currency:
        entry.security = _listed_in(entry.security, entry.price_currency or entry.currency)
    if _DIGIT.search(reading.record.text("balance")):
        entry.balance = reading.record.number("balance")
    entry.units_balance = reading.record.number("units_balance")


@lru_cache(maxsize=4096)
def _listed_in(security: Security, currency: str) -> Security:
    return replace(security, currency=currency)


def _holds_data(line: Line) -> bool:
    """Tell whether a line outside the table, or in one cell, looks like a transaction."""
    pieces = [piece for cell in line.cells for piece in re.split(r"[;\t|,]", cell) if piece]
    return len(pieces) > 2 and looks_like_date(pieces[0])


def _stray(line: Line) -> Entry:
    return Entry(line.number, Kind.UNSUPPORTED, reason=Message("the row comes before the headings"))


def _stated_day(tables: Sequence[Table], spelling: Spelling) -> date | None:
    """Find the day of a list of positions, from its title or footer."""
    for line in (*tables[0].above, *tables[-1].lines[-3:]):
        if found := _AS_OF.search(" ".join(line.cells).lower()):
            try:
                return spelling.moment(found[1]).day
            except InvestError:
                continue
    return None
