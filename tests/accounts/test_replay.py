"""Each account has books of its own, and declaring them changes no total."""

import random
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal as D
from fractions import Fraction

import pytest

from openinvest.calc.ledger.flows import crosses_the_edge
from openinvest.calc.ledger.replay import replay
from openinvest.model.accounts import Account, Accounts
from openinvest.model.activity import Action, Activity

DAY = date(2024, 1, 2)
TWO = Accounts([Account("Taxable"), Account("ISA")])


def row(action, account, symbol="", units=0, amount=0, **more):
    return Activity(action, DAY, "USD", symbol, D(units), amount=D(amount), account=account, **more)


def msft():
    return [
        row(Action.DEPOSIT, "Taxable", amount=10000),
        row(Action.DEPOSIT, "isa", amount=5000),
        row(Action.BUY, "Taxable", "MSFT", 40, "4636.40"),
        row(Action.BUY, "ISA", "MSFT", 15, "4653.00"),
    ]


def gain(replayed):
    (move,) = replayed.entries[-1].moves
    return round(move.proceeds - move.cost, 2)


def test_a_sale_is_costed_in_its_own_account_unless_that_is_in_a_pool():
    history = [*msft(), row(Action.SELL, "ISA", "MSFT", 15, "5264.70")]
    assert gain(replay(history, accounts=TWO)) == D("611.70")
    pooled = Accounts(each._replace(pool="UK") for each in TWO)
    assert gain(replay(history, accounts=pooled)) == gain(replay(history)) == D("2731.23")


def test_an_account_cannot_spend_or_sell_what_another_has_unless_on_margin():
    history = [*msft(), row(Action.BUY, "ISA", "KO", 10, 600), row(Action.SELL, "ISA", "MSFT", 16)]
    faults = [(f.code, f.account, f.short) for f in replay(history, accounts=TWO).faults]
    assert faults == [("overdraft", "ISA", 253), ("oversell", "ISA", 1)]
    margin = Accounts([Account("Taxable"), Account("ISA", margin=True)])
    assert [fault.code for fault in replay(history, accounts=margin).faults] == ["oversell"]


def test_a_transfer_carries_cost_and_is_a_flow_for_each_side_and_none_for_both():
    history = [*msft(), row(Action.TRANSFER, "Taxable", "MSFT", 10, to_account="ISA")]
    whole = replay(history, accounts=TWO)
    assert whole.states["ISA"].positions["MSFT"].cost == D("4653.00") + D("1159.10")
    assert whole.state.positions["MSFT"].accounts == {"Taxable": 30, "ISA": 25}
    assert not crosses_the_edge(whole.entries[-1])
    sides = [whole.within({name}).entries[-1] for name in ("Taxable", "ISA")]
    assert [(crosses_the_edge(e), e.units_effect) for e in sides] == [(True, -10), (True, 10)]


def test_a_merger_pays_every_holder_unless_it_is_one_accounts_own():
    merger = row(Action.MERGER, "ISA", "MSFT", amount=100, to_symbol="BIG", to_units=D(110))
    states = replay([*msft(), merger], accounts=TWO).states
    assert (states["Taxable"].units("BIG"), states["ISA"].units("BIG")) == (80, 30)
    assert (states["Taxable"].cash["USD"], states["ISA"].cash["USD"]) == (D("5436.33"), D("374.27"))
    states = replay([*msft(), replace(merger, account_only=True)], accounts=TWO).states
    assert (states["Taxable"].units("MSFT"), states["ISA"].units("BIG")) == (40, 110)


def test_a_stated_total_takes_what_its_account_lacks_from_undeclared_labels():
    history = [
        *msft(),
        row(Action.GIFT, "Old", "MSFT", 5),
        row(Action.CORRECTION, "ISA", "MSFT", balance=D(42)),
    ]
    replayed = replay(history, accounts=TWO)
    assert replayed.state.positions["MSFT"].accounts == {"Old": 2, "Taxable": 40}
    assert not replayed.faults


def any_history(dice):
    """Rows under any label or none, as a home that declared nothing could have."""
    labels = ["Taxable", "ISA", "isa", "Elsewhere", ""]
    history = [row(Action.DEPOSIT, "", amount=10**6)]
    for number in range(80):
        state = replay(history).state
        label = dice.choice(labels)
        symbol = dice.choice(["AAA", "BBB"])
        held = int(state.units(symbol))
        size = dice.randint(1, 50)
        choices = [
            row(Action.BUY, label, symbol, size, size * 7),
            row(Action.WITHDRAW, label, amount=size),
            row(Action.TRANSFER, label, amount=size, to_account=dice.choice(labels)),
            row(Action.CORRECTION, label, balance=state.cash["USD"] + dice.randint(-99, 99)),
        ]
        if held:
            choices += [
                row(Action.SELL, label, symbol, dice.randint(1, held), size),
                row(Action.TRANSFER, label, symbol, dice.randint(1, held), to_account="ISA"),
                row(Action.SPLIT, label, symbol, ratio=Fraction(2)),
                row(Action.CORRECTION, label, symbol, balance=D(size), avg_cost=D(3)),
                row(Action.SPINOFF, label, symbol, to_symbol="KID", ratio=Fraction(1, 2)),
                row(Action.SPINOFF, label, symbol, to_symbol="KID", to_units=D(size)),
                row(Action.RETURN_OF_CAPITAL, label, symbol, amount=size),
                row(Action.MERGER, label, symbol, price=D("1.5")),
                row(Action.MERGER, label, symbol, amount=size, to_symbol="BIG", ratio=Fraction(3)),
                row(Action.DELETE_HOLDING, label, symbol),
            ]
        history.append(replace(dice.choice(choices), day=DAY + timedelta(number + 1)))
    return history


@pytest.mark.parametrize("seed", range(25))
def test_declaring_accounts_changes_no_total_of_cash_or_units(seed):
    history = any_history(random.Random(seed))
    pooled = replay(history)
    divided = replay(history, accounts=TWO)
    assert divided.state.cash == pooled.state.cash
    for symbol in ("AAA", "BBB", "KID", "BIG"):
        assert divided.state.units(symbol) == pytest.approx(pooled.state.units(symbol))
        moves = [move for entry in divided.entries for move in entry.moves if move.symbol == symbol]
        assert [move.held for move in moves[-1:]] in ([], [divided.state.units(symbol)])
