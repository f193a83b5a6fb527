"""rules.yaml: the risk limits and lists. Unlike other files, an unknown key here is an error."""

import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from pathlib import Path
from textwrap import wrap
from typing import Any

from openinvest.memory.documents.document import Document, Place
from openinvest.memory.documents.yaml_emit import inline
from openinvest.memory.storage.files import locked
from openinvest.model.errors import InvestError, did_you_mean
from openinvest.model.symbols import parse_symbol
from openinvest.risk.rules import (
    BROAD_FUNDS,
    RULES,
    Levels,
    Limit,
    Rule,
    Rules,
    default_limits,
    default_rules,
)
from openinvest.risk.spelling import parse_fraction

_BUILT_IN = ("default", "conservative")
_KEYS = ("blocklist", "watchlist", "profile", "profiles", "symbols", "kinds", "broad_funds")
_KINDS = ("stock", "equity", "etf", "metal", "crypto", "bond", "fund", "other")
_OFF = ("none", "off", "no", "false")
_SYMBOL_RULES = [key for key, rule in RULES.items() if rule.by_symbol]
_AT_MOST_ONE = {
    "max_single_weight", "max_kind_weight", "max_hhi", "max_delta_hhi", "max_turnover",
    "max_position_delta",
}  # fmt: skip
_MAX_VOLATILITY = 3

_TEMPLATE = """\
blocklist: []  # never bought, e.g. [TSLA, 0700.HK]
watchlist: []  # bought with a warning

# The profile in force: default, conservative, or one that you add under profiles.
profile: default

# Past `warn` a buy is booked with a warning. Past `restrict` it is refused, unless you give
# --override "reason". Any rule takes either level or both; `none` switches one off.
# A rule or level that you delete goes back to its default.
# Weights are fractions of everything you hold, cash included. Money is in the base currency.
profiles:
{profiles}

# Limits for one symbol, over those of its kind and the profile.
symbols:
  # NVDA:
  #   max_single_weight: {{warn: 0.10, restrict: 0.15}}

# Limits for a kind: stock, etf, fund, bond, metal, crypto or other.
kinds:
  # crypto:
  #   max_single_weight: {{restrict: 0.05}}  # each coin
  #   max_kind_weight: {{restrict: 0.10}}  # all coins together

# Funds that hold a whole market. They are never restricted for concentration or volatility.
broad_funds: [
{funds}
  ]
"""


def default_rules_text() -> str:
    """The commented rules.yaml of a new home."""
    profiles = []
    for name in _BUILT_IN:
        profiles.append(f"  {name}:")
        for key, limit in default_limits(name).items():
            if limit:
                levels = ", ".join(f"{k}: {inline(v)}" for k, v in _stated(limit).items())
                note = f"  # {RULES[key].label}" if name == "default" else ""
                profiles.append(f"    {key}: {{{levels}}}{note}")
        if name == "default":
            profiles.append("    # max_holdings: {restrict: 20}")
    funds = []
    for group, symbols in BROAD_FUNDS.items():
        listed = ", ".join(map(inline, symbols.split())) + ","
        funds += [f"  # {group}", *wrap(listed, 96, initial_indent="  ", subsequent_indent="  ")]
    return _TEMPLATE.format(profiles="\n".join(profiles), funds="\n".join(funds))


def load_rules(path: Path, profile: str | None = None) -> Rules:
    """The rules in force, or those of `profile`. A home without the file has a new home's."""
    return _read(_open(path), profile)


def profile_names(path: Path) -> list[str]:
    """The profiles that the rules at `path` offer."""
    return list(_profiles(_open(path)))


def is_blocklisted(path: Path, symbol: str, proxy: str | None = None) -> bool:
    """Whether the rules at `path` block the symbol or its proxy."""
    return load_rules(path).is_blocked(symbol, proxy)


def save_limits(path: Path, profiles: Mapping[str, Mapping[str, Limit]]) -> None:
    """Set these limits, by profile and rule, and leave every other character of the file alone."""
    with locked(path):
        document = _open(path)
        _read(document, None)
        for profile, limits in profiles.items():
            names = document.get(["profiles"]) or {}
            name = next((key for key in names if key.lower() == profile), profile)
            for key, limit in limits.items():
                place = ["profiles", name, key]
                if isinstance(document.get(place), dict):
                    document.update([([*place, k], v) for k, v in _stated(limit).items()])
                else:
                    document.set(place, _stated(limit))
        _read(document, None)
        document.save()


def _stated(limit: Limit) -> dict[str, Decimal]:
    levels = {"warn": limit.warn, "restrict": limit.restrict}
    return {
        name: Decimal(f"{level:.2f}" if level < 1 and round(level, 2) == level else f"{level:.12g}")
        for name, level in levels.items()
        if level is not None
    }


def _open(path: Path) -> Document:
    if path.exists() or path.is_symlink():
        return Document.load(path)
    return Document(path, default_rules_text().encode())


