"""A row is read once, and read again when a broker's rules change it."""

from dataclasses import replace
from decimal import Decimal

import pytest

from openinvest.formats.parsing.profile import built_in
from openinvest.formats.parsing.records import Record, Table
from openinvest.formats.parsing.spelling import Spelling
from openinvest.formats.parsing.statement import Hints
from openinvest.formats.reading import read_statement
from openinvest.model.errors import InvestError
from openinvest.model.tables.rows import Line


def record_of(**cells):
    generic = next(each for each in built_in() if each.name == "generic")
    table = Table(generic, Line(1, list(cells)), [])
    return Record(table, Line(2, list(cells.values())), Spelling("f.csv", Hints()))


def test_a_cell_that_is_no_number_spoils_only_its_own_field():
    record = record_of(units="3S", price="12.50")
    assert record.number("price") == Decimal("12.50")
    with pytest.raises(InvestError, match="'3S' is not a number"):
        record.number("units")


def test_a_rewritten_cell_is_read_afresh():
    record = record_of(units="3S", price="12.50")
    record.rewrite("units", "-3")
    assert record.text("units") == "-3"
    assert record.number("units") == -3


def test_a_supplied_field_stands_in_only_for_an_empty_column():
    record = record_of(units="n/a", price="12.50")
    record.supply({"units": "4", "price": "99"})
    assert record.number("units") == 4
    assert record.number("price") == Decimal("12.50")


def test_a_record_follows_what_is_assigned_to_its_found_fields_or_its_line():
    record = record_of(units="n/a", price="12.50")
    record.found["units"] = "4"
    assert record.number("units") == 4
    record.line = record_of(units="7", price="3").line
    assert record.text("price") == "3"


def test_a_copy_of_a_record_reads_its_own_line_and_found_fields():
    record = record_of(units="3", price="12.50")
    assert not record.has_shared_sign
    copy = replace(record, line=Line(2, ["7", ""]), found={"price": "$4"})
    assert copy.sums("units") == [(7, "")]
    assert copy.has_shared_sign
    assert copy.first_filled(iter(["fee", "price"])) == "price"


def test_a_trades_tax_in_another_currency_is_noted_once():
    headings = "date,action,symbol,units,price,fee,tax,currency"
    content = f"{headings}\n2024-01-02,buy,KO,10,60,1,EUR 2,USD".encode()
    (entry,) = read_statement(content, "f.csv").entries
    assert entry.note == "(after 2 EUR tax)"
