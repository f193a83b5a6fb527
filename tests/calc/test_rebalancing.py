from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from openinvest.calc.planning.rebalancing import conversions, share_out

MONEY = st.decimals(0, 10**6, places=2)
RATES = {"USD": Decimal(1), "JPY": Decimal("0.00661"), "GBP": Decimal("1.2731")}


def test_what_one_does_not_need_goes_to_the_others():
    needs = {"a": Decimal(10), "b": Decimal(500), "c": Decimal(500)}
    weights = {"a": Decimal(1), "b": Decimal(2), "c": Decimal(1)}
    assert share_out(Decimal(100), needs, weights) == {"a": 10, "b": 60, "c": 30}


@given(MONEY, st.lists(st.tuples(MONEY, st.integers(1, 99)), min_size=1, max_size=6))
def test_sharing_uses_all_it_can_and_no_more(money, claims):
    needs = {str(n): need for n, (need, _) in enumerate(claims)}
    shares = share_out(money, needs, {str(n): Decimal(w) for n, (_, w) in enumerate(claims)})
    assert all(0 <= shares[name] <= needs[name] for name in needs)
    assert abs(sum(shares.values()) - min(money, sum(needs.values()))) < Decimal("1e-15")


@given(MONEY, MONEY, st.integers(0, 10**8), MONEY, MONEY)
def test_exchanges_never_overdraw_or_create_money(cost, usd, yen, pounds, kept):
    cash = {"USD": usd, "JPY": Decimal(yen), "GBP": pounds}
    swaps = conversions("GBP", cost, cash, RATES, {"USD": kept})
    for swap in swaps:
        assert 0 < swap.amount <= cash[swap.currency]
        assert swap.to_amount * RATES["GBP"] <= swap.amount * RATES[swap.currency] + Decimal("1e-9")
    if sum(cash[code] * RATES[code] for code in cash) > cost * RATES["GBP"] + 1:
        assert pounds + sum(swap.to_amount for swap in swaps) == max(cost, pounds)


def test_cash_reserved_for_later_is_changed_last():
    cash = {"USD": Decimal(9000), "JPY": Decimal(100_000)}
    swaps = conversions("GBP", Decimal(100), cash, RATES, {"USD": Decimal(9000)})
    assert [swap.currency for swap in swaps] == ["JPY"]
