"""Every operation that takes a symbol takes the same holding by it, however it is spelt."""

import re
import shutil

import pytest

from openinvest.model.errors import InvestError
from openinvest.model.jsontext import dumps
from openinvest.operations.argument import Kind
from openinvest.operations.binding import bind
from openinvest.operations.catalogue import OPERATIONS
from openinvest.services.books.workspace import Workspace
from tests.risk.homes import store
from tests.support import NOW, Cli

HOMES = {
    "600519.SS": {"typed": "600519", "currency": "CNY"},
    "00700.HK": {"typed": "hk.00700", "currency": "HKD"},
}
"""By the holding's spelling in portfolio.md. The second is one that only an old home has."""
TAKES_SYMBOLS = (Kind.SYMBOL, Kind.TARGETS, Kind.WEIGHTS, Kind.ALERTS)
WALK = [
    (operation.name, argument.name)
    for operation in OPERATIONS.values()
    for argument in operation.arguments
    if argument.kind in TAKES_SYMBOLS and operation.name != "place_fund_order"
]
"""A fund order takes only a fund's code, which tests/services checks in each of its spellings."""

REQUIRED = {
    "symbol": "OTHER",
    "direction": "buy",
    "to": "NEW",
    "units": "1",
    "price": "100",
    "amount": "5",
    "ratio": "2",
    "to_account": "Elsewhere",
    "text": "Worth keeping",
    "title": "Sales rise",
    "url": "https://example.com/b",
    "rating": "buy",
    "conviction": "low",
    "horizon": "2025-12-31",
    "thesis": "Cheap",
    "transcript": "=== CIO ===\nVERDICT: HOLD\nCONFIDENCE: 0.7\nIt is fair.",
}
ALSO = {
    "spinoff": {"ratio": "1", "cost_fraction": "0.1"},
    "merger": {"to": "NEW", "ratio": "1"},
    "stock_dividend": {"ratio": "0.1"},
    "rights received": {"cost_fraction": "0.1"},
    "rights exercised": {"shares": "1", "to": "NEW", "override": "Subscribed"},
    "record_event": {"kind": "rights_received", "to": "NEW", "cost_fraction": "0.1"},
    "transfer": {"units": "1"},
    "delete_holding": {"force": True},
    "what_if": {"pct": "-10"},
    "track_asset": {"target_pct": "0.2"},
    "correlate": {"symbols": ["OTHER"]},
    "risk calibrate": {"symbols": ["OTHER"], "n": 1, "samples": 100},
    "rules set": {"rule": "max_single_weight", "value": "0.35"},
    "rules unset": {"rule": "max_single_weight"},
    "rules add": {"name": "never_sell"},
    "rules remove": {"name": "never_sell"},
    "judgment propose": {"invalidation": "Dear"},
}
NEEDS_MORE_THAN_A_HOME = {
    "prices refresh",
    "backfill_raw_close",
    "news refresh",
    "run_committee",
    "income suggest",
    "calibration",
    "verdict_review",
    "path_review",
    "risk calibrate",
}
"""With no provider, model, scored call or years of prices, these say little about any symbol."""


@pytest.fixture(scope="module", params=HOMES)
def held(request):
    return request.param


@pytest.fixture(scope="module")
def home(held, tmp_path_factory):
    """A home where the holding has trades, income, prices, a target, a note, news and a call."""
    cli = Cli(tmp_path_factory.mktemp("symbols") / "home")
    currency = HOMES[held]["currency"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INVEST_NOW", NOW)
        patch.setenv("INVEST_OFFLINE", "1")
        cli(f"init --base-currency {currency} --benchmark none")
        cli(f"deposit -c {currency} -a 100000 --trade-date 2025-01-02")
        holding = f"{{symbol: '{held}', units: 50, avg_cost: 90, cost_currency: {currency}}}"
        cli.edit("holdings: []", f"holdings:\n- {holding}")
        cli("sync")
        store(cli, held, 100, currency)
        store(cli, "OTHER", 50, currency)
        cli(f"buy OTHER 10 50 -c {currency}")
        cli(f"sell {held} 5 100")
        cli(f"record_dividend --symbol {held} -a 10")
        cli(f"track_asset {held} --target-pct 0.1")
        plan = f"{{symbol: '{held}', units: 1, every: year, start: 2025-06-02}}"
        strategy = cli.memory / "strategy.md"
        cli.edit("target_assets:", f"recurring: [{plan}]\ntarget_assets:", strategy)
        cli(f"plan add sell {held} 1")
        cli(f"remember Keep it --symbol {held}")
        cli(f"ingest_event --title Up --url https://example.com/a --symbols {held}")
        call = cli(
            f"judgment propose --symbol {held} --rating buy --conviction high --thesis Good "
            "--horizon 2025-09-30 --invalidation Bad --rule 'spot < 1'"
        )
        cli(f"judgment confirm {call['judgment_id']}")
    return cli


def answer(home, folder, name, argument_name, symbol):
    """What an operation answers in a copy of the home, without the ids that are drawn by lot."""
    operation = OPERATIONS[name]
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(home.home, folder)
    values = {each.name: REQUIRED.get(each.name) for each in operation.arguments if each.required}
    values |= ALSO.get(name, {})
    if name == "amend":
        values["id"] = next(row["id"] for row in home.rows() if row.get("symbol") == "OTHER")
    if name == "prices import":
        values["file"] = home.home.parent / "bars.csv"
    if argument_name == "targets":
        values = {}
    argument = next(each for each in operation.arguments if each.name == argument_name)
    values[argument_name] = naming(argument, symbol, values.get(argument_name))
    request = bind(operation, operation.doors[-1], values)
    try:
        said = dumps(request.service(Workspace(folder), **request.arguments))
    except InvestError as error:
        said = f"failed: {error.message}"
    return re.sub(r"\b(p[0-9a-f]{7}|[a-z]?[0-9a-f]{8,}(-[0-9a-f]+)*)\b", "ID", said)


def naming(argument, symbol, others):
    if argument.kind is Kind.ALERTS:
        return {symbol: {"price_below": "50"}}
    if argument.kind is not Kind.SYMBOL:
        return {symbol: "0.2", "CASH": "0.8"} if argument.kind is Kind.WEIGHTS else {symbol: "0.2"}
    return [symbol, *(others or ())] if argument.many else symbol


@pytest.mark.parametrize(("name", "argument"), WALK)
def test_another_spelling_of_a_holding_gets_the_same_answer(home, held, tmp_path, name, argument):
    as_held, as_typed, unheld = (
        answer(home, tmp_path / "copy", name, argument, symbol)
        for symbol in (held, HOMES[held]["typed"], "NOTHELD")
    )
    assert as_typed == as_held
    if name not in NEEDS_MORE_THAN_A_HOME:
        assert not as_held.startswith("failed")
        assert as_held != unheld
