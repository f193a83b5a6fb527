"""Converting an amount on a day, from rates that were stored through the command line."""

from datetime import date
from decimal import Decimal

import pytest

from openinvest.calc.prices.conversion import convert
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.workspace import Workspace

JUNE_2 = date(2025, 6, 2)


@pytest.fixture
def quotes(cli):
    cli("prices set USDJPY=X 144.5 --trade-date 2025-06-02")
    cli("prices set USDJPY=X 150 --trade-date 2025-06-20")
    return PortfolioManager(Workspace(cli.home)).read().quotes


def test_an_amount_is_converted_at_its_days_rate_and_rounded_for_its_new_currency(quotes):
    converted = convert(quotes, Decimal("10.01"), "USD", date(2025, 6, 10), "JPY")
    assert converted.amount == Decimal("1446.445")
    assert str(converted.rounded) == "1446"
    assert converted.gap is None
    assert str(convert(quotes, Decimal(289), "JPY", JUNE_2).rounded) == "2.00"


def test_a_missing_rate_is_named_with_its_remedy(quotes):
    converted = convert(quotes, Decimal(100), "JPY", date(2025, 6, 1))
    assert converted.amount is None
    assert converted.gap.code == "missing_rate"
    assert converted.gap.message == "There is no JPY to USD rate for 2025-06-01"
    assert "`openinvest prices set JPYUSD=X RATE --trade-date 2025-06-01`" in converted.gap.hint


def test_zero_needs_no_rate(quotes):
    converted = convert(quotes, Decimal(0), "KWD", JUNE_2)
    assert converted.amount == 0
    assert converted.gap is None
