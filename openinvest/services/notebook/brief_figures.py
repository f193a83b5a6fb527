"""The brief's lines of figures: the total and returns, accounts, holdings, targets and limits."""

from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal

from openinvest.calc.valuation.appraisal import HoldingValue
from openinvest.calc.valuation.attribution import attribute
from openinvest.calc.valuation.totals import total_assets
from openinvest.calc.valuation.weights import weight
from openinvest.model.errors import Problem
from openinvest.model.labels import label
from openinvest.model.messages import Command, Joined, Message, listed, phrases
from openinvest.model.money import (
    ZERO,
    cash_text,
    grouped,
    percent_text,
    price_text,
    share_text,
    units_text,
)
from openinvest.risk.case import DataGap
from openinvest.risk.headroom import Standing
from openinvest.risk.rules import RULES, Blackout
from openinvest.services.books.data_gaps import is_complete, is_stale, valuation_problems
from openinvest.services.books.own_rules.facts import rules_in_force
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.limits.standing import RiskStatus, risk_status_of
from openinvest.services.notebook.brief_text import Data, name
from openinvest.services.planning.rebalance_drift import cash_value, drift_of
from openinvest.services.report.gathering import targeted_allocations
from openinvest.services.valuation.by_account import (
    AccountLine,
    account_lines,
    in_use,
    net_worth,
    net_worth_excludes,
)
from openinvest.services.valuation.performance import performance_of

_NEAR = 0.2
"""A limit is near within this share of its first level."""
_BLACKOUT_NOTICE = timedelta(days=30)
_URGENCY = ("restrict", "warn", "pass")
_SYMBOLS_A_LINE = 20


def standing(portfolio: Portfolio) -> Iterator[str]:
    """Give the total, the returns, the day's move and the cash."""
    now = portfolio.appraise()
    total = cash_text(total_assets(now), now.base)
    if is_complete(valuation_problems(portfolio)):
        yield Message("Total {total}", total=total)
    else:
        yield Message("Total {total} (incomplete: see the data problems)", total=total)
    yield from _returns(portfolio)
    yield from _day_move(portfolio)
    if cash := listed(cash_text(each.amount, each.currency) for each in now.cash if each.amount):
        yield phrases([Message("Cash {cash}", cash=cash), _share(portfolio, cash_value(portfolio))])
    else:
        yield Message("No cash")


def _returns(portfolio: Portfolio) -> Iterator[str]:
    returns = performance_of(portfolio)
    spans = []
    if returns.twr_30d is not None:
        spans.append(Message("{change} in 30 days", change=_change(returns.twr_30d)))
    if returns.twr_ytd is not None:
        spans.append(Message("{change} this year", change=_change(returns.twr_ytd)))
    if returns.twr_all is not None:
        whole = _change(returns.twr_all)
        spans.append(Message("{change} since {day}", change=whole, day=returns.since))
    if not spans:
        yield Message("No return yet. {reason}", reason=returns.message or "")
        return
    facts = [Message("Return {spans}", spans=listed(spans))]
    if returns.gain is not None:
        facts.append(Message("gain {amount}", amount=cash_text(returns.gain, portfolio.base, "+")))
    if returns.xirr is not None:
        facts.append(Message("money-weighted {change} a year", change=_change(returns.xirr)))
    yield Joined("; ", facts)


def _day_move(portfolio: Portfolio) -> Iterator[str]:
    moved = attribute(portfolio.appraise(), portfolio.quotes)
    if moved.change_base is None:
        if moved.excluded:
            yield Message("The day's move is unknown: no holding has two recent closes.")
        return
    line = Message(
        "Holdings moved {change} ({amount}) on {day}",
        change=_change(moved.portfolio_return_pct),
        amount=cash_text(moved.change_base, portfolio.base, "+"),
        day=moved.as_of,
    )
    if left_out := listed((name(each.symbol) for each in moved.excluded), 3):
        yield Joined("; ", [line, Message("not counted: {symbols}", symbols=left_out)])
    else:
        yield line


def _change(percent: Decimal | float | None) -> str:
    return percent_text(percent, sign="+")


