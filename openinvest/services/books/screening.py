"""Putting a transaction's purchases through the risk gate, and keeping the verdicts."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from openinvest.calc.ledger.narration import narrate
from openinvest.model.accounts import EVERYTHING, PORTFOLIO, Scope
from openinvest.model.activity import BALANCES, Action, Activity, Funding
from openinvest.model.errors import InvestError, Problem
from openinvest.model.labels import code_label
from openinvest.model.messages import Flag, Message, sentences
from openinvest.model.money import tidy
from openinvest.model.options import WriteOptions
from openinvest.services.books.receipt import Receipt, Refusal, RiskRefusal
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.verdicts import typos
from openinvest.services.books.workspace import Workspace

if TYPE_CHECKING:
    from openinvest.risk.case import Review
    from openinvest.risk.result import RiskResult

_PURCHASES = (Action.BUY, Action.FUND_ORDER_PLACED)


@dataclass(frozen=True, slots=True)
class Verdict:
    """The gate's answer on a trade. `outcome` is booked, assessed, overridden or refused.

    The pass of a sale that no rule or review bears on is not kept: only its receipt has it.
    """

    purchase: Activity
    risk: "RiskResult"
    outcome: str
    override: str | None = None
    is_kept: bool = True

    def row_fields(self) -> dict[str, Any]:
        """Give what the purchase's ledger row says of it."""
        if not self.is_kept:
            return {}
        risk = {"decision": self.risk.decision, "trace_id": self.risk.trace_id}
        if self.override:
            risk["override"] = self.override
        return {"risk": risk}


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewedOptions(WriteOptions):
    """A write's options, with the findings of a review for the gate to add to its own."""

    review: "Review"


def screen(workspace: Workspace, tx: Transaction) -> list[Verdict]:
    """Assess each purchase, and raise `RiskRefusal` for the first that may not be booked.

    What has already happened (an existing position, a reinvested dividend) is assessed but not
    refused. Imported rows are history, and are left to the import's own report. A purchase in an
    outside account is no part of the portfolio, and meets only the rules on dates.

    Whatever adds units is then held to the blocklist and to the limits as they stand today.
    A sale draws warnings at most.
    """
    verdicts = []
    for a in tx.added:
        if not _is_purchase(a):
            continue
        typos.note_wild_price(tx, a)
        tx.problems += typos.repeated_buys(tx, a, workspace.now())
        if risk := _assess(workspace, tx, a):
            verdict = _judge(tx, a, risk)
            if verdict.outcome == "refused":
                raise RiskRefusal(_refusal(tx, verdict, record(workspace, tx, [verdict])))
            verdicts.append(verdict)
    if tx.options.dry_run:
        tx.problems[:] = map(typos.as_not_booked, tx.problems)
    if not tx.options.may_add_blocked:
        _refuse_blocked(workspace, tx)
    _screen_added_units(workspace, tx, verdicts)
    return [*_judge_sales(workspace, tx), *verdicts]


def refuse_if_blocklisted(workspace: Workspace, tx: Transaction) -> None:
    """Refuse a faulty purchase for being blocked, so that nobody goes and funds it first."""
    if _blocked(workspace, tx, {a.symbol for a in tx.added[:1] if a.action in _PURCHASES}):
        screen(workspace, tx)


def units_moved_inside(tx: Transaction) -> dict[str, Decimal]:
    """Give the change in the units held today, by symbol, leaving outside accounts out."""
    accounts = tx.before.accounts
    if not any(each.outside for each in accounts):
        return tx.units_moved
    moved: dict[str, Decimal] = defaultdict(Decimal)
    for name in accounts.measured(PORTFOLIO):
        for symbol, position in tx.after.history.states[name].positions.items():
            moved[symbol] += position.units
        for symbol, position in tx.before.history.states[name].positions.items():
            moved[symbol] -= position.units
    return {symbol: tidy(change) for symbol, change in moved.items() if change}


