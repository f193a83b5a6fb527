"""What an agent's brief says, section by section, with the weightiest line of each first."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from openinvest.calc.judgments.calibration import Score
from openinvest.calc.ledger.narration import narrate
from openinvest.calc.ledger.replay import voided_ids
from openinvest.memory.pages.notes import NOTES, load_pages
from openinvest.memory.preferences.rules_file import load_rules
from openinvest.model.activity import Action
from openinvest.model.errors import FileError, Problem
from openinvest.model.money import ZERO, cash_text, grouped, round_price, rounded
from openinvest.risk.headroom import Standing
from openinvest.risk.rules import RULES
from openinvest.services.books.data_gaps import is_complete, is_stale, valuation_problems
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.records import ListedJudgment, list_judgments
from openinvest.services.judgments.sharing import shared_track_record
from openinvest.services.limits.standing import risk_status_of
from openinvest.services.notebook.recall import own_words
from openinvest.services.planning.rebalance_drift import cash_value, drift_of

_RECENT_TRADES = 10
_TRADES = (Action.BUY, Action.SELL, Action.FUND_ORDER_PLACED)
_TAG = re.compile(r"<(?=[^\s=\d]|\s*/|\s*data)", re.IGNORECASE)
_URGENCY = {"restrict": 0, "warn": 1, "pass": 2, "no_data": 3, "per_trade": 4}


@dataclass(frozen=True, slots=True)
class Section:
    """`command` shows the rest. When space is short, the lowest `priority` is served first."""

    title: str
    command: str
    priority: int
    double_share: bool
    lines: list[str]


def sections_of(workspace: Workspace, portfolio: Portfolio) -> tuple[list[Section], list[Problem]]:
    """A fault in one file costs its own section, and is named under the data problems."""
    brief = _Brief(workspace, portfolio)
    sections = []
    parts: list[tuple[str, str, int, Callable[[], Iterator[str]]]] = [
        ("Profile", "config", 2, brief.profile),
        ("Strategy", "strategy", 5, brief.strategy),
        ("Holdings", "status", 0, brief.holdings),
        ("Limits and headroom", "risk status", 3, brief.limits),
        ("Open judgments", "judgment list", 6, brief.judgments),
        ("Recent trades", "history", 7, brief.trades),
        ("Notes", "recall", 4, brief.notes),
        ("Track record", "calibration", 8, brief.track_record),
        ("Data problems", "doctor", 1, brief.data_problems),
    ]
    for title, command, priority, lines in parts:
        try:
            found = list(lines())
        except FileError as error:
            found = ["Cannot be read: see the data problems."]
            brief.problems.append(
                Problem("bad_file", error.message, error.hint, error.file, error.line)
            )
        sections.append(Section(title, command, priority, title == "Holdings", found))
    return sections, list(dict.fromkeys(brief.problems))


def _data(text: object, most: int = 300) -> str:
    """Someone's words on one line, in a tag that they cannot close."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)[: most * 4]).split())
    line = line if len(line) <= most else f"{line[: most - 1]}…"
    return f"<data>{_TAG.sub('&lt;', line)}</data>"


def _name(symbol: str) -> str:
    """Old ledgers may hold any text as a symbol."""
    if re.fullmatch(r"[\w.=^:&-]{1,32}", symbol):
        return symbol
    return _data(symbol, 40)


