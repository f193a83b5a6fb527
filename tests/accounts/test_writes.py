"""A write goes to one declared account, which has only its own cash and units to draw on."""

import re
from decimal import Decimal as D

import pytest

from openinvest.cli.call import Call
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError
from openinvest.services.books.manager import PortfolioManager
from tests.accounts.household import declare
from tests.support import built_once

BUY = "buy MSFT 10 60 -c USD --override test"


@built_once
def two(cli):
    """10,000 USD in Bank, and nothing in Schwab."""
    declare(cli, "Bank", "Schwab")
    cli("deposit -c USD -a 10000 --account Bank --trade-date 2025-01-02")


def held(cli):
    """Each account's cash and units that are not zero."""
    found = {}
    for name, state in PortfolioManager(cli.home).read().states.items():
        sizes = state.cash | {symbol: each.units for symbol, each in state.positions.items()}
        if own := {key: size for key, size in sizes.items() if size}:
            found[name] = own
    return found


def offered(error):
    return re.search(r"`openinvest (transfer .*?)`", error["hint"])[1]


def test_a_buy_cannot_spend_another_accounts_cash_until_the_offered_transfer_is_run(two):
    error = two(f"{BUY} --account Schwab", code=1)
    assert "overdraw the USD cash in Schwab by 600.00" in error["error"]
    assert error["hint"].endswith("give it margin: true in accounts.md.")
    assert held(two) == {"Bank": {"USD": 10000}}
    assert (
        offered(error) == "transfer --currency USD --amount 600 --account Bank --to-account Schwab"
    )
    assert two(offered(error))["account_balances"] == {"Bank": 9400, "Schwab": 600}
    receipt = two(f"{BUY} --account Schwab")
    assert (receipt["account"], receipt["new_balance"]) == ("Schwab", 0)
    assert held(two) == {"Bank": {"USD": 9400}, "Schwab": {"MSFT": 10}}


@pytest.mark.parametrize(
    "line",
    [
        "deposit -c USD -a 5 --account Shwab",
        "sell MSFT --all --price 5 --account Shwab",
        "transfer -c USD -a 5 --account Bank --to-account Shwab",
        "transfer --all --account Bank --to-account Shwab",
    ],
)
def test_a_mistyped_label_makes_no_new_account(two, line):
    assert "Did you mean Schwab?" in two(line, code=1)["hint"]
    assert len(two.rows()) == 1


def test_the_python_api_is_held_to_the_same_rules(two):
    def add(account):
        with PortfolioManager(two.home).with_portfolio_tx() as tx:
            return tx.add(Activity(Action.DEPOSIT, tx.day, "USD", amount=D(5), account=account))

    assert add("SCHWAB").account == "Schwab"
    with pytest.raises(InvestError, match="no account named 'Shwab'"):
        add("Shwab")
    with pytest.raises(InvestError, match="which account") as raised:
        add("")
    assert raised.value.candidates == ("Bank", "Schwab")


def test_a_key_matches_whatever_the_case_even_if_it_was_used_before_declaring(cli):
    deposit = "deposit -c USD -a 50 --idempotency-key a --account"
    move = "transfer -c USD -a 5 --idempotency-key b"
    cli(deposit, "bank")
    declare(cli, "Bank", "Schwab")
    cli(f"{move} --account BANK --to schwab")
    assert (cli.rows()[-1]["account"], cli.rows()[-1]["to_account"]) == ("Bank", "Schwab")
    assert cli(deposit, "BANK")["status"] == "duplicate"
    assert cli(f"{move} --account bank --to SCHWAB")["status"] == "duplicate"
    assert "different request" in cli(deposit, "Schwab", code=1)["error"]
    declare(cli, "Schwab", Giro={"was": ["Bank"]})
    assert cli(f"{move} --account giro --to Schwab")["status"] == "duplicate"


def test_a_closed_account_takes_only_rows_up_to_its_closing(two):
    declare(two, "Bank", Schwab={"closed": "2025-03-01"})
    for line in ("deposit -c USD -a 5 --account Schwab", "transfer -c USD -a 5 --to Schwab"):
        assert two(line, code=1)["error"] == "Schwab was closed on 2025-03-01"
    late = two("deposit -c USD -a 5 --account Schwab --trade-date 2025-03-01")
    assert [each["code"] for each in late["problems"]] == ["closed_account"]
    assert "closed" in two("amend", late["id"], "--trade-date", "2025-03-02", code=1)["error"]
    assert two("deposit -c USD -a 5")["account"] == "Bank"


def test_a_write_takes_the_only_account_that_fits(two):
    declare(two, "Bank", "Schwab", Savings={"outside": True})
    two("deposit -c USD -a 90000 --account Savings")
    assert two(BUY)["account"] == "Bank"
    two("transfer --symbol MSFT --to Schwab")
    paid = two("record_dividend --symbol MSFT -a 60 --reinvest-price 60")
    assert (paid["account"], paid["new_balance"]) == ("Schwab", 0)
    assert two("sell MSFT 11 60")["account"] == "Schwab"
    assert "one of: Bank, Schwab." in two("record_dividend --symbol MSFT -a 3", code=1)["hint"]
    assert "one of: Bank, Schwab." in two("withdraw -c USD -a 100", code=1)["hint"]
    assert two("withdraw -c USD -a 1000")["new_balance"] == 8400


def test_a_terminal_asks_which_account(two, monkeypatch):
    answers = iter(["Shwab", "schwab"])
    monkeypatch.setattr(Call, "can_ask", True)
    monkeypatch.setattr("typer.prompt", lambda question, default: next(answers))
    assert re.search(r"Account +Schwab", two.text("--table deposit -c USD -a 5"))
    assert held(two)["Schwab"] == {"USD": 5}


