"""A proposal of weights as people and agents write it. Every fault in it is reported at once."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar

from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError, Problem, did_you_mean
from openinvest.model.money import parse_positive
from openinvest.model.symbols import parse_symbol
from openinvest.risk.spelling import CASH, listing, parse_fraction

MAX_SYMBOLS = 500
_SUM_TOLERANCE = 1e-5
_ROUNDING = 1e-4
_INTENT_KEYS = ("date", "mode", "targets")
_CONTEXT_KEYS = (
    "current_positions", "current_positions_date", "universe", "policy_profile", "aum",
    "account_type", "jurisdiction",
)  # fmt: skip

Place = tuple[str | int, ...]
_Value = TypeVar("_Value")


@dataclass(frozen=True, slots=True)
class Fault:
    """`place` is the keys that lead to what is wrong."""

    place: Place
    message: str
    hint: str = ""


class InvalidProposal(InvestError):
    """A proposal that cannot be judged. `faults` has every reason."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        hints = dict.fromkeys(fault.hint for fault in faults if fault.hint)
        super().__init__("; ".join(fault.message for fault in faults), " ".join(hints))
        self.faults = tuple(faults)


@dataclass(frozen=True, slots=True)
class Intent:
    """A valid proposal. What is None comes from the home."""

    targets: dict[str, float]
    mode: str = "target"
    day: date | None = None
    positions: dict[str, float] | None = None
    positions_day: date | None = None
    universe: tuple[str, ...] = ()
    profile: str | None = None
    aum: float | None = None
    account_type: str = ""
    jurisdiction: str = ""


def parse_intent(data: Mapping[str, Any], today: date, profiles: Collection[str]) -> Intent:
    """Read `{intent: ..., context: ...}`, or raise `InvalidProposal`.

    Weights are a mapping, or a list of `SYMBOL=WEIGHT`.
    """
    reader = _Reader()
    top = reader.section((), data, ("intent", "context"))
    intent = reader.section(("intent",), top.get("intent"), _INTENT_KEYS)
    context = reader.section(("context",), top.get("context"), _CONTEXT_KEYS)
    mode = reader.one(("intent", "mode"), intent, _among("mode", ("target", "delta")))
    day = reader.one(("intent", "date"), intent, lambda text: _past_day(text, "date", today))
    if not intent.get("targets"):
        hint = "Give `intent: {targets: {SPY: 0.6, AGG: 0.4}}`."
        reader.faults.append(
            Fault(("intent", "targets"), "intent.targets is missing or empty", hint)
        )
    signed = mode == "delta" or (mode is None and "mode" in intent)
    found = Intent(
        targets=reader.weights(("intent", "targets"), intent, signed=signed) or {},
        mode=mode or "target",
        day=day,
        positions=reader.weights(("context", "current_positions"), context, signed=False),
        positions_day=reader.one(
            ("context", "current_positions_date"),
            context,
            lambda text: _past_day(text, "current_positions_date", day or today),
        ),
        universe=reader.symbols(("context", "universe"), context),
        profile=reader.one(("context", "policy_profile"), context, _among("profile", profiles)),
        aum=reader.one(("context", "aum"), context, lambda t: float(parse_positive(t, "aum"))),
        account_type=reader.one(("context", "account_type"), context, str.strip) or "",
        jurisdiction=reader.one(("context", "jurisdiction"), context, str.strip) or "",
    )
    if reader.faults:
        raise InvalidProposal(reader.faults)
    return found


def proposed_weights(
    targets: Mapping[str, float], mode: str, current: Mapping[str, float]
) -> tuple[dict[str, float], list[Problem]]:
    """The weights that a proposal asks for, `CASH` among them, summing to 1."""
    if mode == "target":
        return normalised(targets, "The target weights", f"Name {CASH} for what stays in cash.")
    summed = {s: current.get(s, 0) + targets.get(s, 0) for s in {**current, **targets}}
    short = [s for s in targets if targets[s] < 0 and summed[s] < -_ROUNDING]
    if short or sum(summed.values()) < _ROUNDING:
        hint = "Nothing can be sold short or borrowed, and something must be left."
        raise InvalidProposal(
            [
                Fault(
                    ("intent", "targets", s),
                    f"{s} is {current.get(s, 0):.4f} now, and cannot fall by {-targets[s]:g}",
                    hint if short else f"Add what is sold to {CASH}.",
                )
                for s in short or targets
            ]
        )
    kept = {
        s: w if s not in targets or w > 0 else min(current.get(s, 0), 0) for s, w in summed.items()
    }
    return normalised(kept, "With the changes, the weights", f"Balance the changes with {CASH}.")


def normalised(
    weights: Mapping[str, float], what: str, hint: str
) -> tuple[dict[str, float], list[Problem]]:
    """Weights scaled to sum to 1, with a warning if they did not."""
    total = sum(weights.values())
    if abs(total - 1) <= _SUM_TOLERANCE:
        return dict(weights), []
    problem = Problem(
        "weights_normalised", f"{what} sum to {total:.6g}, and were scaled to 1", hint
    )
    return {symbol: weight / total for symbol, weight in weights.items()}, [problem]