class _Brief:
    def __init__(self, workspace: Workspace, portfolio: Portfolio) -> None:
        self.workspace = workspace
        self.account = portfolio
        self.problems = valuation_problems(portfolio)

    def profile(self) -> Iterator[str]:
        s = self.account.settings
        name = f"Name {_data(s.display_name, 60)}; " if s.display_name else ""
        benchmark = f"; benchmark {s.benchmark_symbol}" if s.benchmark_symbol else ""
        yield f"{name}{s.risk_tolerance} risk tolerance; base currency {s.base_currency}{benchmark}"
        yield from self._prose("user.md")

    def strategy(self) -> Iterator[str]:
        drift = drift_of(self.workspace, self.account)
        self.problems += drift.problems
        if drift.target_cash_pct is not None:
            yield f"Cash: target {grouped(drift.target_cash_pct)}%{_now(drift.cash_pct)}"
        for row in drift.rows:
            far = f", more than {drift.band_pct} points off" if row.outside_band else ""
            yield f"{row.symbol}: target {grouped(row.target_pct)}%{_now(row.current_pct)}{far}"
        if not drift.rows and drift.target_cash_pct is None:
            yield "No targets are set."
        yield from self._prose("strategy.md")
        for asset in drift.strategy.target_assets:
            facts = [f"alert {rule} {line}" for rule, line in asset.alerts if line is not None]
            if cap := drift.strategy.order_cap(asset.symbol, self.account.base):
                facts.append(f"cap per order {cash_text(*cap)}")
            if facts or asset.target_pct is None:
                yield f"Tracking {', '.join([asset.symbol, *facts])}"

    def holdings(self) -> Iterator[str]:
        portfolio = self.account
        now = self.account.appraise()
        gaps = "" if is_complete(self.problems) else " (incomplete: see the data problems)"
        yield f"Total {cash_text(now.total, now.base)}{gaps}"
        cash = ", ".join(cash_text(each.amount, each.currency) for each in now.cash if each.amount)
        yield f"Cash {cash}{self._weight(cash_value(portfolio))}" if cash else "No cash"
        for held in sorted(now.holdings, key=lambda each: -(each.value_base or ZERO)):
            line = f"{_name(held.symbol)}: {grouped(held.units)}"
            if held.price is not None:
                age = "last trade, " if not held.priced else "stale, " * is_stale(portfolio, held)
                line += f" at {grouped(round_price(held.price))} {held.instrument.currency}"
                line += f" ({age}{held.price_day})"
            if held.value_base is None:
                line += ", cannot be valued"
            else:
                line += f" = {cash_text(held.value_base, now.base)}{self._weight(held.value_base)}"
            cost = portfolio.state.positions[held.symbol].avg_cost
            yield line + (f", cost {grouped(round_price(cost))}" if cost else "")
        for order in now.pending:
            yield f"{_name(order.symbol)}: {cash_text(order.amount, order.currency)} on order"

    def limits(self) -> Iterator[str]:
        status = risk_status_of(self.workspace, self.account)
        rules = load_rules(self.workspace.home.rules)
        self.problems += [
            Problem(gap.code, gap.message, symbol=gap.symbol)
            for gap in status.data_gaps
            if not any(gap.symbol and gap.symbol == each.symbol for each in self.problems)
        ]
        yield f"Overall {status.state}, profile {_name(status.profile)}. Ask `check` before a buy."
        for label, symbols in (("Never buy", rules.blocklist), ("Watchlist", rules.watchlist)):
            for start in range(0, len(symbols), 20):
                yield f"{label}: {', '.join(symbols[start : start + 20])}"
        weights = [each for each in status.limits if each.rule_id == "max_single_weight"]
        roomy = sorted((w for w in weights if w.state == "pass"), key=lambda w: w.headroom or 0)[3:]
        shown = [each for each in status.limits if each not in roomy]
        for each in sorted(shown, key=lambda each: _URGENCY.get(each.state, 0)):
            yield _limit(each, self.account.base)

    def judgments(self) -> Iterator[str]:
        found = list_judgments(self.workspace)
        self.problems += found.problems
        items = [each for each in found.judgments if each.stage == "open"]
        items.sort(key=lambda each: (each.state == "holding", each.judgment.horizon))
        yield from map(_judgment, [*items, *found.candidates])
        if not items and not found.candidates:
            yield "None."

    def trades(self) -> Iterator[str]:
        voided = voided_ids(self.account.activities)
        done = (entry.activity for entry in reversed(self.account.entries))
        trades = [a for a in done if a.action in _TRADES and a.transaction_id not in voided]
        for a in trades[:_RECENT_TRADES]:
            said = narrate(a).replace(a.symbol, _name(a.symbol))
            risk = a.details.get("risk")
            reason = risk.get("override") if isinstance(risk, dict) else None
            said += f", overriding the gate: {_data(reason, 120)}" if reason else ""
            yield f"{a.day} {said}" + (f" {_data(a.note, 120)}" if a.note else "")
        if not trades:
            yield "None."

    def notes(self) -> Iterator[str]:
        notes, problems = load_pages(self.workspace.home, NOTES)
        self.problems += problems
        for note in sorted(notes, key=lambda each: "pinned" not in each.tags):
            labels = ", ".join([*note.symbols, *note.tags])
            title = (
                ""
                if note.title.removesuffix("…") in " ".join(note.text[:999].split())
                else note.title
            )
            words = " ".join([f"[{labels}]" if labels else "", title, note.text])
            yield f"{note.date} {_data(words)}"
        if not notes:
            yield "None. `remember` keeps one."

    def track_record(self) -> Iterator[str]:
        record = shared_track_record(self.workspace)
        if record is None:
            return
        yield _score(record.calibration.overall)
        for page in record.insights:
            yield f"Insight of {page.date}: {_data(re.sub('<!--.*?-->', '', page.text))}"
        for each in record.recent:
            j = each.judgment
            yield f"{j.day} {j.rating} {j.symbol}, {j.conviction} conviction: {each.verdict}"

    def data_problems(self) -> Iterator[str]:
        problems = sorted(dict.fromkeys(self.problems), key=lambda each: is_complete([each]))
        yield from (_data(f"{each.message.rstrip('.')}. {each.hint}") for each in problems)
        if not problems:
            yield "None."

    def _prose(self, name: str) -> Iterator[str]:
        page = own_words(self.workspace, name, [])
        for paragraph in re.split(r"\n\s*\n", page.text) if page else ():
            if not re.fullmatch(r"#+ .*", paragraph):
                yield f"{name}: {_data(paragraph, 600)}"

    def _weight(self, value: Decimal) -> str:
        total = self.account.appraise().total
        if total > 0:
            return f", {rounded(value / total * 100, 1)}%"
        return ""


