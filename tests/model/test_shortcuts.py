"""The quick ways of reading and spelling a row give what the plain ways do."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from openinvest.calc.ledger.replay import replay
from openinvest.calc.ledger.row_writer import row_fields
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.jsontext import dumps, loads, read_back
from openinvest.model.tables.numbers import cells_by_mark, read_number
from openinvest.model.tables.rows import Exact, read_rows
from openinvest.services.books.transaction import as_booked, ledger_rows


@pytest.mark.parametrize(
    ("number", "digits"),
    [("12.50", "12.50"), ("1E+3", "1000"), ("-1.5E-8", "-0.000000015"), ("0E-8", "0.00000000")],
)
def test_json_spells_a_number_without_an_exponent(number, digits):
    assert dumps({"units": Decimal(number)}) == f'{{"units": {digits}}}'


def test_a_workbooks_number_is_not_taken_for_the_same_text_read_before():
    assert read_number("1.234", "price", ",") == (Decimal(1234), "")
    assert read_number(Exact("1.234"), "price", ",") == (Decimal("1.234"), "")


def test_a_row_is_spelt_alike_whether_its_defaults_were_set_or_left_out():
    given = {"action": Action.GIFT, "day": date(2024, 1, 2), "price": Decimal(0), "details": {}}
    sparse = Activity.of(given)
    expected = {"trade_date": "2024-01-02", "action": "gift", "price": 0}
    assert row_fields(sparse) == expected
    assert row_fields(replace(sparse)) == expected


def test_a_value_is_read_back_as_its_written_line_is():
    row = {"units": Decimal("1E+3"), "price": Decimal("12.50"), "on": date(2024, 1, 2), 3: (0.1,)}
    assert repr(read_back(row)) == repr(loads(dumps(row)))
    assert read_back(row)["3"] == [Decimal("0.1")]


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"symbol": "aapl", "currency": "usd"},
        {"units": 2.5, "price": None, "fee": "1.50"},
        {"funding": Funding.EXISTING, "details": {"on": date(2024, 1, 1), "tiny": 1e-9}},
        {"action": Action.DIVIDEND, "amount": Decimal(-5), "tax_withheld": Decimal(-1)},
        {"action": Action.WITHDRAW, "symbol": "", "units": Decimal(0), "price": None},
    ],
)
def test_a_booked_activity_is_written_as_it_would_be_spelt_afresh(given):
    a = Activity(Action.BUY, date(2024, 1, 2), "USD", "AAPL", Decimal("1E+1"), Decimal("1.50"))
    a = replace(a, amount=Decimal(15), source="cli")
    booked = [as_booked(replace(a, **given), "t1", 1, 1)]
    extra = {"t1": {"checked_on": date(2024, 1, 3)}}
    for further in ({}, extra):
        (kept,) = ledger_rows(booked, replay(booked), "now", further, booked=booked)
        (afresh,) = ledger_rows(booked, replay(booked), "now", further)
        assert dumps(kept) == dumps(afresh)


@pytest.mark.parametrize("cell", [" 0700 ", "\u200b0700", '="0700"', "0700\x1a"])
def test_a_cell_is_cleaned_whatever_else_the_file_holds(cell):
    assert [line.cells for line in read_rows(f"a,{cell}", ",", "f.csv")] == [["a", "0700"]]


def test_a_marks_cells_have_their_line_and_text():
    (cell,) = cells_by_mark([(4, "1.50")])["."]
    assert (cell.line, cell.text) == (4, "1.50")


def test_cells_of_one_shape_keep_their_own_text_and_a_leading_zero_proves_its_mark():
    shown = cells_by_mark(enumerate(["2,345", "9,876", "0,345", Exact("1.234")]))
    assert shown == {"?": [(0, "2,345"), (1, "9,876")], ",": [(2, "0,345")]}
