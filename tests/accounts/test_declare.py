"""Declaring, listing, renaming, closing and adopting accounts."""

import random
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

import pytest

from openinvest.calc.ledger.replay import replay
from openinvest.model.accounts import Account, Accounts
from openinvest.model.activity import Action, Activity
from openinvest.operations.argument import Door
from openinvest.operations.catalogue import operations_at
from openinvest.services.accounts.covering import covering_transfers
from openinvest.services.books.manager import PortfolioManager

TWO_COSTS = """
    deposit -c USD -a 150000 --account Bank --trade-date 2023-01-02
    deposit -c USD -a 50000 --account bank --trade-date 2023-01-02
    buy MSFT 40 115.91 --account Taxable --trade-date 2023-01-03
    buy MSFT 15 310.20 --account ISA --trade-date 2023-02-01
    sell MSFT 15 350.98 --account ISA --trade-date 2023-03-01
"""


def codes(result):
    return [each["code"] for each in result["problems"]]


def lines(cli):
    return {each["name"]: each for each in cli("account list")["accounts"]}


def moved(result):
    return [
        (a["trade_date"], a["from_account"], a["to_account"], a["amount"] or a["units"])
        for a in result["transfers"]
    ]


def test_the_list_has_each_accounts_traits_cash_and_value(cli):
    cli.prices("ACME", {"2025-05-01": 100, "2025-06-30": 120}, "USD")
    cli.script("""
        account add ISA --owner Ann --tax exempt --method fifo --pool UK
        account add Mortgage --outside
        deposit -c USD -a 10000 --account ISA --trade-date 2025-05-01
        buy ACME 10 100 --account ISA --trade-date 2025-05-01
        account balance mortgage -c USD -a -4000
    """)
    result = cli("account list")
    isa, mortgage = result["accounts"]
    assert (isa["owner"], isa["tax"], isa["method"], isa["pool"]) == ("Ann", "exempt", "fifo", "UK")
    assert (isa["cash"], isa["holdings"], isa["value"]) == ({"USD": 9000}, ["ACME"], 10200)
    assert (mortgage["outside"], mortgage["value"]) == (True, -4000)
    assert (result["total_assets"], result["net_worth"]) == (10200, 6200)
    assert "tax-exempt" in cli.text("account list --table")


def test_an_account_that_cannot_be_valued_has_no_value(cli):
    cli("account add Abroad")
    cli("deposit -c EUR -a 100 --account Abroad")
    assert lines(cli)["Abroad"]["value"] is None


@pytest.mark.parametrize("name", ["yes", "401", "A: b # c", "养老金", "[x]", 'a "b"', "null", "~"])
def test_any_name_reads_back(cli, name):
    cli("account add", name, "--owner", name)
    assert lines(cli)[name]["owner"] == name


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["isa"], "already names the account ISA"),
        ([" "], "empty"),
        (["x" * 61], "cannot be a name"),
        (["a\x1b[31m"], "cannot be a name"),
        (["B", "--tax", "free"], "deferred"),
        (["B", "--method", "lifo"], "fifo"),
    ],
)
def test_a_bad_declaration_changes_nothing(cli, words, said):
    cli("account add ISA")
    before = (cli.memory / "accounts.md").read_bytes()
    assert said in cli.text("account add", *words, code=1)
    assert (cli.memory / "accounts.md").read_bytes() == before


def test_edits_keep_the_users_comments_and_line_ends(cli):
    path = cli.memory / "accounts.md"
    typed = "---\n# ours\naccounts:\n  - name: TD  # since 2009\n    tax: Deferred\n---\nNotes\n"
    path.write_bytes(typed.replace("\n", "\r\n").encode())
    cli("account rename td Schwab")
    cli("account add ISA")
    expected = typed.replace("TD", "Schwab").replace(
        "Deferred\n", "Deferred\n    was:\n      - TD\n  - name: ISA\n"
    )
    assert path.read_bytes().decode() == expected.replace("\n", "\r\n")


def test_a_renamed_account_keeps_its_rows(cli):
    cli.script("account add TD\naccount add Bank\ndeposit -c USD -a 500 --account TD")
    ledger = cli.ledger.read_bytes()
    cli("account rename TD Schwab")
    assert (lines(cli)["Schwab"]["was"], lines(cli)["Schwab"]["value"]) == (["TD"], 500)
    assert codes(cli("status")) == []
    assert "already names" in cli.text("account rename Bank td", code=1)
    cli("account rename Schwab TD")
    assert (lines(cli)["TD"]["was"], lines(cli)["TD"]["value"]) == (["Schwab"], 500)
    assert cli.ledger.read_bytes() == ledger


