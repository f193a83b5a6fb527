"""Carrying on from an earlier replay gives what a whole replay gives."""

import random
from copy import deepcopy
from datetime import date, timedelta
from decimal import Decimal as D
from fractions import Fraction

import pytest

from openinvest.calc.ledger.costing.lot_books import LotBooks
from openinvest.calc.ledger.costing.lot_costs import LotCosts
from openinvest.calc.ledger.lots import LotBook
from openinvest.calc.ledger.replay import ON_MARGIN, replay, replay_again
from openinvest.model.accounts import NO_ACCOUNTS, Account, Accounts
from openinvest.model.activity import Action, Activity, LotPick

HOUSEHOLDS = {
    "none": NO_ACCOUNTS,
    "pooled": Accounts([Account("A", pool="P"), Account("B", pool="P")]),
    "fifo": Accounts([Account("A", method="fifo"), Account("B")]),
}


def crowded_history(seed):
    """Many rows a day on small balances, so that sales wait and debts are mended within a day."""
    dice = random.Random(seed)
    day = date(2024, 1, 2)
    rows = []
    for number in range(40):
        day += timedelta(days=dice.choice([0, 0, 0, 1]))
        money = D(dice.randint(1, 90))
        trade = {"symbol": dice.choice("XY"), "units": D(dice.randint(1, 4)), "amount": money}
        carried = {"symbol": "X", "to_symbol": "Y", "to_units": D(2)}
        earlier = f"t{dice.randint(0, number)}"
        action, fields = dice.choice(
            [
                *[(Action.DEPOSIT, {"amount": 2 * money}), (Action.BUY, trade)] * 8,
                *[(Action.BUY, trade | {"details": {ON_MARGIN: True}})] * 3,
                *[(Action.SELL, trade)] * 6,
                *[(Action.SPLIT, {"symbol": "X", "ratio": Fraction(2)})] * 2,
                (Action.TRANSFER, {"symbol": "X", "units": D(1), "to_account": "B"}),
                (Action.FUND_ORDER_PLACED, {"symbol": "F", "amount": money, "order_id": "o"}),
                (Action.CORRECTION, {"symbol": "Y", "balance": D(5), "avg_cost": money}),
                (Action.CORRECTION, {"symbol": "Y", "acquired": date(2020, 1, 2)}),
                (Action.SPINOFF, carried | {"cost_fraction": D("0.25")}),
                (Action.MERGER, carried),
                (Action.OPENING, {"balance": money}),
                (Action.VOID, {"voids": earlier}),
                (Action.BUY, trade | {"replaces": earlier}),
            ]
        )
        if action is Action.SELL and number > 25:
            fields = fields | {"picked_lots": (LotPick(day),)}
        dated = day - timedelta(days=dice.choice([0] * 19 + [2]))
        label = dice.choice(["A", "A", "B", ""])
        rows.append(Activity(action, dated, "USD", account=label, id=f"t{number}", **fields))
    return rows


def test_a_debt_is_laid_to_the_days_last_purchase_that_was_not_on_margin():
    day = date(2024, 1, 2)
    rows = [
        Activity(Action.DEPOSIT, day, "USD", amount=D(10)),
        Activity(Action.BUY, day, "USD", "X", D(1), amount=D(10)),
        Activity(Action.BUY, day, "USD", "Y", D(1), amount=D(5), details={ON_MARGIN: True}),
    ]
    [fault] = replay_again(replay(rows[:2]), rows).faults
    assert (fault.activity.symbol, fault.short) == ("X", 5)


def test_a_sale_of_a_picked_lot_leaves_the_cost_of_the_other():
    first, second, third = (date(2024, 1, day) for day in (2, 3, 4))
    rows = [
        Activity(Action.BUY, first, "USD", "X", D(1), amount=D(10)),
        Activity(Action.BUY, second, "USD", "X", D(1), amount=D(30)),
        Activity(Action.SELL, third, "USD", "X", D(1), amount=D(5), picked_lots=(LotPick(first),)),
    ]
    assert replay_again(replay(rows[:2]), rows).state.positions["X"].cost == 30


@pytest.mark.parametrize("household", HOUSEHOLDS)
def test_rows_added_a_few_at_a_time_add_up_as_they_do_all_at_once(household):
    accounts = HOUSEHOLDS[household]
    carried_on = 0
    for seed in range(6):
        rows = crowded_history(seed)
        earlier = replay([], accounts=accounts)
        for count in range(1, len(rows), 1 + seed % 3):
            balances = deepcopy(earlier.states)
            again = replay_again(earlier, rows[:count])
            whole = replay(rows[:count], accounts=accounts)
            assert again == whole, (seed, count)
            assert again.within({"A"}) == whole.within({"A"}), (seed, count)
            assert earlier.states == balances
            carried_on += bool(earlier.parts and again.parts) and again.parts[0] is earlier.parts[0]
            earlier = again
    assert carried_on > 50


@pytest.mark.parametrize("household", HOUSEHOLDS)
def test_lots_followed_a_row_at_a_time_cost_what_they_do_all_at_once(household):
    accounts = HOUSEHOLDS[household]
    for seed in range(6):
        rows = crowded_history(seed)
        parts = replay(rows, accounts=accounts).parts
        lots = LotCosts()
        for count in range(1, len(parts)):
            if parts[count].activity is parts[count - 1].activity:
                continue
            lots.after(parts, accounts, rows)  # another future, which must leave these alone
            lots = lots.after(parts[:count], accounts, rows)
            assert lots.costs == LotCosts().after(parts[:count], accounts, rows).costs, seed


@pytest.mark.parametrize("household", HOUSEHOLDS)
def test_the_lots_after_a_tried_trade_are_those_of_the_whole_ledger(household):
    accounts = HOUSEHOLDS[household]

    def books_of(history, before=None):
        terms = {"accounts": accounts, "within": history.states, "activities": history.rows}
        entries = {"parts": history.parts, "history": history.entries}
        return LotBooks(**terms, **entries, rate=lambda *_: 1.5, before=before)

    def lots(books, pooled):
        book = books.by(pooled)
        return repr([book.by_account("X"), book.by_account("Y"), book.disposals, book.missed])

    for seed in range(3):
        rows = crowded_history(seed)
        for count in range(20, len(rows)):
            if rows[count].action not in (Action.BUY, Action.SELL) or rows[count].replaces:
                continue
            earlier = replay(rows[:count], accounts=accounts)
            later = replay_again(earlier, rows[: count + 1])
            before = books_of(earlier)
            for pooled in (None, False):
                assert lots(books_of(later, before), pooled) == lots(books_of(later), pooled)
                assert lots(before, pooled) == lots(books_of(earlier), pooled)


def test_hand_edits_in_a_fifo_account_do_not_each_go_through_the_lots_again(monkeypatch):
    followed = []
    follow = LotBook._follow

    def counting(book, entries):
        followed.extend(entries)
        follow(book, entries)

    monkeypatch.setattr(LotBook, "_follow", counting)
    rows = []
    for number in range(1, 21):
        day = date(2024, 1, number)
        rows.append(Activity(Action.BUY, day, "USD", "X", D(2), amount=D(number), account="A"))
        rows.append(Activity(Action.CORRECTION, day, "USD", "X", balance=D(number), account="A"))
    position = replay(rows, accounts=HOUSEHOLDS["fifo"]).state.positions["X"]
    assert (position.units, position.cost) == (20, sum(range(11, 21)))
    assert len(followed) == len(rows)
