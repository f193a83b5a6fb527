"""What margin accounts owe, and how far that gears the portfolio."""

from collections.abc import Iterator

from openinvest.model.messages import Message, listed, sentences
from openinvest.model.money import ZERO, as_decimal, cash_text, round_cash
from openinvest.risk.metrics import figure
from openinvest.risk.portfolio import Move
from openinvest.risk.result import RuleFinding
from openinvest.risk.rules import Decision

LEVERAGE = "leverage"


def leverage_findings(move: Move) -> Iterator[RuleFinding]:
    """Name the debts that a move leaves, with holdings over net assets.

    Debt only warns. Borrowing against no net assets is refused, since no weight can be checked.
    """
    case = move.board.case
    order = case.order
    borrowed = _borrowed(move)
    if not (case.debts or borrowed):
        return
    if case.targets is not None and move.after.invested <= 1:
        return
    owed = _owed(move, borrowed)
    if move.weighed and case.total:
        times = move.after.invested
        geared = Message("Holdings come to {times:.2f} times net assets.", times=times)
        before = figure(move.before.invested)
        message = sentences(owed, geared)
        yield RuleFinding(LEVERAGE, Decision.WARN, figure(times), None, message, None, before)
    elif order and not order.rate:
        message = sentences(owed, Message("The leverage is not known, for want of a rate."))
        yield RuleFinding(LEVERAGE, Decision.WARN, None, None, message)
    else:
        severity = Decision.RESTRICT if borrowed else Decision.WARN
        message = sentences(owed, Message("There are no net assets to set against that."))
        yield RuleFinding(LEVERAGE, severity, None, None, message)


def _borrowed(move: Move) -> float:
    """Work out what an order adds to its account's debt, in the order's currency."""
    order = move.board.case.order
    if not (order and order.margin_account and move.units):
        return 0.0
    return float(max(move.units * order.price + order.costs - order.own_cash, ZERO))


def _owed(move: Move, borrowed: float) -> str:
    case = move.board.case
    order = case.order
    debts = {(name, case.base): debt for name, debt in case.debts.items()}
    if order and borrowed and order.rate:
        key = (order.margin_account, case.base)
        debts[key] = debts.get(key, 0.0) + borrowed * order.rate
    elif order and borrowed:
        debts[order.margin_account, order.currency] = borrowed
    each = [
        Message("{amount} in {account}", amount=_cash(debt, currency), account=name)
        for (name, currency), debt in debts.items()
    ]
    if order:
        return Message("Margin debt would be {debts}.", debts=listed(each))
    return Message("Margin debt is {debts}.", debts=listed(each))


def _cash(amount: float, currency: str) -> str:
    return cash_text(round_cash(as_decimal(amount), currency), currency)
