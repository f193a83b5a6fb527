"""The rows of a transfer between accounts: of units, of cash, or of all that one holds."""

from dataclasses import replace
from decimal import Decimal

from openinvest.calc.ledger.account_choice import AccountNeeded, open_account
from openinvest.calc.ledger.account_labels import divided_cash, divided_units
from openinvest.calc.valuation.appraisal import appraise_units
from openinvest.model.accounts import UNDECLARED
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Command, Flag, Message
from openinvest.model.money import ZERO, cash_text, grouped, parse_positive, round_cash, tidy
from openinvest.model.state import FundOrder
from openinvest.services.books import holdings
from openinvest.services.books.symbols import symbols_of
from openinvest.services.books.transaction import Transaction
from openinvest.services.recording.figures import AccountMoved, CashTransfer, UnitsTransfer


def move_units(tx: Transaction, typed: str, units: Decimal | None, target: str) -> UnitsTransfer:
    """Move units of a holding: by default, all that the source has."""
    symbol = symbols_of(tx.before).resolve(typed)
    currency = holdings.held(tx, symbol).currency
    row = _between(tx, Activity(Action.TRANSFER, tx.day, currency, symbol), target)
    row = replace(row, units=units or _all_in_source(tx, row))
    _require_one_currency(tx, row)
    tx.add(row)
    _report_both_ends(tx, row)
    value = appraise_units(symbol, row.units, tx.before.quotes, tx.day).value
    flows = _account_flows(row, value)
    return UnitsTransfer(symbol=symbol, units=row.units, currency=currency, account_flows=flows)


def move_cash(tx: Transaction, currency: str, amount: Decimal, target: str) -> CashTransfer:
    """Move an amount of cash."""
    row = tx.add(_between(tx, Activity(Action.TRANSFER, tx.day, currency, amount=amount), target))
    _report_both_ends(tx, row)
    return CashTransfer(amount=amount, currency=currency, account_flows=_account_flows(row, amount))


def move_everything(tx: Transaction, target: str) -> AccountMoved:
    """Move all the units and cash of the options' account, or else all that have no label."""
    source = _whole_source(tx)
    target = _destination(tx, target)
    require_two_accounts(source, target)
    _require_no_open_orders(tx, source)
    units, cash = _contents(tx, source)
    if not units and not cash:
        message = Message("there is nothing in {source} on {day}", source=_said(source), day=tx.day)
        raise InvestError(message, Message("See {command}.", command=Command("status")))
    positions = tx.state_in(source, tx.day).positions
    move = Activity(Action.TRANSFER, tx.day, account=source, to_account=target)
    rows = [
        replace(move, symbol=symbol, currency=positions[symbol].currency, units=count)
        for symbol, count in units.items()
    ]
    for row in rows:
        _require_one_currency(tx, row)
    rows += [_cash_or_debt(tx, move, currency, amount) for currency, amount in cash.items()]
    tx.problems += _left_behind(tx, source)
    for row in rows:
        tx.add(replace(row, note=tx.options.note), as_is=True)
    tx.summary = Message(
        "transfer everything from {source} to {target}", source=_said(source), target=target
    )
    return AccountMoved(from_account=source or None, to_account=target, holdings=units, cash=cash)


def require_two_accounts(source: str, target: str) -> None:
    """Refuse a transfer to nowhere, or to where it comes from."""
    if not target or target == source:
        hint = Message(
            "Give {source} and {target}.", source=Flag("account"), target=Flag("to_account")
        )
        raise InvestError(Message("a transfer needs two accounts"), hint)


def open_order_error(message: str) -> InvestError:
    """Make the error of a change that must wait for a fund order."""
    hint = Message(
        "Run {confirm} or {cancel} first.",
        confirm=Command("confirm_fund_order"),
        cancel=Command("cancel_fund_order"),
    )
    return InvestError(message, hint)


def _between(tx: Transaction, row: Activity, target: str) -> Activity:
    """Settle both ends of a transfer."""
    row = replace(row, to_account=_destination(tx, target))
    row = replace(row, account=tx.account_for(row))
    require_two_accounts(row.account, row.to_account)
    return row


def _destination(tx: Transaction, typed: str) -> str:
    if not tx.before.accounts:
        return typed
    return open_account(tx.before.accounts, typed, tx.day)


def _all_in_source(tx: Transaction, row: Activity) -> Decimal:
    """Count the units in a transfer's source. An undeclared one with none takes the unlabelled."""
    symbol = row.symbol
    source = row.account
    state = tx.state_in(source, tx.day)
    held = state.positions.get(symbol) or tx.state_in(source).positions.get(symbol)
    units = ZERO
    if held:
        units = held.accounts.get(source) or held.units - sum(held.accounts.values())
    if units <= 0 and tx.before.accounts:
        message = Message(
            "no {symbol} is held in {account} on {day}",
            symbol=symbol,
            account=_said(source),
            day=tx.day,
        )
        raise InvestError(message, Message("See {command}.", command=Command("status")))
    what = Message("the {symbol} held in {account}", symbol=symbol, account=_said(source))
    return parse_positive(units, what)