def _read(document: Document, wanted: str | None) -> Rules:
    data = _mapping(document, [], _KEYS)
    profiles = _profiles(document)
    active = str(data.get("profile") or "default").strip().lower()
    known = f"The profiles are {', '.join(profiles)}."
    if active not in profiles:
        hint = f"{did_you_mean(active, profiles)} {known}".strip()
        raise document.error(["profile"], f"profile {active[:40]!r} does not exist", hint)
    chosen = wanted.strip().lower() if wanted else active
    if chosen not in profiles:
        raise InvestError(f"profile {chosen[:40]!r} is not in {document.path}", known)
    funds = _symbols(document, "broad_funds") if "broad_funds" in data else None
    return Rules(
        profile=chosen,
        limits=profiles[chosen],
        blocklist=_symbols(document, "blocklist"),
        watchlist=_symbols(document, "watchlist"),
        broad_funds=default_rules().broad_funds if funds is None else funds,
        symbols={
            _symbol(document, ["symbols", key], key): _table(
                document, ["symbols", key], _SYMBOL_RULES
            )
            for key in _mapping(document, ["symbols"])
        },
        kinds={
            key.replace("equity", "stock"): _table(
                document, ["kinds", key], [*_SYMBOL_RULES, "max_kind_weight"]
            )
            for key in _mapping(document, ["kinds"], _KINDS)
        },
    )


def _profiles(document: Document) -> dict[str, dict[str, Limit]]:
    """A built-in profile starts from the table; the user's own start from their `default`."""
    profiles = {name: default_limits(name) for name in _BUILT_IN}
    allowed = [key for key in RULES if key != "max_kind_weight"]
    for key in sorted(_mapping(document, ["profiles"]), key=lambda key: key.lower() != "default"):
        given = _table(document, ["profiles", key], allowed)
        start = profiles.get(key.lower(), profiles["default"])
        profiles[key.lower()] = {rule: limit.over(given.get(rule)) for rule, limit in start.items()}
    return profiles


def _mapping(
    document: Document, place: Place, known: Collection[str] | None = None
) -> dict[str, Any]:
    found = document.get(place) or {}
    if not isinstance(found, dict):
        hint = "Put one `key: value` a line under it, indented."
        raise document.error(place, f"{place[-1]} is not a set of keys and values", hint)
    for key in found:
        if known is not None and key not in known:
            hint = did_you_mean(key, known) or f"The keys here are {', '.join(known)}."
            raise document.error([*place, key], f"{key[:40]} is not a known key here", hint)
    return found


def _table(document: Document, place: Place, known: Collection[str]) -> dict[str, Levels]:
    return {
        key: _levels(document, [*place, key], RULES[key])
        for key in _mapping(document, place, known)
    }


def _levels(document: Document, place: Place, rule: Rule) -> Levels:
    found = document.get(place)
    if isinstance(found, str):
        level = _level(document, place, rule)
        if level is None:
            return {"warn": None, "restrict": None}
        return {rule.usual: level}
    levels = {
        name: None if value is None else _level(document, [*place, name], rule)
        for name, value in _mapping(document, place, ("warn", "restrict")).items()
    }
    warn = levels.get("warn")
    restrict = levels.get("restrict")
    if warn is not None and rule.past(warn, restrict):
        side = "above" if rule.is_floor else "below"
        reason = f"{rule.id} would restrict at {restrict:g}, before it warns at {warn:g}"
        raise document.error(place, reason, f"Put warn {side} restrict.")
    return levels


def _level(document: Document, place: Place, rule: Rule) -> float | None:
    text = str(document.get(place)).strip()
    if text.lower() in _OFF:
        return None
    try:
        level = parse_fraction(text, rule.id)
    except InvestError as error:
        raise document.error(place, error.message, error.hint) from None
    if level < 0:
        raise document.error(place, f"{rule.id} is negative", "Use zero or more, or `none`.")
    if level > (1 if rule.id in _AT_MOST_ONE else _MAX_VOLATILITY) and (
        rule.id in _AT_MOST_ONE or rule.unit == "share"
    ):
        hint = f"Write {level:g}% as {level / 100:g}."
        raise document.error(place, f"{rule.id} is {text}, but it is a fraction", hint)
    return level


def _symbols(document: Document, key: str) -> tuple[str, ...]:
    found = document.get([key]) or []
    if isinstance(found, dict):
        raise document.error([key], f"{key} is not a list", f"Write `{key}: [TSLA, 0700.HK]`.")
    for index, item in enumerate(found if isinstance(found, list) else ()):
        if isinstance(item, dict | list):
            hint = "Give the symbol alone, and any remark after a #."
            raise document.error([key, index], f"an entry of {key} is not just a symbol", hint)
    return tuple(
        _symbol(document, [key, index], word)
        for index, item in enumerate([found] if isinstance(found, str) else found)
        if item is not None
        for word in re.split(r"[,;，、]", str(item))
        if word.strip()
    )


def _symbol(document: Document, place: Place, text: str) -> str:
    try:
        return parse_symbol(text)
    except InvestError as error:
        raise document.error(place, error.message, error.hint) from None
