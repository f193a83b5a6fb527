"""The sample in dollars: a couple with three accounts and a house."""

from openinvest.memory.preferences.classes_file import Classes
from openinvest.model.classes import ASSET_CLASS, BONDS, CASH_CLASS, SHARES
from openinvest.model.money import ONE
from openinvest.model.options import WriteOptions
from openinvest.services.accounts.declaring import add_account
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording import cash, payments
from openinvest.services.recording.custody import transfer
from openinvest.services.recording.trading import BuyRequest, SellRequest, buy, sell
from openinvest.services.upkeep.samples.sample import Sample, Series, Stage, state_the_house

_SERIES = {
    "DEMO-WORLD": Series("World index (made up)", "etf", "USD", 82, 112, 0.007),
    "DEMO-BONDS": Series("Bond fund (made up)", "etf", "USD", 50, 52.5, 0.002),
    "DEMO-TECH": Series("Tech share (made up)", "equity", "USD", 120, 205, 0.019),
    "DEMO-EURO": Series("Euro share (made up)", "equity", "EUR", 41, 39, 0.012),
    "EURUSD=X": Series("", "", "USD", 1.06, 1.12, 0.003),
}
_CLASSES: Classes = {
    "DEMO-WORLD": {ASSET_CLASS: {SHARES: ONE}},
    "DEMO-BONDS": {ASSET_CLASS: {BONDS: ONE}},
    "DEMO-TECH": {ASSET_CLASS: {SHARES: ONE}},
    "DEMO-EURO": {ASSET_CLASS: {SHARES: ONE}},
}
_HOUSE = (
    # session, the house's worth, the mortgage's balance
    (0, 240_000, -190_000),
    (125, 242_000, -187_400),
    (250, 243_000, -184_750),
    (375, 246_000, -182_050),
    (500, 248_000, -179_300),
)
_CALLS = (
    (450, 90, "DEMO-WORLD", "accumulate", "high", "user", "the dip is a chance to add."),
    (330, 60, "DEMO-TECH", "buy", "low", "agent", "the new product will lift sales."),
    (260, 90, "DEMO-TECH", "buy", "high", "agent", "margins are widening."),
    (200, 90, "DEMO-BONDS", "hold", "medium", "user", "rates will stay where they are."),
    (150, 60, "DEMO-EURO", "accumulate", "medium", "agent", "exports are picking up."),
    (20, 120, "DEMO-TECH", "accumulate", "high", "user", "orders are coming back."),
)
_NOTES = (
    (500, "DEMO-WORLD", "plan", "The core of the plan. Add twice a year, whatever the news."),
    (89, "DEMO-TECH", "trade", "Sold 8 to keep it near a tenth of the total. Keep the rest."),
    (40, "DEMO-BONDS", "income", "Pays twice a year. The income stays in cash for the next buy."),
    (10, "DEMO-EURO", "currency", "Bought in euros, so part of its result is the exchange rate."),
)


def _book(stage: Stage) -> None:
    _declare(stage.workspace)
    _trade(stage)
    state_the_house(stage, ("House", "Mortgage"), _HOUSE)


def _declare(sample: Workspace) -> None:
    add_account(sample, "Brokerage", owner="Alex")
    add_account(sample, "Pension", owner="Alex", tax="deferred")
    add_account(sample, "ISA", owner="Sam", tax="exempt")
    add_account(sample, "House", outside=True)
    add_account(sample, "Mortgage", outside=True)


def _trade(stage: Stage) -> None:
    sample = stage.workspace

    def on(session: int, account: str = "Brokerage") -> WriteOptions:
        return stage.on(session, account)

    def purchase(session: int, symbol: str, spend: int, account: str = "Brokerage") -> None:
        name, kind, currency, *_ = _SERIES[symbol]
        price = stage.close(symbol, session)
        request = BuyRequest(
            symbol,
            int(spend / price),
            price,
            currency,
            1,
            kind=kind,
            details={"display_name": name},
        )
        buy(sample, request, on(session, account))

    cash.deposit(sample, "USD", 40_000, on(0))
    transfer(sample, "Pension", on(0), currency="USD", amount=10_500)
    purchase(1, "DEMO-WORLD", 11_000)
    purchase(1, "DEMO-BONDS", 10_000, "Pension")
    purchase(1, "DEMO-TECH", 6_000)
    euros = round(5_970 / stage.close("EURUSD=X", 60), 2)
    cash.exchange(sample, "USD", 6_000, "EUR", euros, on(60))
    purchase(60, "DEMO-EURO", 5_000)
    for session, symbol, account in (
        (130, "DEMO-WORLD", "ISA"),
        (250, "DEMO-BONDS", "Pension"),
        (380, "DEMO-WORLD", "ISA"),
    ):
        cash.deposit(sample, "USD", 4_000, on(session, account))
        purchase(session, symbol, 2_500, account)
    for session in (120, 245, 370, 500):
        paid = on(session, "Pension")
        payments.record_dividend(sample, 96, "USD", "DEMO-BONDS", paid, tax_withheld="14.4")
    price = stage.close("DEMO-TECH", 420)
    sell(sample, SellRequest("DEMO-TECH", 8, price, fee=1), on(420))


IN_DOLLARS = Sample(
    name="Sample (made-up data)",
    notice="This is a sample: every symbol, price and trade in it is made up.",
    base_currency="USD",
    benchmark="DEMO-WORLD",
    series=_SERIES,
    classes=_CLASSES,
    targets={SHARES: "60%", BONDS: "25%", CASH_CLASS: "15%"},
    goal=(150_000, 10),
    book=_book,
    calls=_CALLS,
    notes=_NOTES,
    mark="Made up: {}",
    tempting="DEMO-TECH",
    too_much=45_000,
    lot=1,
    account="Brokerage",
    tried=(
        "performance --by account",
        "status --owner Sam",
        "gains",
        "buy DEMO-TECH 2 {price} --account Brokerage",
        "history",
        "undo",
    ),
)
