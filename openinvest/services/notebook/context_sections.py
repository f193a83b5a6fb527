"""What an agent's brief says, section by section, with the weightiest line of each first.

The brief is a prompt for a model, so its lines are plain English and not messages.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from openinvest.calc.judgments.calibration import Score
from openinvest.calc.ledger.narration import narrate
from openinvest.calc.ledger.replay import voided_ids
from openinvest.calc.valuation.appraisal import HoldingValue
from openinvest.calc.valuation.totals import total_assets
from openinvest.calc.valuation.weights import weight
from openinvest.memory.pages.notes import NOTES, Page, load_pages
from openinvest.memory.preferences.rules_file import load_rules
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import FileError, Problem
from openinvest.model.money import ZERO, cash_text, grouped, round_price, share_text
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
from openinvest.services.valuation.by_account import (
    AccountLine,
    account_lines,
    in_use,
    net_worth,
    net_worth_excludes,
)

_RECENT_TRADES = 10
_NEAREST_WEIGHTS = 3
_TRADES = (Action.BUY, Action.SELL, Action.FUND_ORDER_PLACED)
_TAG = re.compile(r"<(?=[^\s=\d]|\s*/|\s*data)", re.IGNORECASE)
_URGENCY = {"restrict": 0, "warn": 1, "pass": 2, "no_data": 3, "per_trade": 4}


@dataclass(frozen=True, slots=True)
class Section:
    """One part of the brief.

    When space is short the lowest `priority` is served first, and `command` shows the rest.
    """

    title: str
    command: str
    priority: int
    double_share: bool
    lines: list[str]


def sections_of(workspace: Workspace, portfolio: Portfolio) -> tuple[list[Section], list[Problem]]:
    """Write each section. A fault in one file costs only its own, and is a data problem."""
    brief = _Brief(workspace, portfolio)
    sections = []
    parts: list[tuple[str, str, int, Callable[[], Iterator[str]]]] = [
        ("Profile", "config", 2, brief.profile),
        ("Strategy", "strategy", 5, brief.strategy),
        ("Holdings", "status", 0, brief.holdings),
        ("Accounts", "account list", 1, brief.accounts),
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
        double_share = lines == brief.holdings
        sections.append(Section(title, command, priority, double_share, found))
    return sections, list(dict.fromkeys(brief.problems))


def _data(text: object, most: int = 300) -> str:
    """Put someone's words on one line, in a tag that they cannot close."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)[: most * 4]).split())
    if len(line) > most:
        line = f"{line[: most - 1]}…"
    return f"<data>{_TAG.sub('&lt;', line)}</data>"


def _name(symbol: str) -> str:
    """Write a symbol, as data if it does not look like one: old ledgers may hold any text."""
    if re.fullmatch(r"[\w.=^:&-]{1,32}", symbol):
        return symbol
    return _data(symbol, 40)


def _account(line: AccountLine, base: str) -> str:
    facts = [cash_text(line.value_base, base)]
    if line.outside:
        facts.append("outside the portfolio")
    else:
        facts += [f"cash {cash_text(line.cash_base, base)}", f"tax: {line.tax}"]
    if line.owner:
        facts.append(f"owner {_data(line.owner, 60)}")
    if line.closed:
        facts.append("closed")
    if not line.name:
        return f"In no declared account: {'; '.join(facts)}"
    return f"{_data(line.name)}: {'; '.join(facts)}"


