"""`import` and `prices import` read encodings, dates and numbers alike."""

import io
from datetime import date
from decimal import Decimal

import pytest
from openpyxl import Workbook

from openinvest.formats.parsing.statement import Hints
from openinvest.formats.reading import read_statement
from openinvest.model.errors import InvestError
from openinvest.services.books.workspace import Workspace
from openinvest.services.pricing.importing import import_prices
from tests.market.support import closes, codes, import_text, market
from tests.support import SHARED

TRADES = "date,action,symbol,units,price,currency,note\n"


def trade(day="2025-06-27", price="10", note=""):
    return f'{TRADES}"{day}",buy,KO,1,"{price}",USD,{note}\n'


def statement(content, **hints):
    return read_statement(content, "f.csv", Hints(**hints))


@pytest.fixture
def prices(tmp_path):
    def run(content, **options):
        path = tmp_path / "prices.csv"
        path.write_bytes(content)
        return import_prices(Workspace(), path, "KO", **options)

    return run


@pytest.mark.parametrize(
    ("written", "day"),
    [
        ("27-Jun-25", "2025-06-27"),
        ("2-Jan-62", "1962-01-02"),
        ("Friday, June 27, 2025", "2025-06-27"),
        ("3. März 2025", "2025-03-03"),
        ("6/27/25", "2025-06-27"),
        ("03.04.2025", "2025-04-03"),
        ("2025年6月27日", "2025-06-27"),
        ("20250627.0", "2025-06-27"),
        ("45835", "2025-06-27"),
    ],
)
def test_a_date_is_the_same_day_to_both(prices, written, day):
    assert str(statement(trade(day=written).encode()).entries[0].day) == day
    prices(f'Date,Close\n"{written}",10'.encode())
    assert closes("KO") == {day: 10}


@pytest.mark.parametrize("written", ["2025-06-1x", "202506021", "June 2025", "31/31/2025"])
def test_a_slip_in_a_date_is_refused_by_both(prices, written):
    assert "not a date" in statement(trade(day=written).encode()).entries[0].reason
    with pytest.raises(InvestError, match=r"line 2: .* not a date"):
        prices(f"Date,Close\n{written},10".encode())


def test_days_with_a_short_year_first_are_not_taken_for_years(prices):
    text = trade(day="25-06-26") + "25-06-27,buy,KO,1,10,USD,\n"
    with pytest.raises(InvestError, match="25-06-26 could have the year first or last"):
        statement(text.encode())
    assert statement(text.encode(), date_order="ymd").entries[0].day == date(2025, 6, 26)
    with pytest.raises(InvestError, match="25-06-26 could have the year first or last"):
        prices(b"Date,Close\n25-06-26,1\n25-06-27,1")


@pytest.mark.parametrize(
    "written", ["1.234,50", "1'234.50", "1 234,5", "US$1,234.50", "1234.5 USD", "１２３４.５"]
)
def test_a_number_is_the_same_to_both(prices, written):
    assert statement(trade(price=written).encode()).entries[0].price == Decimal("1234.5")
    prices(f'Date,Close\n2025-06-27,"{written}"'.encode())
    assert closes("KO") == {"2025-06-27": 1234.5}


def test_a_sign_that_is_not_the_rows_currency_is_pointed_out():
    text = "date,action,amount,currency\n2025-01-02,deposit,$5,EUR\n2025-01-03,deposit,$5,AUD\n"
    euros, dollars = statement(text.encode()).entries
    assert euros.caution == "a figure in $ is read as USD, though the row's currency is EUR"
    assert (euros.currency, dollars.currency, dollars.caution) == ("USD", "AUD", "")


def test_a_currency_beside_a_close_is_its_unit(bare_cli):
    import_text(bare_cli, "Date,Close\n2025-06-27,450 GBp", "--symbol VOD.L")
    assert (market().series("VOD.L").currency, closes("VOD.L")) == ("GBP", {"2025-06-27": 4.5})
    text = "Date,Close,Currency\n2025-06-27,HK$5,USD"
    assert "not in the row's currency" in import_text(bare_cli, text, "--symbol X", code=1)["error"]


