"""The two worked examples are StockCharts ChartSchool's, for RSI and for moving averages."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openinvest.calc.prices.indicators import ema, regime, rsi

RSI_CLOSES = """
    44.3389 44.0902 44.1497 43.6124 44.3278 44.8264 45.0955 45.4245 45.8433 46.0826 45.8931
    46.0328 45.6140 46.2820 46.2820 46.0028 46.0328 46.4116 46.2222 45.6439 46.2122 46.2521
    45.7137 46.4515 45.7835 45.3548 44.0288 44.1783 44.2181 44.5672 43.4205 42.6628 43.1314"""
RSI_14 = """
    70.53 66.32 66.55 69.41 66.36 57.97 62.93 63.26 56.06 62.38 54.71 50.42 39.99 41.46 41.87
    45.46 37.30 33.08 37.77"""
EMA_CLOSES = """
    22.27 22.19 22.08 22.17 22.18 22.13 22.23 22.43 22.24 22.29 22.15 22.39 22.38 22.61 23.36
    24.05 23.75 23.83 23.95 23.63 23.82 23.87 23.65 23.19 23.10 23.33 22.68 23.10 22.40 22.17"""
EMA_10 = """
    22.22 22.21 22.24 22.27 22.33 22.52 22.80 22.97 23.13 23.28 23.34 23.43 23.51 23.53 23.47
    23.40 23.39 23.26 23.23 23.08 22.92"""

closes = st.lists(st.floats(0.01, 1e5), min_size=20, max_size=60).map(np.array)


def numbers(text):
    return np.array(text.split(), dtype=float)


def test_rsi_matches_the_published_table():
    found = rsi(numbers(RSI_CLOSES), 14)
    assert np.isnan(found[:14]).all()
    assert found[14:].round(2).tolist() == numbers(RSI_14).tolist()


def test_ema_matches_the_published_table():
    found = ema(numbers(EMA_CLOSES), 10)
    assert np.isnan(found[:9]).all()
    assert found[9:].round(2).tolist() == numbers(EMA_10).tolist()


@pytest.mark.parametrize(("step", "expected"), [(1, 100), (-1, 0), (0, 50)])
def test_rsi_at_its_extremes(step, expected):
    assert rsi(100.0 + step * np.arange(20))[-1] == expected


@pytest.mark.parametrize("count", [0, 1, 13])
def test_too_few_closes_give_no_value(count):
    for found in (rsi(np.ones(count), 14), ema(np.ones(count), 14)):
        assert len(found) == count
        assert np.isnan(found).all()


@given(closes, st.integers(2, 19))
def test_ema_agrees_with_pandas(values, period):
    seeded = pd.Series([values[:period].mean(), *values[period:]])
    expected = seeded.ewm(span=period, adjust=False).mean()
    assert ema(values, period)[period - 1 :] == pytest.approx(expected.to_numpy())


@given(closes)
def test_rsi_is_bounded_and_blind_to_a_split(values):
    found = rsi(values)[14:]
    assert ((found >= 0) & (found <= 100 + 1e-9)).all()
    assert rsi(values / 4)[14:] == pytest.approx(found)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.linspace(100, 200, 300), "uptrend"),
        (np.linspace(200, 120, 300), "downtrend"),
        (100 + np.sin(np.arange(300.0)), "range_bound"),
        (np.append(np.linspace(100, 200, 300), 155), "crash"),
        (np.linspace(100, 200, 199), "unknown"),
        (np.array([]), "unknown"),
    ],
)
def test_regime(values, expected):
    assert regime(values) == expected