def _require_one_currency(tx: Transaction, row: Activity) -> None:
    """Refuse to add units, and so their cost, to a holding that is kept in another currency."""
    leaving = tx.state_in(row.account, tx.day).positions.get(row.symbol)
    there = tx.state_in(row.to_account, tx.day).positions.get(row.symbol)
    if leaving and there and there.units and there.currency != leaving.currency:
        raise InvestError(
            Message(
                "{target} keeps {symbol} in {there}, and {source} in {here}",
                target=row.to_account,
                symbol=row.symbol,
                there=there.currency,
                source=_said(row.account),
                here=leaving.currency,
            ),
            Message("Give one of them a symbol of its own, with {amend}.", amend=Command("amend")),
        )


def _report_both_ends(tx: Transaction, row: Activity) -> None:
    """Put on the receipt what each declared end of a transfer has today of what was moved."""
    balances = {}
    for name in filter(tx.before.accounts.find, filter(None, (row.account, row.to_account))):
        state = tx.state_in(name)
        balances[name] = state.cash.get(row.currency, ZERO)
        if row.symbol:
            balances[name] = tidy(state.units(row.symbol))
    if balances:
        tx.facts["account_balances"] = balances


def _account_flows(row: Activity, value: Decimal | None) -> dict[str, Decimal | None]:
    if value is None:
        return {row.account: None, row.to_account: None}
    return {
        row.account: round_cash(-value, row.currency),
        row.to_account: round_cash(value, row.currency),
    }


def _whole_source(tx: Transaction) -> str:
    """Name the account to be emptied. That is never guessed."""
    accounts = tx.before.accounts
    source = tx.options.account.strip()
    if source and accounts.find(source):
        return open_account(accounts, source, tx.day)
    if source or not accounts:
        return source
    if accounts.find("") or not any(_contents(tx, "")):
        names = [each.name for each in accounts if not each.closed]
        raise AccountNeeded(Message("it is not clear which account to transfer from"), names)
    return ""


def _contents(tx: Transaction, source: str) -> tuple[dict[str, Decimal], dict[str, Decimal]]:
    """Give the units and the cash under a label on the day. A declared account's may be debt."""
    state = tx.state_in(source, tx.day)
    if tx.before.accounts.find(source):
        units = {symbol: position.units for symbol, position in state.positions.items()}
        cash = dict(state.cash)
    else:
        units = {each: divided_units(state, each).get(source, ZERO) for each in state.positions}
        cash = {each: divided_cash(state, each).get(source, ZERO) for each in state.cash}
    return (
        {symbol: tidy(count) for symbol, count in units.items() if count > 0},
        {currency: amount for currency, amount in cash.items() if amount},
    )


def _cash_or_debt(tx: Transaction, move: Activity, currency: str, amount: Decimal) -> Activity:
    """Make the row that moves a balance. A debt moves by the other account paying it."""
    if amount > 0:
        return replace(move, currency=currency, amount=amount)
    target = move.to_account
    after = tx.state_in(target, tx.day).cash.get(currency, ZERO) + amount
    if after < 0 and not tx.before.accounts.named(target).may_owe:
        raise InvestError(
            Message(
                "{source} owes {debt}, which is more than {target} has",
                source=move.account,
                debt=cash_text(-amount, currency),
                target=target,
            ),
            Message(
                "Pay it off first, or move it to an account that may borrow. {command} declares "
                "one.",
                command=Command("account add", "NAME", margin=True),
            ),
        )
    return replace(move, currency=currency, amount=-amount, account=target, to_account=move.account)


def _left_behind(tx: Transaction, source: str) -> list[Problem]:
    """Name what is below zero and cannot move: oversold units, and debts of no declared account."""
    state = tx.state_in(source, tx.day)
    owed = [f"{grouped(p.units)} {p.symbol}" for p in state.positions.values() if p.units < 0]
    if not tx.before.accounts.find(source):
        owed += [cash_text(amount, code) for code, amount in state.cash.items() if amount < 0]
    hint = Message("{command} shows where it went below zero.", command=Command("doctor"))
    return [
        Problem("left_behind", Message("A balance of {owed} was not moved", owed=each), hint)
        for each in owed
    ]


def _require_no_open_orders(tx: Transaction, source: str) -> None:
    for order in tx.state_in(source, tx.day).pending_fund_orders():
        if tx.before.accounts.name_of(source) != UNDECLARED or _label_of(tx, order) == source:
            message = Message(
                "{source} has the open fund order {id}", source=_said(source), id=order.order_id
            )
            raise open_order_error(message)


def _label_of(tx: Transaction, order: FundOrder) -> str:
    rows = (entry.activity for entry in tx.before.history.entries)
    return next(a.account for a in rows if a.order_id == order.order_id)


def _said(label: str) -> str:
    return label or Message("no account")
