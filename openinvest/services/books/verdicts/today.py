"""The limits that a write breaks today, whatever its date and however it adds units.

The gate judges a purchase on its own day and at its own price. This looks at the books that the
whole transaction leaves, at stored prices. A person is told, and an agent is refused.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal

from openinvest.model.accounts import PORTFOLIO
from openinvest.model.activity import INCOME_AND_CHARGES, Action, Activity, Funding, Nature
from openinvest.model.errors import InvestError, Problem
from openinvest.model.listings import standard_key
from openinvest.model.messages import Command, Message, sentences
from openinvest.model.money import ZERO, grouped
from openinvest.risk.result import RuleFinding
from openinvest.risk.rules import Decision
from openinvest.services.books.gate import limits_broken_today
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.verdicts.folding import Cause, fold, in_words
from openinvest.services.books.verdicts.refusals import just_refused
from openinvest.services.books.verdicts.typos import close_far_above, takes_back_a_slip
from openinvest.services.books.workspace import Workspace

_MOST_GROWTH = Decimal("1.1")
"""How far a payout or a conversion may raise the value of the holding that it comes from."""
_CONVERSIONS = (Action.RENAME, Action.SPINOFF, Action.MERGER, Action.FUND_ORDER_CONFIRMED)
_PAYOUTS = (Nature.STOCK_DIVIDEND, Nature.SCRIP, Nature.STAKING, Nature.CASH_IN_LIEU)
_ON_DATES = ("blackouts", "cooling_off_days")
"""The rules that a date alone gets round. They bind an agent today, whatever date it gives."""
_ASK = Message(
    "Nothing was booked. If it really happened, the user can record it at the command line."
)


def hold_to_todays_limits(
    workspace: Workspace, tx: Transaction, grown: Sequence[str], said: Sequence[RuleFinding]
) -> list[Problem]:
    """Report the restrict levels that the `grown` symbols break, or refuse an agent for them.

    What the gate has `said` already is not said again. An agent that takes back its own last sale
    is only told.
    """
    added = [symbol for symbol in grown if not _follows_from_a_holding(tx, symbol)]
    if not (tx.options.may_break_limits or takes_back_a_slip(tx, workspace.now())):
        _refuse_second_try(workspace, tx, grown)
        _refuse_broken(workspace, tx, [s for s in added if not _was_owned_already(tx, s)])
        added = [symbol for symbol in added if _was_owned_already(tx, symbol)]
    known = {(each.rule_id, each.symbol) for each in said if each.severity.refuses}
    broken = [each for each in _broken(workspace, tx, added) if each.rule_id not in _ON_DATES]
    news = [each for each in broken if (each.rule_id, each.symbol) not in known]
    return [_as_problem(cause) for cause in fold(news)]


def _as_problem(cause: Cause) -> Problem:
    message = Message("This breaks a limit today: {reason}", reason=cause.message)
    hint = Message(
        "The rule is {rule}. See {command}.", rule=cause.rule_ids[0], command=Command("risk status")
    )
    return Problem("breaks_limit_today", message, hint)


def _broken(workspace: Workspace, tx: Transaction, symbols: list[str]) -> list[RuleFinding]:
    """List the restrict levels passed. The rules on dates do not bind an undo or a payout."""
    if not symbols:
        return []
    findings = limits_broken_today(workspace, tx.before, tx.after, symbols=symbols)
    untraded = [s for s in symbols if not _rows_of(tx, s) or _follows_from_a_holding(tx, s)]
    return [
        each
        for each in findings
        if each.severity is Decision.RESTRICT
        and not (each.rule_id in _ON_DATES and each.symbol in untraded)
    ]


def _refuse_broken(workspace: Workspace, tx: Transaction, symbols: list[str]) -> None:
    broken = _broken(workspace, tx, symbols)
    if broken:
        _refuse_false_price(tx, symbols, broken)
        reason = Message("that would break a limit today: {reasons}", reasons=in_words(broken))
        raise InvestError(reason, _ASK)


def _refuse_second_try(workspace: Workspace, tx: Transaction, grown: Sequence[str]) -> None:
    """Hold a symbol that the gate has just refused to the limits, even as history or a payout."""
    refused = just_refused(workspace)
    again = [s for s in grown if standard_key(s) in refused and not _is_restated(tx, s)]
    for symbol in again:
        if _is_split(tx, symbol) and _multiplies_units(tx, symbol):
            reason = Message(
                "the risk gate refused {symbol} within the last day, and this stock dividend adds "
                "over a tenth to its units",
                symbol=symbol,
            )
            raise InvestError(reason, _ASK)
        if broken := _broken(workspace, tx, [symbol]):
            _refuse_false_price(tx, [symbol], broken)
            reason = Message(
                "the risk gate refused {symbol} within the last day, and adding it as history or "
                "as a backdated order would break a limit too: {reasons}",
                symbol=symbol,
                reasons=in_words(broken),
            )
            raise InvestError(reason, _ASK)


def _refuse_false_price(tx: Transaction, symbols: list[str], broken: list[RuleFinding]) -> None:
    """Name the price as the cause, where a buy passed the gate only for being far too cheap."""
    for row in tx.added:
        if row.symbol not in symbols or _is_payout(row):
            continue
        if close := close_far_above(tx, row):
            reason = Message(
                "{price} {currency} is far below {symbol}'s last close of {close}, at which the "
                "risk gate refuses this buy: {reasons}",
                price=grouped(row.price or ZERO),
                currency=row.currency,
                symbol=row.symbol,
                close=grouped(close),
                reasons=in_words(broken),
            )
            raise InvestError(reason, sentences(Message("Check the price and its currency."), _ASK))


def _rows_of(tx: Transaction, symbol: str) -> list[Activity]:
    """List the rows that move a symbol's units. A void is none, so an undo has no such row."""
    moving = (a for a in tx.added if a.action not in (Action.VOID, *INCOME_AND_CHARGES))
    return [a for a in moving if symbol in (a.symbol, a.to_symbol)]