def record(workspace: Workspace, tx: Transaction, verdicts: list[Verdict]) -> list[Problem]:
    """Add the verdicts to the audit trail. A dry run leaves none, unless it is a `check`."""
    if not verdicts or (tx.options.dry_run and not tx.is_check):
        return []
    from openinvest.services.books.gate import record_check

    problems = []
    for each in verdicts:
        if not each.is_kept:
            continue
        outcome = "checked" if tx.is_check else each.outcome
        booked_as = None if outcome in ("checked", "refused") else tx.id
        problems += record_check(
            workspace, each.risk, outcome=outcome, transaction_id=booked_as, override=each.override
        )
    return problems


def _screen_added_units(workspace: Workspace, tx: Transaction, verdicts: list[Verdict]) -> None:
    """Say what the units added break today. Rules that cannot be read stop only an agent."""
    if tx.options.may_break_limits and _is_import(tx):
        return
    grown = _grown(tx, units_moved_inside(tx), PORTFOLIO)
    if verdicts and _is_judged_as_of_today(tx, verdicts[-1]):
        grown.discard(verdicts[-1].purchase.symbol)
    if not grown:
        return
    from openinvest.services.books.verdicts.today import hold_to_todays_limits

    said = [finding for each in verdicts for finding in each.risk.findings]
    unjudged = grown - {each.purchase.symbol for each in verdicts} - _only_restated(tx)
    try:
        for symbol in _blocked(workspace, tx, unjudged):
            message = Message("{symbol} is on your blocklist in rules.yaml", symbol=symbol)
            tx.problems.append(Problem("blocklisted", message, symbol=symbol))
        tx.problems += hold_to_todays_limits(workspace, tx, sorted(grown), said)
    except InvestError as error:
        if not tx.options.may_break_limits:
            raise
        tx.problems.append(_not_checked(error))


def _is_import(tx: Transaction) -> bool:
    """Tell whether the rows come from a file, whose own report lists the limits."""
    return any(a.is_imported and not a.replaces for a in tx.added)


def _judge_sales(workspace: Workspace, tx: Transaction) -> list[Verdict]:
    """Assess each sale by the rules on selling. Not even unreadable rules refuse one."""
    sales = [a for a in tx.added if a.action is Action.SELL and not a.nature]
    verdicts = []
    for sale in sales:
        if sale.is_imported:
            continue
        from openinvest.services.books.gate import assess_sale

        try:
            risk = assess_sale(workspace, tx.just_before(sale), tx.after, sale, _review(tx))
        except InvestError as error:
            if tx.is_check:
                raise
            tx.problems.append(_not_checked(error))
            return []
        is_kept = tx.is_check or not risk.case.is_free_sale
        verdicts.append(Verdict(sale, risk, "booked", is_kept=is_kept))
    return verdicts


def _not_checked(error: InvestError) -> Problem:
    message = Message("The limits were not checked: {reason}", reason=error.message)
    return Problem("limits_not_checked", message, error.hint)


def _grown(tx: Transaction, moved: Mapping[str, Decimal], scope: Scope) -> set[str]:
    """Name the symbols that gain units, and the funds of which more is on order."""
    ordered: dict[str, Decimal] = defaultdict(Decimal)
    if tx.state.pending_fund_orders():
        today = tx.before.today
        for order in tx.after.on(today).within(scope).state.pending_fund_orders():
            ordered[order.symbol] += order.amount
        for order in tx.before.on(today).within(scope).state.pending_fund_orders():
            ordered[order.symbol] -= order.amount
    return {symbol for symbol, change in (*moved.items(), *ordered.items()) if change > 0}


def _is_judged_as_of_today(tx: Transaction, verdict: Verdict) -> bool:
    """Tell whether the gate weighed the books that the write leaves, near the stored price."""
    purchase = verdict.purchase
    if verdict.outcome == "assessed" or purchase is not tx.added[-1] or _is_outside(tx, purchase):
        return False
    return purchase.day == tx.before.today and not typos.close_far_above(tx, purchase)


def _is_outside(tx: Transaction, a: Activity) -> bool:
    account = tx.before.accounts.find(a.account)
    return bool(account and account.outside)


def _is_purchase(a: Activity) -> bool:
    return a.action in _PURCHASES and a.units >= 0 and not a.is_imported