def accounts(portfolio: Portfolio) -> Iterator[str]:
    """Give each account's value, and the net worth if any is outside the portfolio."""
    lines = in_use(account_lines(portfolio))
    yield from (_account(line, portfolio.base) for line in lines)
    if not any(line.outside for line in lines):
        return
    worth = cash_text(net_worth(portfolio), portfolio.base)
    if left_out := listed(map(name, net_worth_excludes(portfolio))):
        yield Message("Net worth {worth}, without {names}", worth=worth, names=left_out)
    else:
        yield Message("Net worth {worth}", worth=worth)


def _account(line: AccountLine, base: str) -> str:
    facts = [cash_text(line.value_base, base)]
    if line.outside:
        facts.append(Message("outside the portfolio"))
    else:
        facts.append(Message("cash {cash}", cash=cash_text(line.cash_base, base)))
        facts.append(Message("tax: {treatment}", treatment=label(line.tax)))
    if line.owner:
        facts.append(Message("owner {name}", name=Data(line.owner, 60)))
    if line.closed:
        facts.append(Message("closed"))
    if not line.name:
        return Message("In no declared account: {facts}", facts=Joined("; ", facts))
    return Joined(": ", [Data(line.name), Joined("; ", facts)])


def largest_first(portfolio: Portfolio) -> list[HoldingValue]:
    """List the holdings by value."""
    return sorted(portfolio.appraise().holdings, key=lambda each: -(each.value_base or ZERO))


def holdings(portfolio: Portfolio) -> Iterator[str]:
    """Give each holding, largest first, and then the fund orders that are waiting."""
    yield from (_holding(portfolio, held) for held in largest_first(portfolio))
    for order in portfolio.appraise().pending:
        amount = cash_text(order.amount, order.currency)
        yield Message("{symbol}: {amount} on order", symbol=name(order.symbol), amount=amount)


def _holding(portfolio: Portfolio, held: HoldingValue) -> str:
    currency = held.instrument.currency
    line: str = Joined(": ", [name(held.symbol), units_text(held.units)])
    if held.price is not None:
        line = Message(
            "{symbol}: {units} at {price} {currency} ({day})",
            symbol=name(held.symbol),
            units=units_text(held.units),
            price=price_text(held.price, currency),
            currency=currency,
            day=_price_day(portfolio, held),
        )
    facts: list[str | None] = [line, Message("cannot be valued")]
    if held.value_base is not None:
        value = cash_text(held.value_base, portfolio.base)
        facts = [Joined(" = ", [line, value]), _share(portfolio, held.value_base)]
    if cost := portfolio.state.positions[held.symbol].avg_cost:
        facts.append(Message("cost {price}", price=price_text(cost, currency)))
    return phrases(facts)


def _price_day(portfolio: Portfolio, held: HoldingValue) -> str:
    if not held.priced:
        return Message("last trade, {day}", day=held.price_day)
    if is_stale(portfolio, held):
        return Message("stale, {day}", day=held.price_day)
    return str(held.price_day)


def _share(portfolio: Portfolio, value: Decimal | None) -> str | None:
    share = weight(value, portfolio.appraise().total)
    if share is None:
        return None
    return share_text(share)


def targets(workspace: Workspace, portfolio: Portfolio, problems: list[Problem]) -> Iterator[str]:
    """Give each target for cash, a class or a symbol, and then what is only tracked."""
    drift = drift_of(workspace, portfolio)
    problems += drift.problems
    lines = []
    if drift.target_cash_pct is not None:
        now = _share(portfolio, cash_value(portfolio))
        lines.append(_target(Message("Cash"), drift.target_cash_pct, now))
    for allocation in targeted_allocations(workspace, portfolio):
        for part in allocation.rows:
            if part.target_source == "class" and part.target_pct is not None:
                now = _share(portfolio, part.value)
                lines.append(_target(Data(part.name, 60), part.target_pct, now))
    for row in drift.rows:
        lines.append(_target(name(row.symbol), row.target_pct, _share(portfolio, row.value)))
    yield from lines or [Message("No targets are set.")]
    for asset in drift.strategy.target_assets:
        facts = [
            Message("alert {rule} {line}", rule=rule, line=line)
            for rule, line in asset.alerts
            if line is not None
        ]
        if cap := drift.strategy.order_cap(asset.symbol, portfolio.base):
            facts.append(Message("cap per order {amount}", amount=cash_text(*cap)))
        if facts or asset.target_pct is None:
            yield Message("Tracking {what}", what=phrases([name(asset.symbol), *facts]))