def test_a_terminal_asks_whose_an_edited_total_is(two, monkeypatch):
    two("deposit -c USD -a 500 --account Schwab")
    two.edit("USD: 10500", "USD: 10600")
    monkeypatch.setattr(Call, "can_ask", True)
    monkeypatch.setattr("typer.prompt", lambda question, default: "schwab")
    two("sync")
    assert held(two) == {"Bank": {"USD": 10000}, "Schwab": {"USD": 600}}


def test_declaring_only_a_house_leaves_the_portfolio_as_it_was(cli):
    declare(cli, House={"outside": True})
    cli.script(f"deposit -c USD -a 1000\n{BUY}\ntransfer -c USD -a 100 --to house")
    cli("transfer -c USD -a 150 --account House --to House", code=1)
    assert held(cli) == {"": {"USD": 300, "MSFT": 10}, "House": {"USD": 100}}


def test_money_under_no_declared_label_can_leave_but_not_grow(cli):
    cli.script(f"deposit -c USD -a 1000\n{BUY} --account Old")
    declare(cli, "ISA")
    assert "not declared" in cli("deposit -c USD -a 5 --account old", code=1)["error"]
    cli("sell MSFT 2 50")
    cli("transfer --symbol MSFT --account old --to ISA")
    cli(offered(cli("withdraw -c USD -a 30 --account ISA", code=1)))
    cli("transfer --all --to ISA")
    assert held(cli) == {"": {"USD": 70}, "ISA": {"USD": 430, "MSFT": 8}}
    cli("transfer --all --account Old --to ISA")
    assert held(cli) == {"ISA": {"USD": 500, "MSFT": 8}}


def test_a_backdated_oversale_is_offered_a_transfer_on_its_day(two):
    two(f"{BUY} --trade-date 2025-02-03")
    sale = "sell MSFT 4 70 --account Schwab --trade-date 2025-03-03"
    error = two(sale, code=1)
    assert "oversell MSFT in Schwab by 4 units" in error["error"]
    two(offered(error))
    sold = two(sale)
    assert (sold["realized_gain"], sold["remaining_units"]) == (40, 0)


def test_no_transfer_is_offered_of_cash_that_is_spent_later(two):
    two("withdraw -c USD -a 9900 --trade-date 2025-05-01")
    error = two("withdraw -c USD -a 600 --account Schwab --trade-date 2025-02-03", code=1)
    assert "openinvest transfer" not in error["hint"]


def test_undo_and_amend_cannot_overdraw_an_account(two):
    paid = two("deposit -c USD -a 700 --account Schwab --trade-date 2025-02-01")["id"]
    two(f"{BUY} --account Schwab --trade-date 2025-02-03")
    assert "in Schwab by 600.00" in two("undo", paid, code=1)["error"]
    assert "in Schwab by 100.00" in two("amend", paid, "-a", 500, code=1)["error"]
    assert "changes nothing" in two("amend", paid, "--account", "schwab", code=1)["error"]
    two(offered(two("amend", paid, "--account", "bank", code=1)))
    moved = two("amend", paid, "--account", "bank")
    assert (moved["summary"], moved["account"]) == ("move deposit 700.00 USD to Bank", "Bank")
    assert held(two) == {"Bank": {"USD": 10100}, "Schwab": {"MSFT": 10}}


def test_a_buy_moved_in_from_an_outside_account_meets_the_gate(two):
    declare(two, "Bank", Plan={"outside": True})
    bought = two("buy MSFT 150 60 -c USD --account Plan --override test")["id"]
    assert two("amend", bought, "--account", "Bank", code=3)["status"] == "refused"


def test_a_whole_account_moves_with_its_debt_and_one_undo_takes_it_back(two):
    declare(two, "Bank", "Empty", Schwab={"margin": True})
    two.script(f"{BUY} --account Schwab\ndeposit -c EUR -a 20 --account Schwab")
    before = held(two)
    assert "owes 600.00 USD" in two("transfer --all --account Schwab --to Empty", code=1)["error"]
    assert "one of:" in two("transfer --all --to Bank", code=1)["hint"]
    moved = two("transfer --all --account schwab --to bank")
    assert (moved["holdings"], moved["cash"]) == ({"MSFT": 10}, {"USD": -600, "EUR": 20})
    assert held(two) == {"Bank": {"USD": 9400, "EUR": 20, "MSFT": 10}}
    assert PortfolioManager(two.home).read().states["Bank"].positions["MSFT"].cost == 600
    two("undo")
    assert held(two) == before


def test_a_fund_order_holds_up_a_move_and_is_refunded_where_it_was_placed(two):
    two("deposit -c CNY -a 500 --account Schwab")
    order = two("place_fund_order --symbol FUND:110020 -a 500 --override test")["order_id"]
    error = two("transfer --all --account Schwab --to Bank", code=1)
    assert "open fund order" in error["error"]
    cancel = f"cancel_fund_order --order-id {order}"
    assert "Bank" in two(f"{cancel} --account Bank", code=1)["error"]
    assert two(cancel)["account"] == "Schwab"


def test_units_do_not_join_a_holding_in_another_currency(cli):
    cli("buy MSFT 1 60 -c USD --existing-position --account A")
    cli("buy SAP 1 60 -c EUR --existing-position --account B")
    cli.ledger.write_text(cli.ledger.read_text().replace("SAP", "MSFT"))
    declare(cli, "A", "B")
    cli("sync --from ledger")
    error = cli("transfer --symbol MSFT --account A --to B", code=1)
    assert error["error"] == "B keeps MSFT in EUR, and A in USD"
