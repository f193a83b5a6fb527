"""Where the provider's data and the ledger tell different stories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from openinvest.calc.prices.quotes import Quotes
from openinvest.calc.prices.series import Series
from openinvest.calc.prices.splits import SAME_SPLIT_DAYS, is_recorded
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import Problem
from openinvest.model.money import ZERO
from openinvest.model.state import Entry

_SAME_FEW_DAYS = 4
_FAR_OFF = 1.9
_UNIT_HINT = (
    "One of the two is probably in pence or cents: `amend` the trade, or give the price again "
    "with its unit, as in `prices set ... -c GBp` or `prices import ... --currency GBp`."
)
_SPLIT_HINT = (
    "If it has split since, `record_split` or `prices import --events` puts that right; "
    "otherwise `amend` the trade."
)


@dataclass(frozen=True, slots=True)
class UnrecordedSplit:
    """`misdated` is a ledger split of the same ratio on a day when the provider has none."""

    symbol: str
    day: date
    ratio: float
    misdated: Activity | None = None

    @property
    def problem(self) -> Problem:
        if self.misdated:
            return Problem(
                "unrecorded_split",
                f"{self.symbol} split {self.ratio:g} for 1 on {self.day}, "
                f"but the ledger has that split on {self.misdated.day}",
                f"Run `openinvest amend {self.misdated.id} --trade-date {self.day}`, "
                "or `record_split` if there really were two.",
                symbol=self.symbol,
            )
        command = f"record_split --symbol {self.symbol} --ratio {self.ratio:.12g}"
        return Problem(
            "unrecorded_split",
            f"{self.symbol} split {self.ratio:g} for 1 on {self.day}, and the ledger lacks it",
            f"Run `openinvest {command} --trade-date {self.day}`.",
            symbol=self.symbol,
        )


def held_overnight(quotes: Quotes, symbol: str, day: date) -> Decimal:
    """The units held at the close before `day`: those that an ex-date on it applies to."""
    held = [move.held for entry, move in quotes.moves(symbol) if entry.activity.day < day]
    if held:
        return held[-1]
    return ZERO


def symbols_in(entries: Sequence[Entry]) -> list[str]:
    return list(dict.fromkeys(move.symbol for entry in entries for move in entry.moves))


def unrecorded_splits(entries: Sequence[Entry], quotes: Quotes) -> Iterator[UnrecordedSplit]:
    """The provider's splits of what was held. It lists a spin-off as one too, so those count."""
    spun = [e.activity for e in entries if e.activity.action is Action.SPINOFF]
    near = timedelta(days=SAME_SPLIT_DAYS)
    for symbol in symbols_in(entries):
        stored = quotes.stored(symbol)
        for day, ratio in stored.splits if stored else ():
            known = is_recorded((day, ratio), quotes.recorded_splits(symbol)) or any(
                a.symbol == symbol and abs(a.day - day) <= near for a in spun
            )
            if day <= quotes.cutoff and not known and held_overnight(quotes, symbol, day) > 0:
                yield UnrecordedSplit(symbol, day, ratio, _misdated(entries, symbol, ratio, quotes))


def _misdated(
    entries: Sequence[Entry], symbol: str, ratio: float, quotes: Quotes
) -> Activity | None:
    stored = quotes.stored(symbol)
    for a in (entry.activity for entry in entries if entry.activity.action is Action.SPLIT):
        alike = a.symbol == symbol and is_recorded((a.day, ratio), [(a.day, float(a.ratio or 1))])
        if alike and stored and not is_recorded((a.day, ratio), stored.splits):
            return a
    return None


def hundredfold_slips(symbols: Sequence[str], quotes: Quotes) -> Iterator[Problem]:
    """Trades that their day's close contradicts, and a last price a hundred times the one before.

    A hundredfold gap is a `unit_slip`; any other of about double or more, a `price_mismatch`.
    """
    for symbol in symbols:
        closes = quotes.prices(symbol).closes
        if len(closes) > 1 and _is_hundredfold(closes.values[-1] / closes.values[-2]):
            day = date.fromordinal(int(closes.days[-1]))
            message = f"{symbol}'s price on {day} is a hundredfold from the one before"
            yield Problem("unit_slip", message, _UNIT_HINT, symbol=symbol)
        if len(closes):
            yield from trades_off_the_close(symbol, quotes.trades(symbol), quotes)


def trades_off_the_close(symbol: str, trades: Series, quotes: Quotes) -> Iterator[Problem]:
    """The latest of `trades` that is far from a close of the same few days, if any is."""
    prices = quotes.prices(symbol)
    recent = trades.days - prices.closes.dated_at(trades.days) <= _SAME_FEW_DAYS
    ratios = trades.values / prices.at(trades.days)
    far = abs(np.log(ratios)) > np.log(_FAR_OFF) if prices.basis == "raw" else False
    for at in np.flatnonzero(recent & (far | _is_hundredfold(ratios)))[-1:]:
        day = date.fromordinal(int(trades.days[at]))
        paid = trades.values[at]
        message = f"{symbol} was traded at {paid:g} on {day}, but closed at {paid / ratios[at]:g}"
        if _is_hundredfold(ratios[at]):
            yield Problem("unit_slip", message, _UNIT_HINT, symbol=symbol)
        else:
            yield Problem("price_mismatch", message, _SPLIT_HINT, symbol=symbol)


def _is_hundredfold(ratios: Any) -> Any:
    return abs(abs(np.log10(ratios)) - 2) < 0.15
