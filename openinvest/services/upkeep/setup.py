"""`init`: making a new home."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from openinvest.calc.ledger.instruments import description
from openinvest.memory.books import new_home
from openinvest.memory.books.portfolio_file import parse_portfolio
from openinvest.memory.documents.document import Document
from openinvest.memory.preferences.rules_file import default_rules_text
from openinvest.memory.preferences.strategy_file import Strategy
from openinvest.memory.storage.files import locked, read_text, replace_file
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.jsontext import loads
from openinvest.model.settings import Settings
from openinvest.model.snapshot import Snapshot
from openinvest.model.symbols import implied_currency
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording.sync import sync

MAX_PROFILE_CHARACTERS = 2**20
_OLD_CASH = {"cash_cny": "CNY", "aud_cash": "AUD"}
_OLD_ALLOCATION = {"target_allocation_stock": 0.7, "target_allocation_cash": 0.3}
_OLD_ORDER_CAP = 10_000
_PROFILE_HINT = (
    'Send JSON such as {"profile": {"name": "Me", "holdings_v2": {"cash": {"CNY": 100}}}}.'
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Initialised:
    """`status` is `skipped`, with `reason`, when the home already had all its files.

    The `migrate_` keys are kept for programs written for 0.67; no other program is run.
    """

    status: str = "ok"
    reason: str | None = None
    path: Path
    base_currency: str
    benchmark_symbol: str
    created: list[str]
    memory_initialized: bool = True
    user_profile_path: Path
    env_path: Path
    holdings_count: int = 0
    cash_recorded: dict[str, Any] = field(default_factory=dict)
    completion: str = "completed_partial"
    holdings_parse_note: str = ""
    parsed_holdings_for_user_review: dict[str, Any] | None = None
    user_review_required: bool = False
    profile_note: str = ""
    migrate_stdout: str = ""
    migrate_stderr: str = ""
    migrate_returncode: int = 0
    next_step: str
    problems: list[Problem] = field(default_factory=list)


def init(
    workspace: Workspace,
    *,
    base_currency: str | None = None,
    benchmark: str | None = None,
    name: str | None = None,
    profile_json: str | None = None,
) -> Initialised:
    """Write whichever of a home's files are missing. No file that exists is touched.

    `profile_json` is the document that 0.67's `init --from-stdin` takes; such a home is in CNY
    unless told otherwise.
    """
    home = workspace.home
    given = _profile(profile_json) if profile_json is not None else {}
    profile = _section(given, "profile")
    old_style = profile_json is not None or (home.portfolio.exists() and not home.user.exists())
    base = base_currency or workspace.env.get("INVEST_PORTFOLIO_BASE_CURRENCY")
    base = base or ("CNY" if old_style else "USD")
    benchmark = (
        workspace.env.get("INVEST_PORTFOLIO_BENCHMARK_SYMBOL") if benchmark is None else benchmark
    )
    try:
        files = _files(workspace, profile, base, benchmark, name)
    except FileError as error:
        raise InvestError(error.reason, error.hint) from None
    with locked(home.portfolio):
        missing = {path: content for path, content in files.items() if not path.exists()}
        if home.ledger.exists() and home.ledger.stat().st_size:
            missing.pop(home.portfolio, None)
        for path, content in missing.items():
            replace_file(path, content)
    made = Workspace(home.root, env=workspace.env)
    problems = _notes(profile)
    snapshot = parse_portfolio(home.portfolio, files[home.portfolio]).snapshot
    fresh = home.portfolio in missing
    opened = fresh and bool(snapshot.cash or snapshot.holdings)
    if opened:
        sync(made)
    if fresh:
        _save_env(home.root / ".env", _section(given, "env"))
    review = _for_review(snapshot) if opened and snapshot.holdings else None
    return Initialised(
        status="ok" if fresh or home.user in missing else "skipped",
        reason=None if fresh else "this home already exists; it was not changed",
        path=home.root,
        base_currency=made.settings.base_currency,
        benchmark_symbol=made.settings.benchmark_symbol,
        created=[path.name for path in missing],
        user_profile_path=home.user,
        env_path=home.root / ".env",
        holdings_count=len(snapshot.holdings) if opened else 0,
        cash_recorded=dict(snapshot.cash) if opened else {},
        completion="completed_full" if _has_all_keys(home.root, workspace) else "completed_partial",
        holdings_parse_note="; ".join(each.message for each in problems),
        parsed_holdings_for_user_review=review,
        user_review_required=review is not None,
        profile_note="" if fresh or not profile else "the profile was not applied to this home",
        next_step=f"openinvest deposit -c {made.settings.base_currency} -a 10000",
        problems=problems,
    )


def default_benchmark(base_currency: str) -> str:
    if base_currency.strip().upper() == "CNY":
        return "510300.SS"
    return "SPY"


def _has_all_keys(root: Path, workspace: Workspace) -> bool:
    env = Workspace(root, env=workspace.env).env
    model = env.get("LLM_API_KEY") or env.get("DEEPSEEK_API_KEY")
    return bool(model and env.get("EMAIL_SENDER") and env.get("EMAIL_PASSWORD"))


def _for_review(snapshot: Snapshot) -> dict[str, Any]:
    holdings = [each.model_dump(exclude_unset=True) for each in snapshot.holdings]
    return {"cash": dict(snapshot.cash), "holdings": holdings}


def _files(
    workspace: Workspace,
    profile: Mapping[str, Any],
    base: str,
    benchmark: str | None,
    name: str | None,
) -> dict[Path, bytes]:
    """Every file's content, checked before any is written."""
    home = workspace.home
    typed = {"display_name": name or profile.get("name") or "", "base_currency": base}
    typed["benchmark_symbol"] = default_benchmark(base) if benchmark is None else benchmark
    typed["risk_tolerance"] = profile.get("risk_tolerance") or "Balanced"
    settings = dict(Document.new(home.user, typed).validate(Settings))
    user = {"name": "user", "type": "user"} | {key: settings[key] for key in typed}
    targets = {
        "name": "strategy",
        "type": "strategy",
        **_targets(profile, settings["base_currency"]),
    }
    strategy = Document.new(home.strategy, {"target_assets": [], **targets}, new_home.STRATEGY_BODY)
    strategy.validate(Strategy)
    return {
        home.user: Document.new(home.user, user, new_home.USER_BODY).content,
        home.strategy: strategy.content,
        home.rules: default_rules_text().encode(),
        home.index: new_home.INDEX.encode(),
        home.portfolio: _portfolio(home.portfolio, profile, settings["base_currency"]),
    }