def _assess(workspace: Workspace, tx: Transaction, a: Activity) -> "RiskResult | None":
    from openinvest.services.books.gate import assess_purchase

    if _is_outside(tx, a):
        return _assess_outside(workspace, tx, a)
    before = tx.just_before(a).within(PORTFOLIO).at_previous_close()
    return assess_purchase(workspace, before, a, _review(tx))


def _review(tx: Transaction) -> "Review | None":
    if isinstance(tx.options, ReviewedOptions):
        return tx.options.review
    return None


def _assess_outside(workspace: Workspace, tx: Transaction, a: Activity) -> "RiskResult | None":
    """Hold a buy outside the portfolio to the rules on dates. An agent's meets today's too."""
    from openinvest.services.books.gate import assess_outside_purchase

    before = tx.just_before(a)
    risk = assess_outside_purchase(workspace, before, a)
    if tx.options.may_break_limits or a.day == before.today or (risk and risk.refuses):
        return risk
    as_of_today = replace(a, day=before.today)
    return assess_outside_purchase(workspace, before.on(before.today), as_of_today) or risk


def _judge(tx: Transaction, a: Activity, risk: "RiskResult") -> Verdict:
    if risk.decision == "block" and not tx.options.may_add_blocked:
        return Verdict(a, risk, "refused")
    if a.funding is Funding.EXISTING or a.source == "drip" or a.id in tx.assess_only:
        return Verdict(a, risk, "assessed")
    if not risk.refuses:
        return Verdict(a, risk, "booked")
    reason = (tx.options.override or "").strip()
    if reason:
        return Verdict(a, risk, "overridden", reason)
    return Verdict(a, risk, "refused")


def _refusal(tx: Transaction, verdict: Verdict, problems: list[Problem]) -> Receipt[Refusal]:
    summary = Message(
        "Refused by the risk gate ({decision}): {row}",
        decision=code_label(verdict.risk.decision),
        row=narrate(verdict.purchase),
    )
    hint: str = Message(
        'Nothing was booked. If the trade really happened, add {flag} "your reason".',
        flag=Flag("override"),
    )
    problems = [*map(typos.as_not_booked, tx.problems), *problems]
    if doubt := typos.price_doubt(problems):
        problems.sort(key=lambda each: each is not doubt)
        hint = sentences(Message("The price is far from the close, so check it first."), hint)
    facts = {}
    if account := tx.before.accounts.find(verdict.purchase.account):
        facts["account"] = account.name
    return Receipt(
        status="refused",
        summary=summary,
        trade_date=verdict.purchase.day,
        dry_run=tx.options.dry_run,
        figures=Refusal(symbol=verdict.purchase.symbol, error=summary, hint=hint),
        facts=facts,
        risk=verdict.risk,
        problems=problems,
    )


def _refuse_blocked(workspace: Workspace, tx: Transaction) -> None:
    """Catch every other way in: gifts, imports, renames, mergers, undone sales, transfers in."""
    grown = _grown(tx, tx.units_moved, EVERYTHING) | _grown(tx, units_moved_inside(tx), PORTFOLIO)
    grown -= _only_restated(tx)
    adding = (*_PURCHASES, *BALANCES, Action.GIFT)
    grown |= {a.symbol for a in tx.added if a.action in adding and a.symbol and a.units >= 0}
    grown |= {a.to_symbol for a in tx.added if a.to_symbol}
    for symbol in _blocked(workspace, tx, grown):
        message = Message("{symbol} is on the blocklist in rules.yaml", symbol=symbol)
        raise InvestError(message, Message("Only the user can add it, from the command line."))


def _only_restated(tx: Transaction) -> set[str]:
    """Name the symbols whose new units were the user's already: a split's, or an order's."""
    return {a.symbol for a in tx.added if a.action in (Action.SPLIT, Action.FUND_ORDER_CONFIRMED)}


def _blocked(workspace: Workspace, tx: Transaction, symbols: set[str]) -> list[str]:
    if not symbols:
        return []
    from openinvest.services.books.own_rules.facts import rules_in_force

    rules = rules_in_force(workspace, tx.before)
    proxies = {symbol: tx.after.instrument(symbol).price_symbol for symbol in sorted(symbols)}
    return [symbol for symbol, proxy in proxies.items() if rules.is_blocked(symbol, proxy)]
