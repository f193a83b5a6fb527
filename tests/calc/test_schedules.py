from datetime import date, timedelta
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from openinvest.calc.planning.schedules import due_dates

GAPS = {"day": (1, 1), "week": (7, 7), "fortnight": (14, 14), "month": (28, 31)}
GAPS |= {"quarter": (89, 92), "year": (365, 366)}


def test_the_31st_returns_after_a_short_month():
    days = due_dates(date(2023, 12, 31), "month", date(2024, 3, 31))
    assert list(map(str, days)) == ["2023-12-31", "2024-01-31", "2024-02-29", "2024-03-31"]


@given(st.dates(date(2000, 1, 1), date(2040, 1, 1)), st.sampled_from([*GAPS]), st.integers(0, 900))
def test_no_period_is_missed_or_repeated(start, every, span):
    until, (least, most) = start + timedelta(span), GAPS[every]
    days = list(due_dates(start, every, until))
    assert days[0] == start
    assert 0 <= (until - days[-1]).days < most
    assert all(least <= (later - earlier).days <= most for earlier, later in pairwise(days))