@pytest.mark.parametrize(
    ("note", "saved_as", "named"),
    [
        ("台積電", "big5", "big5hkscs"),
        ("贵州茅台", "gbk", "gb18030"),
        ("トヨタ", "shift_jis", "cp932"),
        ("삼성전자", "euc-kr", "cp949"),
        ("Газпром", "cp1251", "cp1251"),
        ("Société Générale £5", "cp1252", "cp1252"),
        ("café", "cp1252", "cp1252"),
        ("台積電", "utf-16", "utf-16"),
    ],
)
def test_any_encoding_but_utf_8_is_read_and_named(note, saved_as, named):
    found = statement(trade(note=note).encode(saved_as))
    assert (found.entries[0].note, found.encoding) == (note, named)
    assert [each.message for each in found.problems] == [
        f"f.csv: the file was read as {named}, not UTF-8"
    ]


@pytest.mark.parametrize(("note", "saved_as"), [("+AGE- ~{ab~}", "ascii"), ("é", "utf-8-sig")])
def test_utf_8_goes_unmentioned(note, saved_as):
    found = statement(trade(note=note).encode(saved_as))
    assert (found.entries[0].note, found.encoding, found.problems) == (note, "utf-8", [])


def test_prices_in_gbk(prices):
    result = prices("日期,收盘\n2025-06-27,10.5\n".encode("gbk"))
    assert (closes("KO"), codes(result.problems)) == ({"2025-06-27": 10.5}, ["not_utf8"])


def test_a_named_encoding_overrules_the_detected_one():
    content = trade(note="Sprzedaż").encode("cp1250")
    assert statement(content, encoding="Windows-1250").entries[0].note == "Sprzedaż"


@pytest.mark.parametrize(
    ("encoding", "error"),
    [
        ("utf-8", "line 2: is not utf-8 text"),
        ("klingon", "'klingon' is not an encoding"),
        ("hex", "'hex' is not an encoding"),
    ],
)
def test_a_wrong_or_unknown_encoding_is_refused(prices, encoding, error):
    content = trade(note="台積電").encode("big5")
    with pytest.raises(InvestError, match=error):
        statement(content, encoding=encoding)
    with pytest.raises(InvestError, match=error):
        prices(content, encoding=encoding)


def test_headings_garbled_by_a_wrong_encoding_point_to_it(prices):
    content = "日期,收盘\n2025-06-27,10.5\n".encode("gbk")
    for read in (statement, prices):
        with pytest.raises(InvestError) as caught:
            read(content, encoding="cp1252")
        assert "If cp1252 is not its encoding" in caught.value.hint


def test_a_file_cut_in_a_character_is_not_patched_up():
    with pytest.raises(InvestError, match="line 2: is not utf-8 text"):
        statement(trade(note="贵州茅台").encode()[:-2])


def workbook(*sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def test_prices_in_a_workbook(prices):
    rows = [["Date", "Close"], [date(2025, 6, 26), 1.125], [date(2025, 6, 27), "1,5"]]
    with pytest.raises(InvestError, match="several sheets"):
        prices(workbook(rows, rows))
    prices(workbook([["Notes"]], rows))
    assert closes("KO") == {"2025-06-26": 1.125, "2025-06-27": 1.5}


def test_prices_reach_the_holding_however_it_is_spelt(cli):
    cli("buy 600519.SS 100 10 -c CNY --existing-position")
    cli("buy 0700.HK 100 400 -c HKD --existing-position")
    assert cli("prices set 600519 11")["symbol"] == "600519.SS"
    import_text(cli, "Date,Close\n2025-06-26,410", "--symbol HK.00700")
    import_text(cli, "ticker,date,close\n00700.HK,2025-06-27,420\nAAPL.US,2025-06-27,200")
    assert closes("0700.HK") == {"2025-06-26": 410, "2025-06-27": 420}
    assert closes("AAPL") == {"2025-06-27": 200}
    assert cli("prices forget 700")["rows"] == 2


@pytest.mark.realdata
def test_the_note_in_big5():
    found = statement((SHARED / "data/cases/big5-note.csv").read_bytes())
    assert found.entries[1].note == "台積電"