def _now(percent: Decimal | None) -> str:
    if percent is None:
        return ""
    return f", now {rounded(percent, 1)}%"


def _limit(each: Standing, base: str) -> str:
    rule = RULES[each.rule_id]
    figures = {"now": each.value, "warn at": each.warn, "restrict at": each.restrict}
    figures["headroom"] = each.headroom
    said = ", ".join(f"{k} {rule.text(v, base)}" for k, v in figures.items() if v is not None)
    subject = f" {_name(each.subject)}" if each.subject else ""
    return f"{each.rule_id}{subject}: {said} ({each.state.replace('_', ' ')})"


def _judgment(item: ListedJudgment) -> str:
    j = item.judgment
    state: str = item.verification_status or "not yet reviewed"
    state = "not yet confirmed" if item.stage == "candidate" else state
    line = f"{_name(j.judgment_id)} {j.day}: {j.rating} {j.symbol}, {j.conviction} conviction, "
    line += f"until {j.horizon}, {state}. Thesis {_data(j.thesis, 200)}"
    conditions = [*([_data(j.invalidation, 120)] if j.invalidation else []), *map(str, j.rules)]
    return line + (f" Wrong if {'; '.join(conditions)}" if conditions else "")


def _score(score: Score) -> str:
    if not score.interval:
        return "No judgment has been scored yet."
    low, high = score.interval
    line = f"n {score.n}, hit rate {score.hit_rate} (95% interval {low} to {high}), "
    line += f"Brier {score.brier} against a coin flip's {score.coin_flip_brier}"
    return line + ("; too few to conclude anything" if score.sample_too_small else "")
