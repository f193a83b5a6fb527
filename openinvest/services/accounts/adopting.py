"""`account adopt`: making accounts of the labels in use, and showing first what that changes."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.lots import known
from openinvest.calc.ledger.replay import replay
from openinvest.calc.ledger.validation import explain
from openinvest.model.accounts import EVERYTHING, UNDECLARED, Account, Accounts, label_key
from openinvest.model.activity import Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Command, Counted, Flag, Message
from openinvest.model.money import round_cash_or_none, round_price
from openinvest.model.state import Position
from openinvest.services.accounts.covering import SHORTFALLS, covering_transfers
from openinvest.services.accounts.declaring import Edit, parse_name, redeclare
from openinvest.services.accounts.listing import undeclared_labels, undeclared_money
from openinvest.services.books import reading
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording.sync import sync
from openinvest.services.valuation.lot_book import lots_of

_SOURCE = "adopt"
_FAULTS_NAMED = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class NeededTransfer:
    """Cash, or units of `symbol`, that one account used and another held. None is no account."""

    trade_date: date
    from_account: str | None
    to_account: str | None
    currency: str
    amount: Decimal | None
    symbol: str | None
    units: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class GainChange:
    """One year's realised gain on a symbol, in its currency. An unknown gain is None."""

    year: int
    symbol: str
    currency: str
    before: Decimal | None
    after: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class CostChange:
    """The average cost of the units that an account holds today. An unknown cost is None."""

    account: str | None
    symbol: str
    currency: str
    before: Decimal | None
    after: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Adoption:
    """What adopting the labels changes, or has changed if `committed`.

    `accounts` are the new ones, and `id` is the transaction of the transfers. `command` makes
    the changes, and is None when there is nothing left to do.
    """

    committed: bool = False
    accounts: list[str]
    unlabelled: str | None
    transfers: list[NeededTransfer]
    gains: list[GainChange]
    costs: list[CostChange]
    id: str | None = None
    command: str | None
    problems: list[Problem] = field(default_factory=list)
    status: str = "ok"


def adopt(workspace: Workspace, *, unlabelled: str | None = None, commit: bool = False) -> Adoption:
    """Show what declaring every label in use changes, and with `commit`, do it.

    `unlabelled` names the account, new or not, that takes the rows with no label. The accounts are
    declared before the transfers are booked, so running it again finishes an interrupted run.
    """
    before = reading.read(workspace).within(EVERYTHING)
    preview = _preview(before, unlabelled)
    if not commit:
        return preview
    if any(None in (each.from_account, each.to_account) for each in preview.transfers):
        raise InvestError(
            Message("rows with no label shared their cash or units with labelled ones"),
            Message(
                "Say which account they belong to, with {flag}.", flag=Flag("unlabelled", "NAME")
            ),
        )
    if before.books.edits or before.books.conflict:
        # Hand edits are booked as they were meant: before the totals were divided.
        preview = replace(preview, problems=preview.problems + sync(workspace).problems)
    summary = Message("Declared the labels in use as accounts")
    declared = redeclare(workspace, lambda portfolio: _edits(portfolio, unlabelled), summary)
    seen = ("transfers_needed", "undeclared_money")
    problems = [each for each in declared.problems if each.code not in seen]
    done = replace(preview, committed=True, command=None, problems=preview.problems + problems)
    if not preview.transfers:
        return done
    with PortfolioManager(workspace).with_portfolio_tx() as tx:
        transfers = covering_transfers(tx.before.activities, tx.before.accounts)
        for transfer in transfers:
            tx.add(replace(transfer, source=_SOURCE), as_is=True)
        tx.summary = Counted(
            "{count:,} transfer between accounts",
            "{count:,} transfers between accounts",
            len(transfers),
        )
    problems = [*done.problems, *tx.receipt.problems]
    return replace(
        done, transfers=list(map(_needed, transfers)), id=tx.receipt.id, problems=problems
    )