def _all_rows(tx: Transaction, symbol: str, test: Callable[[Activity], bool]) -> bool:
    rows = _rows_of(tx, symbol)
    return bool(rows) and all(map(test, rows))


def _was_owned_already(tx: Transaction, symbol: str) -> bool:
    def is_stated(row: Activity) -> bool:
        return row.funding is Funding.EXISTING and not row.is_imported

    return _all_rows(tx, symbol, is_stated)


def _is_split(tx: Transaction, symbol: str) -> bool:
    """Tell whether the units are a split's or a stock dividend's, which add no value."""

    def is_part(row: Activity) -> bool:
        return row.action is Action.SPLIT or row.nature == Nature.CASH_IN_LIEU

    return _all_rows(tx, symbol, is_part)


def _is_restated(tx: Transaction, symbol: str) -> bool:
    """Tell whether the units were the user's already: a plain split's, or an open order's."""
    if _is_split(tx, symbol):
        return not any(a.nature == Nature.STOCK_DIVIDEND for a in _rows_of(tx, symbol))
    is_filled = _all_rows(tx, symbol, lambda row: row.action is Action.FUND_ORDER_CONFIRMED)
    return is_filled and _follows_from_a_holding(tx, symbol)


def _multiplies_units(tx: Transaction, symbol: str) -> bool:
    return tx.state.units(symbol) > tx.before.history.state.units(symbol) * _MOST_GROWTH


def _is_payout(row: Activity) -> bool:
    return row.nature in _PAYOUTS or row.source == "drip"


def _follows_from_a_holding(tx: Transaction, symbol: str) -> bool:
    """Tell whether the units are a split's, or a payout or conversion that adds little value."""
    if _is_split(tx, symbol):
        return True
    if not _all_rows(tx, symbol, lambda row: row.action in _CONVERSIONS or _is_payout(row)):
        return False
    origins = {symbol, *(a.symbol for a in _rows_of(tx, symbol))}
    largest = max(_value(tx.before, name) for name in origins)
    return ZERO < _value(tx.after, symbol) <= largest * _MOST_GROWTH


def _value(books: Portfolio, symbol: str) -> Decimal:
    """Value what the portfolio has of a symbol today, its open orders included."""
    appraisal = books.on(books.today).within(PORTFOLIO).appraise()
    held = [each.value_base for each in appraisal.holdings if each.symbol == symbol]
    ordered = [each.value_base for each in appraisal.pending if each.symbol == symbol]
    return sum((value or ZERO for value in (*held, *ordered)), ZERO)