def _target(subject: str, percent: Decimal, now: str | None) -> str:
    line = Message("{subject}: target {percent}%", subject=subject, percent=grouped(percent))
    if now is None:
        return line
    return phrases([line, Message("now {figure}", figure=now)])


def limits(
    workspace: Workspace,
    portfolio: Portfolio,
    problems: list[Problem],
    status: RiskStatus | None = None,
) -> Iterator[str]:
    """Give the user's lists of symbols, and the limits that are near or passed."""
    status = status or risk_status_of(workspace, portfolio)
    rules = rules_in_force(workspace, portfolio)
    problems += [
        Problem(gap.code, gap.message, symbol=gap.symbol)
        for gap in status.data_gaps
        if not any(_tell_the_same(gap, each) for each in problems)
    ]
    yield Message(
        "Overall {state}, profile {profile}. Ask {command} before a trade.",
        state=label(status.state),
        profile=name(status.profile),
        command=Command("check"),
    )
    lists = {
        Message("Never buy"): rules.blocklist,
        Message("Never sell"): rules.never_sell,
        Message("Watchlist"): rules.watchlist,
    }
    for title, symbols in lists.items():
        for start in range(0, len(symbols), _SYMBOLS_A_LINE):
            some = listed(map(name, symbols[start : start + _SYMBOLS_A_LINE]))
            yield Joined(": ", [title, some])
    for blackout in rules.blackouts:
        if blackout.start - _BLACKOUT_NOTICE <= portfolio.day <= blackout.end:
            yield _blackout(blackout)
    pressing = filter(_is_near_or_passed, status.limits)
    for each in sorted(pressing, key=lambda each: _URGENCY.index(each.state)):
        yield _limit(each, portfolio.base)


def _tell_the_same(gap: DataGap, problem: Problem) -> bool:
    """Tell whether the valuation has reported already what the gate lacks."""
    if gap.symbol:
        return gap.symbol == problem.symbol
    return gap.code == problem.code == "stale_rate"


def _blackout(blackout: Blackout) -> str:
    if not blackout.symbols:
        return Message("No trading from {start} to {end}", start=blackout.start, end=blackout.end)
    return Message(
        "No trading in {symbols} from {start} to {end}",
        symbols=listed(map(name, blackout.symbols), _SYMBOLS_A_LINE),
        start=blackout.start,
        end=blackout.end,
    )


def _is_near_or_passed(limit: Standing) -> bool:
    if limit.state in ("restrict", "warn"):
        return True
    if limit.state != "pass" or limit.value is None:
        return False
    rule = RULES[limit.rule_id]
    levels = [level for level in (limit.warn, limit.restrict) if level is not None]
    if limit.on_plan:
        levels = levels[1:]  # the user's own target took it past the warning
    return any(rule.excess(limit.value, level) >= -_NEAR * abs(level) for level in levels)


def _limit(limit: Standing, base: str) -> str:
    rule = RULES[limit.rule_id]
    figures: list[str] = []
    if limit.value is not None:
        figures.append(Message("now {figure}", figure=rule.text(limit.value, base)))
    if limit.warn is not None:
        figures.append(Message("warn at {figure}", figure=rule.text(limit.warn, base)))
    if limit.restrict is not None:
        figures.append(Message("restrict at {figure}", figure=rule.text(limit.restrict, base)))
    if limit.headroom is not None:
        figures.append(Message("headroom {figure}", figure=rule.text(limit.headroom, base)))
    subject: str = limit.rule_id
    if limit.subject:
        subject = Joined(" ", [limit.rule_id, name(limit.subject)])
    state = label(limit.state)
    if limit.state == "pass":
        state = Message("near")
    return Message(
        "{limit}: {figures} ({state})", limit=subject, figures=phrases(figures), state=state
    )