def _targets(profile: Mapping[str, Any], base: str) -> dict[str, Any]:
    """A profile gets 0.67's defaults for what it leaves out."""
    stated = dict(_section(profile, "investment_strategy"))
    if profile and not stated.keys() & _OLD_ALLOCATION.keys():
        stated |= _OLD_ALLOCATION
    if profile and base == "CNY" and "max_single_invest" not in stated:
        stated.setdefault("max_single_invest_cny", _OLD_ORDER_CAP)
    return stated


def _portfolio(path: Path, profile: Mapping[str, Any], base: str) -> bytes:
    assets = _section(profile, "current_assets")
    stated = _section(profile, "holdings_v2")
    cash = {code: assets[key] for key, code in _OLD_CASH.items() if assets.get(key)}
    listed = stated.get("holdings") or []
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise InvestError("holdings_v2.holdings is not a list of objects", _PROFILE_HINT)
    if assets.get("ndq_shares") and all(each.get("symbol") != "NDQ.AX" for each in listed):
        listed = [*listed, {"symbol": "NDQ.AX", "kind": "etf", "units": assets["ndq_shares"]}]
    document = Document(path, new_home.empty_portfolio())
    if cash := cash | dict(_section(stated, "cash")):
        document.set(["cash"], cash)
    for each in listed:
        symbol = str(each.get("symbol", "")).upper()
        currency = each.get("cost_currency") or implied_currency(symbol) or base
        facts = {"symbol": symbol, **description(symbol, currency, ()), "cost_currency": currency}
        known = {key: value for key, value in each.items() if key != "avg_cost" or value}
        document.append(["holdings"], facts | known)
    parse_portfolio(path, document.content)
    return document.content


def _profile(text: str) -> Mapping[str, Any]:
    try:
        given = loads(text.removeprefix("\ufeff")) if len(text) <= MAX_PROFILE_CHARACTERS else None
    except ValueError as error:
        raise InvestError(f"the input is not JSON: {error}", _PROFILE_HINT) from None
    if not isinstance(given, dict):
        raise InvestError("the input is not a JSON object of at most 1 MiB", _PROFILE_HINT)
    if "profile" not in given and (stray := sorted(given.keys() - {"env"})):
        raise InvestError(f"{stray[0][:40]!r} is outside a profile object", _PROFILE_HINT)
    return given


def _section(parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    section = parent.get(key) or {}
    if not isinstance(section, dict):
        raise InvestError(f"{key} is not a JSON object", _PROFILE_HINT)
    return section


def _notes(profile: Mapping[str, Any]) -> list[Problem]:
    assets = _section(profile, "current_assets")
    read = (*_OLD_CASH, "ndq_shares")
    unread = [
        f"current_assets.{key} was not read" for key in assets if assets[key] and key not in read
    ]
    if profile.get("holdings_description") and not profile.get("holdings_v2"):
        unread.append("holdings_description is free text, and was not read")
    hint = "Record it with `deposit` or `buy --existing-position`."
    return [Problem("not_read", message, hint) for message in unread]


def _save_env(path: Path, values: Mapping[str, Any]) -> None:
    """Add keys to the home's .env, which lies outside memory/. One already there is kept."""
    text = read_text(path) if path.exists() else ""
    lines = [
        "{}='{}'\n".format(key, str(value).replace("\\", "\\\\").replace("'", "\\'"))
        for key, value in values.items()
        if value and re.fullmatch(r"\w+", key) and not re.search(f"^{key}=", text, re.MULTILINE)
    ]
    if lines:
        replace_file(
            path, text + ("\n" if text and not text.endswith("\n") else "") + "".join(lines)
        )