def test_a_rename_does_not_take_in_another_labels_rows(cli):
    cli.script("deposit -c USD -a 5 --account Old\naccount add New")
    assert "already bear the label" in cli.text("account rename New old", code=1)


def test_only_an_empty_account_closes(cli):
    cli.script("account add TD\ndeposit -c USD -a 500 --account TD")
    refusal = cli.text("account close TD", code=1)
    assert "500.00 USD" in refusal
    assert "transfer --all --account TD" in refusal
    cli.script("withdraw -c USD -a 500 --account TD\naccount close td")
    assert lines(cli)["TD"]["closed"] == cli("account list")["as_of"]


def test_a_stated_balance_is_that_accounts_alone(cli):
    cli.script("""
        account add Bank
        account add House --outside
        deposit -c USD -a 700 --account Bank --trade-date 2024-01-02
        account balance House -c USD -a 300000 --trade-date 2024-01-02
    """)
    assert cli("account balance House -c USD -a 320000")["change"] == 20000
    assert {name: each["value"] for name, each in lines(cli).items()} == {
        "Bank": 700,
        "House": 320000,
    }
    assert cli("account list --as-of 2024-06-01")["net_worth"] == 300700
    assert codes(cli("status")) == []
    assert "below zero" in cli.text("account balance Bank -c USD -a -1", code=1)
    assert "House" in cli.text("account balance Huose -c USD -a 1", code=1)
    cli("undo")
    assert lines(cli)["House"]["value"] == 300000


def test_adopt_shows_what_changes_and_writes_nothing(cli):
    cli.script(TWO_COSTS)
    files = cli.ledger.read_bytes(), cli.portfolio.read_bytes()
    assert cli("account list")["undeclared_labels"] == ["Bank", "Taxable", "ISA"]
    shown = cli("account adopt")
    assert shown["accounts"] == ["Bank", "Taxable", "ISA"]
    assert moved(shown) == [
        ("2023-01-03", "Bank", "Taxable", 4636.4),
        ("2023-02-01", "Bank", "ISA", 4653),
    ]
    assert [(g["year"], g["before"], g["after"]) for g in shown["gains"]] == [
        (2023, 2731.23, 611.7)
    ]
    assert [(c["account"], c["after"]) for c in shown["costs"]] == [("Taxable", 115.91)]
    assert "account adopt --commit" in cli.text("account adopt --table")
    assert (cli.ledger.read_bytes(), cli.portfolio.read_bytes()) == files
    assert not (cli.memory / "accounts.md").exists()


def test_adopt_books_one_transaction_and_leaves_no_hand_edit(cli):
    cli.script(TWO_COSTS)
    done = cli("account adopt --commit")
    assert [row["id"] for row in cli.rows()[5:]] == [done["id"], done["id"] + ".2"]
    cash = {name: each["cash"] for name, each in lines(cli).items()}
    assert cash == {"Bank": {"USD": 190710.6}, "Taxable": {}, "ISA": {"USD": 5264.7}}
    assert "avg_cost: 115.91\n" in cli.portfolio.read_text()
    assert cli("sync")["corrections"] == []
    assert cli("account adopt")["command"] is None


def test_adding_a_label_in_use_says_that_transfers_are_needed(cli):
    cli.script(TWO_COSTS)
    assert codes(cli("account add ISA")) == ["transfers_needed", "undeclared_money"]
    assert cli("sync --dry-run")["corrections"] == []
    findings = {each["code"]: each for each in cli("doctor")["findings"]}
    assert "ISA" in findings["overdraft"]["message"]
    assert "account adopt" in findings["overdraft"]["hint"]
    assert "Bank, Taxable" in findings["undeclared_money"]["hint"]
    assert cli("account adopt --commit")["accounts"] == ["Bank", "Taxable"]
    assert lines(cli)["ISA"]["cash"] == {"USD": 5264.7}


def test_a_hand_edit_survives_adopting(cli):
    cli.script(TWO_COSTS)
    cli.edit("units: 40", "units: 42")
    cli("account adopt --commit")
    assert PortfolioManager(cli.home).read().state.units("MSFT") == 42
    assert cli("sync")["corrections"] == []


