"""`prices set`, and manual_prices.csv as people edit it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from openinvest.services.books.workspace import Workspace
from openinvest.services.pricing.importing import set_price
from tests.market.support import codes, market

HEADER = "symbol,date,price,currency,note\n"


def typed(symbol):
    return [(str(each.day), str(each.price), each.currency) for each in market().typed(symbol)]


@pytest.fixture
def saved(bare_cli):
    def save(text):
        bare_cli.memory.mkdir(parents=True)
        path = bare_cli.memory / "manual_prices.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


def test_prices_keep_their_digits_and_the_later_entry_wins(bare_cli):
    bare_cli.script("""
        prices set shib-usd 0.00001234
        prices set JPY=X 149
        prices set JPY=X 150.10
        prices set JPY=X 140 --trade-date 2025-01-02
        prices set JPY=X 1 --dry-run
        prices set VOD.L 75.5 -c GBp""")
    assert typed("SHIB-USD") == [("2025-06-30", "0.00001234", None)]
    assert typed("jpy=x") == [("2025-01-02", "140", None), ("2025-06-30", "150.10", None)]
    assert typed("VOD.L") == [("2025-06-30", "0.755", "GBP")]
    assert not (bare_cli.home / "db").exists()


@pytest.mark.parametrize(
    "arguments", ["0", "nan", "12,50", "5 -c RMB", "5 --trade-date 2026-01-01"]
)
def test_a_bad_price_writes_nothing(bare_cli, arguments):
    assert bare_cli(f"prices set KO {arguments}", code=1)["hint"]
    assert not bare_cli.home.exists()


def test_pence_typed_as_pounds_are_questioned(bare_cli):
    bare_cli.prices("VOD.L", {"2025-06-02": 75}, "GBp")
    assert codes(bare_cli("prices set VOD.L 76")["problems"]) == ["unit_slip"]
    assert bare_cli("prices set VOD.L 76 -c GBp")["problems"] == []


def test_a_spreadsheets_layout_is_read_and_kept(bare_cli, saved):
    text = "\ufeffMy prices\r\nDate;Price;Symbol;Who;Note\r\n13.06.2025;1.234,5;ko;me;\r\n;;;;\r\n"
    path = saved(text)
    bare_cli("prices set KO 1.234 --note", "=1+1; twice")
    assert path.read_bytes().decode() == text + '2025-06-30;1,2340;KO;;"\'=1+1; twice"\r\n'
    assert typed("KO") == [("2025-06-13", "1234.5", None), ("2025-06-30", "1.2340", None)]
    assert "no currency column" in bare_cli("prices set KO 5 -c USD", code=1)["error"]


def test_each_unreadable_row_is_named_and_spoils_no_other(saved):
    rows = ["KO,2025-06-02,abc", "KO,03/04/2025,5", "KO,2025-06-03,1,234.5", "KO,2025-06-04,"]
    rows += ['KO,2025-06-05,"12,5"', "KO,2025-06-06,1.234", "# mine", "KO,2025-07-01,9"]
    saved(HEADER + "\n".join(rows))
    assert [problem.line for problem in market().problems] == [2, 3, 4, 5, 7]
    assert typed("KO") == [("2025-06-05", "12.5", None)]


@pytest.mark.parametrize("content", [b"KO,2025-06-02,5\n", HEADER.encode("utf-16")])
def test_an_unreadable_file_is_a_problem_and_is_not_appended_to(bare_cli, saved, content):
    path = saved(content)
    assert codes(market().problems) == ["typed_price_unreadable"]
    assert bare_cli("prices set KO 5", code=1)["line"] == 1
    assert path.read_bytes() == content


def test_racing_writers_lose_no_row():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: set_price(Workspace(), f"S{n}", n + 1), range(16)))
    assert (len(market().symbols()), market().problems) == (16, [])