class _Brief:
    def __init__(self, workspace: Workspace, portfolio: Portfolio) -> None:
        self.workspace = workspace
        self.account = portfolio
        self.problems = valuation_problems(portfolio)

    def profile(self) -> Iterator[str]:
        settings = self.account.settings
        facts = []
        if settings.display_name:
            facts.append(f"Name {_data(settings.display_name, 60)}")
        facts.append(f"{settings.risk_tolerance} risk tolerance")
        facts.append(f"base currency {settings.base_currency}")
        if settings.benchmark_symbol:
            facts.append(f"benchmark {settings.benchmark_symbol}")
        yield "; ".join(facts)
        yield from self._prose("user.md")

    def strategy(self) -> Iterator[str]:
        drift = drift_of(self.workspace, self.account)
        self.problems += drift.problems
        if drift.target_cash_pct is not None:
            now = self._weight(cash_value(self.account), "now ")
            yield f"Cash: target {grouped(drift.target_cash_pct)}%{now}"
        for row in drift.rows:
            now = self._weight(row.value, "now ")
            line = f"{row.symbol}: target {grouped(row.target_pct)}%{now}"
            if row.outside_band:
                line += f", more than {drift.band_pct} points off"
            yield line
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
        now = self.account.appraise()
        total = f"Total {cash_text(total_assets(now), now.base)}"
        if not is_complete(self.problems):
            total += " (incomplete: see the data problems)"
        yield total
        if cash := [cash_text(each.amount, each.currency) for each in now.cash if each.amount]:
            yield f"Cash {', '.join(cash)}{self._weight(cash_value(self.account))}"
        else:
            yield "No cash"
        largest_first = sorted(now.holdings, key=lambda each: -(each.value_base or ZERO))
        yield from map(self._holding, largest_first)
        for order in now.pending:
            yield f"{_name(order.symbol)}: {cash_text(order.amount, order.currency)} on order"

    def accounts(self) -> Iterator[str]:
        lines = in_use(account_lines(self.account))
        base = self.account.base
        yield from (_account(line, base) for line in lines)
        if any(line.outside for line in lines):
            worth = f"Net worth {cash_text(net_worth(self.account), base)}"
            if names := net_worth_excludes(self.account):
                worth += f", without {', '.join(map(_name, names))}"
            yield worth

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
        passing = [each for each in weights if each.state == "pass"]
        roomy = sorted(passing, key=lambda each: each.headroom or 0)[_NEAREST_WEIGHTS:]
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
        yield from map(_trade, trades[:_RECENT_TRADES])
        if not trades:
            yield "None."

    def notes(self) -> Iterator[str]:
        notes, problems = load_pages(self.workspace.home, NOTES)
        self.problems += problems
        yield from map(_note, sorted(notes, key=lambda each: "pinned" not in each.tags))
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

    def _holding(self, held: HoldingValue) -> str:
        portfolio = self.account
        line = f"{_name(held.symbol)}: {grouped(held.units)}"
        if held.price is not None:
            dated = str(held.price_day)
            if not held.priced:
                dated = f"last trade, {dated}"
            elif is_stale(portfolio, held):
                dated = f"stale, {dated}"
            line += f" at {grouped(round_price(held.price))} {held.instrument.currency} ({dated})"
        if held.value_base is None:
            line += ", cannot be valued"
        else:
            value = cash_text(held.value_base, portfolio.base)
            line += f" = {value}{self._weight(held.value_base)}"
        if cost := portfolio.state.positions[held.symbol].avg_cost:
            line += f", cost {grouped(round_price(cost))}"
        return line

    def _prose(self, name: str) -> Iterator[str]:
        page = own_words(self.workspace, name, [])
        if page is None:
            return
        for paragraph in re.split(r"\n\s*\n", page.text):
            if not re.fullmatch(r"#+ .*", paragraph):
                yield f"{name}: {_data(paragraph, 600)}"

    def _weight(self, value: Decimal | None, label: str = "") -> str:
        """Write a value's weight as the end of a line, or nothing if it has none."""
        share = weight(value, self.account.appraise().total)
        if share is None:
            return ""
        return f", {label}{share_text(share)}"


def _trade(trade: Activity) -> str:
    line = f"{trade.day} {narrate(trade).replace(trade.symbol, _name(trade.symbol))}"
    risk = trade.details.get("risk")
    if isinstance(risk, dict) and risk.get("override"):
        line += f", overriding the gate: {_data(risk['override'], 120)}"
    if trade.note:
        line += f" {_data(trade.note, 120)}"
    return line


def _note(note: Page) -> str:
    words = []
    if labels := [*note.symbols, *note.tags]:
        words.append(f"[{', '.join(labels)}]")
    opening = " ".join(note.text[:999].split())
    if note.title.removesuffix("…") not in opening:
        words.append(note.title)
    words.append(note.text)
    return f"{note.date} {_data(' '.join(words))}"


def _limit(each: Standing, base: str) -> str:
    rule = RULES[each.rule_id]
    figures = {"now": each.value, "warn at": each.warn, "restrict at": each.restrict}
    figures["headroom"] = each.headroom
    said = ", ".join(f"{k} {rule.text(v, base)}" for k, v in figures.items() if v is not None)
    label = each.rule_id
    if each.subject:
        label += f" {_name(each.subject)}"
    return f"{label}: {said} ({each.state.replace('_', ' ')})"


def _judgment(item: ListedJudgment) -> str:
    j = item.judgment
    state: str = item.verification_status or "not yet reviewed"
    if item.stage == "candidate":
        state = "not yet confirmed"
    line = f"{_name(j.judgment_id)} {j.day}: {j.rating} {j.symbol}, {j.conviction} conviction, "
    line += f"until {j.horizon}, {state}. Thesis {_data(j.thesis, 200)}"
    conditions: list[str] = [shown.text for shown in item.shown_rules]
    if j.invalidation:
        conditions.insert(0, _data(j.invalidation, 120))
    if conditions:
        line += f" Wrong if {'; '.join(conditions)}"
    return line


def _score(score: Score) -> str:
    if not score.interval:
        return "No judgment has been scored yet."
    low, high = score.interval
    line = f"n {score.n}, hit rate {score.hit_rate} (95% interval {low} to {high}), "
    line += f"Brier {score.brier} against a coin flip's {score.coin_flip_brier}"
    if score.sample_too_small:
        line += "; too few to conclude anything"
    return line