def test_rows_with_no_label_need_an_account_when_others_drew_on_them(cli):
    cli.script("""
        deposit -c USD -a 9000 --trade-date 2023-01-02
        buy ACME 10 100 --trade-date 2023-01-03
        sell ACME 4 150 --account Broker --trade-date 2023-02-01
    """)
    assert "--unlabelled" in cli.text("account adopt --commit", code=1)
    assert not (cli.memory / "accounts.md").exists()
    done = cli("account adopt --unlabelled Main --commit")
    assert moved(done) == [("2023-02-01", "Main", "Broker", 4)]
    assert done["gains"] == []
    assert lines(cli)["Main"]["cash"] == {"USD": 8000}
    assert "Main already takes" in cli.text("account adopt --unlabelled Broker", code=1)


def pooled_history(seed):
    """Rows that one pot supports, under labels chosen at random."""
    dice = random.Random(seed)
    rows = []
    day = date(2020, 1, 1)
    while len(rows) < 40:
        day += timedelta(days=dice.choice([0, 1, 5]))
        size = Decimal(dice.randint(1, 9))
        trade = {"symbol": "X", "units": size, "price": Decimal(10), "amount": size * 10}
        action, keys = dice.choice(
            [
                (Action.DEPOSIT, {"amount": size * 30}),
                (Action.WITHDRAW, {"amount": size * 10}),
                (Action.BUY, trade),
                (Action.BUY, trade),
                (Action.SELL, trade),
                (Action.GIFT, {"symbol": "X", "units": -size}),
                (Action.SPLIT, {"symbol": "X", "ratio": Fraction(2)}),
                (Action.CORRECTION, {"balance": size * 20}),
            ]
        )
        if action in (Action.GIFT, Action.SPLIT):
            day += timedelta(days=1)
        row = Activity(action, day, "USD", account=dice.choice("ABC"), id=f"t{len(rows)}", **keys)
        if all(fault.code == "account" for fault in replay([*rows, row]).faults):
            rows.append(row)
    return rows


@pytest.mark.parametrize("seed", range(12))
def test_the_transfers_leave_no_account_short_and_no_total_changed(seed):
    rows = pooled_history(seed)
    accounts = Accounts(map(Account, "ABC"))
    apart = replay([*rows, *covering_transfers(rows, accounts)], accounts=accounts)
    pooled = replay(rows).state
    assert list(apart.faults) == []
    assert (apart.state.cash, apart.state.units("X")) == (pooled.cash, pooled.units("X"))


def test_a_lack_that_all_the_accounts_shared_is_not_passed_around():
    def row(action, day, amount, account):
        return Activity(action, date(2020, 1, day), "USD", amount=Decimal(amount), account=account)

    rows = [
        row(Action.DEPOSIT, 1, 100, "A"),
        row(Action.WITHDRAW, 2, 80, "B"),
        row(Action.WITHDRAW, 3, 100, "A"),
    ]
    assert covering_transfers(rows, Accounts(map(Account, "AB"))) == []
    assert covering_transfers(rows[:2], Accounts([Account("A"), Account("B", margin=True)])) == []


def test_declaring_names_skips_those_that_are_declared(cli):
    cli("account add ISA")
    labels = ["isa", "Bank", "", "BANK"]
    rows = [f"2025-01-0{day},deposit,5,USD,{label}" for day, label in enumerate(labels, 1)]
    text = "\n".join(["date,action,amount,currency,account", *rows])
    cli("import --account ISA --declare --commit --text", text)
    assert [each["name"] for each in cli("account list")["accounts"]] == ["ISA", "Bank"]


def test_doctor_names_the_line_of_a_fault_in_the_file(cli):
    (cli.memory / "accounts.md").write_text("---\naccounts:\n  - name: A\n    outsde: true\n---\n")
    [finding] = cli("doctor", code=1)["findings"]
    assert (finding["check"], finding["line"]) == ("accounts", 4)


def test_doctor_names_money_in_a_closed_account(cli):
    cli.script("account add TD\ndeposit -c USD -a 500 --account TD")
    cli.edit("- name: TD\n", "- name: TD\n    closed: 2020-01-01\n", cli.memory / "accounts.md")
    assert [each["code"] for each in cli("doctor")["findings"]] == ["closed_account"]


@pytest.mark.parametrize("door", [Door.MCP, Door.API])
def test_an_agent_can_only_list_accounts(door):
    assert [name for name in operations_at(door) if name.startswith("account")] == ["account list"]