@dataclass
class _Reader:
    faults: list[Fault] = field(default_factory=list)

    def section(self, place: Place, data: Any, known: Sequence[str]) -> dict[str, Any]:
        if data is not None and not isinstance(data, Mapping):
            name = place[-1] if place else "the proposal"
            self.faults.append(Fault(place, f"{name} is not a set of keys and values"))
            return {}
        for key in data or ():
            if key not in known:
                hint = did_you_mean(str(key), known) or f"The keys here are {', '.join(known)}."
                self.faults.append(
                    Fault((*place, key), f"{str(key)[:40]} is not a known key", hint)
                )
        return {key: value for key, value in (data or {}).items() if value is not None}

    def one(
        self, place: Place, data: Mapping[Any, Any], parse: Callable[[str], _Value]
    ) -> _Value | None:
        if place[-1] in data:
            return self._parsed(place, data[place[-1]], parse)
        return None

    def symbols(self, place: Place, data: Mapping[Any, Any]) -> tuple[str, ...]:
        listed = data.get(place[-1], ())
        if not isinstance(listed, list | tuple):
            self.faults.append(Fault(place, f"{place[-1]} is not a list", "Write [SPY, AGG]."))
            return ()
        found = (self._parsed((*place, n), each, _symbol) for n, each in enumerate(listed))
        return tuple(dict.fromkeys(symbol for symbol in found if symbol))

    def weights(
        self, place: Place, data: Mapping[Any, Any], *, signed: bool
    ) -> dict[str, float] | None:
        if place[-1] not in data:
            return None
        found: dict[str, float] = {}
        seen = set()
        faults = len(self.faults)
        for name, text in self._pairs(place, data[place[-1]]):
            at = (*place, name)
            symbol = self._parsed((*place, name), name, _symbol)
            weight = self._parsed(at, text, _weight(str(name)[:40], signed))
            if symbol and symbol in seen:
                self.faults.append(Fault(at, f"{symbol} is given twice", "Keep one."))
            seen.add(symbol)
            if symbol and weight is not None:
                found[symbol] = weight
        if found and not signed and not any(found.values()) and len(self.faults) == faults:
            self.faults.append(Fault(place, f"{place[-1]} are all zero", f"All cash is {CASH}: 1."))
        return found

    def _pairs(self, place: Place, given: Any) -> list[tuple[Any, Any]]:
        pairs = list(given.items()) if isinstance(given, Mapping) else []
        if not isinstance(given, Mapping):
            for each in _separated(given if isinstance(given, list | tuple) else [given]):
                name, equals, weight = str(each).rpartition("=")
                if equals and isinstance(each, str):
                    pairs.append((name, weight))
                else:
                    message = f"{str(each)[:40]!r} is not a symbol and a weight"
                    self.faults.append(
                        Fault(place, message, "Write SPY=0.6, or in a file SPY: 0.6.")
                    )
        if len(pairs) > MAX_SYMBOLS:
            self.faults.append(Fault(place, f"{place[-1]} has over {MAX_SYMBOLS} symbols"))
            return []
        return pairs

    def _parsed(self, place: Place, value: Any, parse: Callable[[str], _Value]) -> _Value | None:
        try:
            if value is None or isinstance(value, Mapping | list | tuple):
                raise InvestError(f"{str(place[-1])[:40]} needs a single value")
            return parse(f"{value:.15f}".rstrip("0") if isinstance(value, float) else str(value))
        except InvestError as error:
            self.faults.append(Fault(place, error.message, error.hint))
            return None


def _separated(items: Sequence[Any]) -> Iterator[Any]:
    """`SPY=0.6,AGG=0.4` is two items. `SPY=0,6` is one."""
    for item in items:
        parts = re.split(r"[,;，\s]+", item.strip()) if isinstance(item, str) else []
        yield from parts if parts and all("=" in part[1:-1] for part in parts) else [item]


def _symbol(text: str) -> str:
    return listing(parse_symbol(text))


def _weight(name: str, signed: bool) -> Callable[[str], float]:
    def parse(text: str) -> float:
        weight = parse_fraction(text, f"{name}'s weight")
        if weight < 0 and not signed:
            raise InvestError(f"{name}'s weight is negative", "Only mode delta takes a minus sign.")
        return weight

    return parse


def _among(what: str, known: Collection[str]) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.strip().lower() not in known:
            raise InvestError(f"{what} {text[:40]!r} does not exist", f"Use {' or '.join(known)}.")
        return text.strip().lower()

    return parse


def _past_day(text: str, what: str, latest: date) -> date:
    day = parse_day(text, what)
    if day > latest:
        raise InvestError(f"{what} {day} is in the future", f"The latest it can be is {latest}.")
    return day
