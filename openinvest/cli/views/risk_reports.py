"""`check`, `risk` and `discipline`, drawn for a terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from openinvest.cli.tables import MISSING, change, money, pairs, quantity, table, text
from openinvest.cli.views.risk import graded, share, verdict
from openinvest.model.money import cash_text
from openinvest.risk.result import PortfolioMetrics, RiskResult
from openinvest.risk.rules import RULES, Limit

if TYPE_CHECKING:
    from openinvest.services.books.receipt import Receipt
    from openinvest.services.limits.calibrating import LimitCalibration
    from openinvest.services.limits.checking import WeightsCheck
    from openinvest.services.limits.discipline import Discipline
    from openinvest.services.limits.explaining import Explanation
    from openinvest.services.limits.standing import RiskStatus

_FIGURES = {
    "top_weight": ("Largest weight", "max_single_weight"),
    "hhi": ("Concentration (HHI)", "max_hhi"),
    "effective_n": ("Effective holdings (1/HHI)", "min_effective_n"),
    "portfolio_volatility": ("Yearly volatility", "max_portfolio_volatility"),
    "expected_shortfall": ("Mean loss on the worst 5% of days", "max_portfolio_volatility"),
    "weighted_adv": ("Average daily traded value", "min_weighted_adv"),
    "weighted_range_bps": ("Average daily range", "max_weighted_range_bps"),
}
_EXPOSURES_SHOWN = 6


def checked_buy(console: Console, receipt: "Receipt") -> None:
    risk = receipt.risk
    if risk is None or risk.case.order is None:
        console.print(text(receipt.summary))
        return
    console.print(text(f"Checked, not booked: {_proposal(risk)}"))
    _assessment(console, risk)
    if not risk.refuses and risk.max_units is not None:
        console.print(text(f"\nThe most you could buy: {quantity(risk.max_units)}."))


def checked_weights(console: Console, result: "WeightsCheck") -> None:
    console.print(text(f"Checked, not booked: {_proposal(result.risk)}"))
    _assessment(console, result.risk)


def explanation(console: Console, result: "Explanation") -> None:
    record = result.record
    again = result.recomputed
    agrees = "the same" if result.reproduced else "DIFFERENT"
    rows: list[tuple[str, object]] = [
        ("Checked", f"{record.time:%Y-%m-%d %H:%M %z}"),
        ("Proposal", _proposal(again)),
        ("Outcome", f"{record.outcome} {record.transaction_id or ''}"),
        ("Override", record.override),
        ("Decision", graded(record.decision)),
        ("Recomputed", graded(again.decision) + text(f" ({agrees})")),
        ("Without review", again.case.review and graded(result.deterministic_decision)),
        ("Rules", f"profile {record.profile}, hash {record.rules_hash}"),
        ("Inputs", f"hash {record.inputs_hash}{'' if result.intact else ' (record was edited)'}"),
        ("Steps", " > ".join(record.steps)),
        ("Tools", ", ".join(call.tool for call in record.tool_calls)),
        ("Models", ", ".join(record.models)),
        ("Skills", ", ".join(f"{skill.name} {skill.version}" for skill in record.skills)),
    ]
    console.print(pairs((label, value) for label, value in rows if value))
    console.print()
    _assessment(console, again)


def status(console: Console, result: "RiskStatus") -> None:
    base = result.base_currency
    metrics = result.metrics
    heading = (
        f"{cash_text(result.total_assets, base)} on {result.as_of}, profile {result.profile}: "
    )
    console.print(text(heading, "bold") + graded(result.state))
    rows = [
        (
            f"  {each.subject}" if each.subject else each.rule_id,
            *(
                _value(each.rule_id, v)
                for v in (each.value, each.warn, each.restrict, each.headroom)
            ),
            graded(each.state) if each.state != "pass" else "",
        )
        for each in result.limits
    ]
    for index in reversed(range(len(rows))):
        each = result.limits[index]
        if each.subject and (not index or result.limits[index - 1].rule_id != each.rule_id):
            rows.insert(index, (each.rule_id, ""))
    console.print(table("", ["Limit", ">Now", ">Warn", ">Restrict", ">Headroom", ""], rows))
    console.print()
    lists = [("On the blocklist", result.blocklisted), ("On the watchlist", result.watchlisted)]
    shortfall = [("Worst 5% of days", f"{share(metrics.expected_shortfall)} lost, on average")]
    shown = [*(shortfall if metrics.expected_shortfall else []), *_exposures(metrics)]
    console.print(pairs([*shown, *((label, ", ".join(held)) for label, held in lists if held)]))
    for gap in result.data_gaps:
        console.print(text("! ", "yellow") + text(gap.message))


def calibration(console: Console, result: "LimitCalibration") -> None:
    count = len({symbol for window in result.windows for symbol in window.symbols})
    console.print(
        text(
            f"{result.samples:,} random portfolios of {result.n} from {count} symbols, in each of "
            f"{len(result.windows)} one-year windows up to {result.as_of} (seed {result.seed})."
        )
    )
    for profile in dict.fromkeys(each.profile for each in result.changes):
        rows = [
            (
                each.rule_id + " *" * each.drift_limited,
                _levels(each.rule_id, each.old),
                _levels(each.rule_id, each.new),
                share(each.stress_refused),
            )
            for each in result.changes
            if each.profile == profile
        ]
        console.print()
        console.print(
            table(f"{profile}: warn / restrict", ["Rule", ">Old", ">New", ">Stress"], rows)
        )
    worst = next(window for window in result.windows if window.most_volatile)
    notes = f"\n* Held near today's level. Stress: the share refused in the year to {worst.end}."
    console.print(text(notes, "dim"))
    done = (
        "Written to rules.yaml." if result.written else "Nothing was changed. --write saves these."
    )
    console.print(text(done))


def discipline(console: Console, result: "Discipline") -> None:
    if result.summary and (calls := result.summary.inaction).total_verdicts:
        console.print(text(f"{calls.hold} of {calls.total_verdicts} calls were to hold."))
    if not result.trades:
        console.print(text("No buy has been refused or overridden."))
        return
    base = result.base_currency
    rows = [
        (
            t.trade_date,
            t.symbol,
            t.outcome,
            money(t.cost),
            change(t.gain),
            change(t.return_pct, "%"),
        )
        for t in result.trades
    ]
    headings = ["Date", "Symbol", "Outcome", f">Cost {base}", ">Gain since", ">Return"]
    console.print(table(f"Buys that the gate said no to, as of {result.as_of}", headings, rows))
    console.print()
    for tally, subject, verb in (
        (result.refused, "The refused buys", "would have "),
        (result.overridden, "The overridden buys", "have "),
    ):
        if tally.priced:
            way = "gained" if tally.gain >= 0 else "lost"
            amount = cash_text(abs(tally.gain), base)
            console.print(text(f"{subject} {verb}{way} {amount} on {cash_text(tally.cost, base)}."))


def _assessment(console: Console, risk: RiskResult) -> None:
    verdict(console, risk)
    metrics = risk.metrics
    rows = [
        (label, *(_value(rule, getattr(m, name)) for m in (metrics.current, metrics.proposed)))
        for name, (label, rule) in _FIGURES.items()
        if getattr(metrics.proposed, name) is not None
    ]
    rows.append(("Turnover", "", share(metrics.turnover)))
    if metrics.max_adv_ratio is not None:
        ratio = RULES["max_adv_ratio"].text(metrics.max_adv_ratio, digits=2)
        rows.append(("Share of a day's trading", "", ratio))
    console.print()
    console.print(table("", ["", ">Now", ">Proposed"], rows))
    console.print()
    console.print(pairs(_exposures(metrics.proposed)))


def _proposal(risk: RiskResult) -> str:
    case = risk.case
    order = risk.case.order
    if order is None:
        return f"{_shares(risk.metrics.proposed.weights)} on {case.day}"
    cost = cash_text(order.units * order.price, order.currency)
    units = "" if order.by_amount else f"{quantity(order.units)} "
    return f"{units}{order.symbol} for {cost} on {case.day}"


def _exposures(metrics: PortfolioMetrics) -> list[tuple[str, str]]:
    industries = metrics.industry_exposure
    found = {
        "Share of risk": metrics.risk_shares,
        "Currencies": metrics.currency_exposure,
        "Industries": industries if set(industries) != {"unknown"} else {},
        "Through funds": metrics.look_through,
    }
    return [(label, _shares(parts)) for label, parts in found.items() if parts]


def _shares(parts: Mapping[str, float]) -> str:
    shown = [f"{name} {share(part)}" for name, part in list(parts.items())[:_EXPOSURES_SHOWN]]
    more = len(parts) - len(shown)
    return ", ".join(shown) + (f" and {more} more" if more else "")


def _levels(rule_id: str, limit: Limit) -> Text:
    return text(f"{_value(rule_id, limit.warn)} / {_value(rule_id, limit.restrict)}")


def _value(rule_id: str, value: float | None) -> str:
    """Large sums are shortened, so that a table fits 80 columns."""
    if value is None:
        return MISSING
    for size, suffix in ((1e9, "bn"), (1e6, "m")):
        if abs(value) >= size:
            return f"{round(value / size, 2):,g}{suffix}"
    return RULES[rule_id].text(value)