def _preview(before: Portfolio, unlabelled: str | None) -> Adoption:
    edits = _edits(before, unlabelled)
    replaced = {edit.instead_of: edit.account for edit in edits}
    new = [edit.account for edit in edits if edit.instead_of is None]
    accounts = Accounts([*(replaced.get(each, each) for each in before.accounts), *new])
    transfers = covering_transfers(before.activities, accounts)
    activities = [*before.activities, *transfers]
    history = replay(activities, accounts=accounts)
    after = replace(before, activities=activities, history=history, scope=EVERYTHING)
    taker = accounts.name_of("") or None
    command = None
    problems = _still_short(after)
    if any(UNDECLARED in (each.account, each.to_account) for each in transfers):
        command = Command("account adopt", unlabelled="NAME", commit=True)
    elif edits or transfers:
        command = Command("account adopt", unlabelled=unlabelled or None, commit=True)
    if accounts:
        problems += undeclared_money(history.states[UNDECLARED], ())
    return Adoption(
        accounts=[each.name for each in new],
        unlabelled=taker,
        transfers=[_needed(each) for each in transfers],
        gains=_gain_changes(before, after),
        costs=_cost_changes(before, after),
        command=command,
        problems=problems,
    )


def _edits(portfolio: Portfolio, unlabelled: str | None) -> list[Edit]:
    """Declare each label in use, and mark the account that takes the rows with none."""
    accounts = portfolio.accounts
    labels = undeclared_labels(portfolio.activities, accounts)
    new = {label_key(label): _account_for(label) for label in labels}
    changed = []
    if unlabelled:
        name = parse_name(unlabelled)
        chosen = accounts.find(name)
        _require_no_other_taker(accounts, chosen)
        if chosen is None:
            account = new.get(label_key(name), Account(name))
            new[label_key(name)] = account._replace(unlabelled=True)
        elif not chosen.unlabelled:
            changed.append(Edit(chosen._replace(unlabelled=True), chosen))
    return [*changed, *map(Edit, new.values())]


def _account_for(label: str) -> Account:
    try:
        return Account(parse_name(label))
    except InvestError as error:
        hint = Message("Declare an account for it, and put the label in its `was` in accounts.md.")
        raise InvestError(error.message, hint) from None


def _require_no_other_taker(accounts: Accounts, chosen: Account | None) -> None:
    taker = accounts.find("")
    if taker and taker is not chosen:
        raise InvestError(
            Message("{first} already takes the rows that have no label", first=taker.name),
            Message("To change that, move its `unlabelled: true` in accounts.md."),
        )


def _needed(a: Activity) -> NeededTransfer:
    return NeededTransfer(
        trade_date=a.day,
        from_account=a.account or None,
        to_account=a.to_account or None,
        currency=a.currency,
        amount=a.amount or None,
        symbol=a.symbol or None,
        units=a.units or None,
    )


def _gain_changes(before: Portfolio, after: Portfolio) -> list[GainChange]:
    old = _realised(before)
    new = _realised(after)
    found = []
    for key in sorted(old | new):
        year, symbol, currency = key
        was = round_cash_or_none(known(old[key]), currency)
        now = round_cash_or_none(known(new[key]), currency)
        if was != now:
            found.append(
                GainChange(year=year, symbol=symbol, currency=currency, before=was, after=now)
            )
    return found


def _realised(portfolio: Portfolio) -> dict[tuple[int, str, str], Decimal]:
    """Add up the realised gains by year, symbol and currency."""
    gains: dict[tuple[int, str, str], Decimal] = defaultdict(Decimal)
    for sale in lots_of(portfolio).disposals:
        gains[sale.activity.day.year, sale.symbol, sale.currency] += sale.proceeds - sale.lot.cost
    return gains


def _cost_changes(before: Portfolio, after: Portfolio) -> list[CostChange]:
    found = []
    for name, state in after.states.items():
        earlier = before.states.get(name, before.states[UNDECLARED]).positions
        for symbol, position in state.positions.items():
            was = _average(earlier.get(symbol) or before.state.positions.get(symbol))
            now = _average(position)
            if position.units > 0 and was != now:
                change = CostChange(
                    account=name or None,
                    symbol=symbol,
                    currency=position.currency,
                    before=was,
                    after=now,
                )
                found.append(change)
    return found


def _average(position: Position | None) -> Decimal | None:
    if position is None or position.avg_cost is None:
        return None
    return round_price(position.avg_cost)


def _still_short(after: Portfolio) -> list[Problem]:
    """Name the first shortfalls that no transfer can mend."""
    if not after.accounts:
        return []
    left = [each for each in after.history.faults if each.code in SHORTFALLS]
    hint = Message(
        "No transfer covers it. Record what is missing before it; {command} lists all such rows.",
        command=Command("doctor"),
    )
    return [Problem(each.code, explain(each), hint) for each in left[:_FAULTS_NAMED]]
