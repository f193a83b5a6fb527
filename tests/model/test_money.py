"""Rounding, adding up and showing money."""

from decimal import Decimal

import pytest

from openinvest.model.money import (
    amount_text,
    at_rate,
    cash_text,
    known_total,
    millions_text,
    percent_text,
    price_text,
    round_cash,
    round_cash_or_none,
    share_text,
)

NAN = Decimal("NaN")


@pytest.mark.parametrize(
    ("amount", "currency", "digits", "shown"),
    [
        (Decimal("1000.555"), "KWD", "1000.555", "1,000.555 KWD"),
        (Decimal("1000.555"), "USD", "1000.56", "1,000.56 USD"),
        (Decimal("1000.5"), "JPY", "1001", "1,001 JPY"),
        (Decimal("-1000.5"), "JPY", "-1001", "-1,001 JPY"),
        (Decimal("-0.004"), "USD", "0.00", "0.00 USD"),
        (Decimal("0.00000001"), "BTC", "0.00000001", "0.00000001 BTC"),
        (1.005, "USD", "1.01", "1.01 USD"),
    ],
)
def test_money_has_its_currencys_decimals(amount, currency, digits, shown):
    assert f"{round_cash(amount, currency):f}" == digits
    assert cash_text(amount, currency) == shown


@pytest.mark.parametrize("unknown", [None, NAN, float("nan")])
def test_an_unknown_figure_stays_unknown_and_shows_as_a_dash(unknown):
    assert round_cash_or_none(unknown, "USD") is None
    assert cash_text(unknown, "USD") == amount_text(unknown, "USD") == "–"
    assert percent_text(unknown) == share_text(unknown) == "–"


def test_a_change_shows_its_sign_unless_it_rounds_to_zero():
    assert cash_text(Decimal("0.5"), "JPY", "+") == "+1 JPY"
    assert cash_text(Decimal("0.4"), "JPY", "+") == "0 JPY"
    assert percent_text(-0.004, sign="+") == "0.00%"
    assert share_text(0.0605, sign="+") == "+6.1%"


@pytest.mark.parametrize(
    ("amounts", "total"),
    [([], 0), ([0, 0], 0), ([5, None], 5), ([5, -5, None], 0), ([None], None), ([0, "NaN"], None)],
)
def test_a_total_is_unknown_when_no_known_part_counts(amounts, total):
    assert known_total(None if each is None else Decimal(each) for each in amounts) == total


def test_a_rates_binary_noise_does_not_reach_the_amount():
    assert at_rate(Decimal(10), 0.1 + 0.2) == 3
    assert at_rate(Decimal(10), None) is None


@pytest.mark.parametrize(
    ("price", "shown"),
    [(1234.5678, "1,234.57"), (45.5, "45.50"), (1.23456, "1.2346"), (1.23456e-5, "0.00001235")],
)
def test_a_price_keeps_more_decimals_the_smaller_it_is(price, shown):
    assert price_text(price) == shown


@pytest.mark.parametrize(
    ("number", "shown"), [(3e6, "3m"), (-1.255e6, "-1.26m"), (999_999_999, "1bn"), (2.5e9, "2.5bn")]
)
def test_a_large_sum_is_shortened(number, shown):
    assert millions_text(number) == shown


@pytest.mark.parametrize(
    ("price", "currency", "shown"),
    [
        (2500, "JPY", "2,500"),
        (2500.5, "JPY", "2,500.50"),
        (150.1113, "KWD", "150.111"),
        (1.5, "KWD", "1.500"),
    ],
)
def test_a_price_is_filled_out_to_its_currencys_decimals(price, currency, shown):
    assert price_text(price, currency) == shown
