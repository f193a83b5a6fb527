"""The sample in yuan: A-shares, a fund plan and bank gold. Its codes and names are made up."""

from openinvest.memory.documents.document import Document
from openinvest.memory.preferences.classes_file import Classes
from openinvest.model.classes import ASSET_CLASS, BONDS, CASH_CLASS, COMMODITIES, SHARES
from openinvest.model.money import ONE
from openinvest.model.options import WriteOptions
from openinvest.model.symbols import GOLD, GRAMS_PER_OUNCE
from openinvest.services.accounts.declaring import add_account
from openinvest.services.recording import cash, payments
from openinvest.services.recording.custody import transfer
from openinvest.services.recording.fund_orders import place_fund_order
from openinvest.services.recording.recurring_fill import fill_recurring
from openinvest.services.recording.trading import BuyRequest, SellRequest, buy, sell
from openinvest.services.upkeep.samples.sample import Sample, Series, Stage, state_the_house

_INDEX = "599300.SS"
_BANK = "609001.SS"
_SPIRITS = "609002.SS"
_TECH = "309003.SZ"
_FUND = "FUND:999001"
_DOLLAR = "USDCNY=X"
_BROKER = "证券账户"
_FUNDS = "基金账户"
_METAL = "银行积存金"
_LOT = 100
_SERIES = {
    _INDEX: Series("示例宽基ETF", "etf", "CNY", 3.6, 4.4, 0.009),
    _BANK: Series("示例银行", "equity", "CNY", 30, 41, 0.011),
    _SPIRITS: Series("示例白酒", "equity", "CNY", 150, 128, 0.015),
    _TECH: Series("示例科技", "equity", "CNY", 38, 62, 0.02),
    _FUND: Series("示例债券基金", "fund", "CNY", 1.08, 1.19, 0.001),
    GOLD: Series("示例积存金", "metal", "USD", 2000, 2900, 0.008),
    _DOLLAR: Series("", "", "CNY", 7.0, 7.15, 0.002),
}
_CLASSES: Classes = {
    **{symbol: {ASSET_CLASS: {SHARES: ONE}} for symbol in (_INDEX, _BANK, _SPIRITS, _TECH)},
    _FUND: {ASSET_CLASS: {BONDS: ONE}},
    GOLD: {ASSET_CLASS: {COMMODITIES: ONE}},
}
_HOUSE = (
    # session, the flat's worth, the mortgage's balance
    (0, 2_100_000, -1_200_000),
    (250, 2_050_000, -1_160_000),
    (500, 2_020_000, -1_118_000),
)
_CALLS = (
    (450, 90, _INDEX, "accumulate", "high", "user", "估值处于低位，可以分批加仓。"),
    (330, 60, _TECH, "buy", "low", "agent", "新产品有望带动收入增长。"),
    (260, 90, _TECH, "buy", "high", "agent", "毛利率持续改善。"),
    (200, 90, _BANK, "hold", "medium", "user", "息差企稳，继续持有收股息。"),
    (150, 60, _SPIRITS, "accumulate", "medium", "agent", "渠道库存正在下降。"),
    (20, 120, _TECH, "accumulate", "high", "user", "订单开始回暖。"),
)
_NOTES = (
    (500, _INDEX, "计划", "组合的底仓，每年加仓两次，不看消息。"),
    (129, _FUND, "定投", "每月发工资后定投 3000 元，留作三年后的装修款。"),
    (89, _TECH, "交易", "卖出 200 股，把仓位控制在一成以内，其余继续持有。"),
    (40, _BANK, "分红", "每年分红一次，分红留作现金，等下次加仓。"),
    (10, GOLD, "黄金", "按克买入，盈亏里有一部分来自汇率。"),
)
_POLICY = """# 投资方针（虚构示例）

- 三年内要用的钱不买股票，放在债券基金里，每月定投。
- 股票以宽基 ETF 为底仓，单只个股不超过总资产的一成半。
- 黄金占一成左右，只在银行按克积存。
- 不融资，不追涨停；每半年检查一次比例。
"""


def _book(stage: Stage) -> None:
    sample = stage.workspace
    add_account(sample, _BROKER, owner="本人")
    add_account(sample, _FUNDS, owner="本人")
    add_account(sample, _METAL, owner="配偶")
    add_account(sample, "自住房", outside=True)
    add_account(sample, "房贷", outside=True)
    cash.deposit(sample, "CNY", 450_000, stage.on(0, _BROKER))
    transfer(sample, _FUNDS, stage.on(0, _BROKER), currency="CNY", amount=90_000)
    state_the_house(stage, ("自住房", "房贷"), _HOUSE)
    _trade_shares(stage)
    _save_gold(stage)
    _run_the_plan(stage)


def _buy(stage: Stage, session: int, symbol: str, units: int, account: str) -> None:
    series = _SERIES[symbol]
    price = stage.close(symbol, session)
    if symbol == GOLD:
        price = round(price / GRAMS_PER_OUNCE * stage.close(_DOLLAR, session), 2)
    fee = 0
    if account == _BROKER:
        fee = 5
    details = {"display_name": series.name}
    request = BuyRequest(symbol, units, price, "CNY", fee, kind=series.kind, details=details)
    buy(stage.workspace, request, stage.on(session, account))


def _trade_shares(stage: Stage) -> None:
    sample = stage.workspace
    for session, symbol, spend in (
        (1, _INDEX, 110_000),
        (1, _BANK, 45_000),
        (1, _TECH, 35_000),
        (60, _SPIRITS, 40_000),
        (130, _INDEX, 20_000),
        (380, _INDEX, 20_000),
    ):
        lots = int(spend / stage.close(symbol, session) / _LOT)
        _buy(stage, session, symbol, lots * _LOT, _BROKER)
    for session in (120, 370):
        payments.record_dividend(sample, 1_950, "CNY", _BANK, stage.on(session, _BROKER))
    sale = SellRequest(_TECH, 200, stage.close(_TECH, 420), fee=11)
    sell(sample, sale, stage.on(420, _BROKER))


def _save_gold(stage: Stage) -> None:
    for session in (30, 280):
        cash.deposit(stage.workspace, "CNY", 25_000, stage.on(session, _METAL))
        _buy(stage, session, GOLD, 30, _METAL)


def _run_the_plan(stage: Stage) -> None:
    """Buy the fund once, then monthly by a plan, and leave an order waiting for its NAV."""
    sample = stage.workspace
    _buy(stage, 1, _FUND, 50_000, _FUNDS)
    plan = {
        "symbol": _FUND,
        "amount": 3_000,
        "every": "month",
        "start": stage.day(380),
        "account": _FUNDS,
        "note": "每月定投",
    }
    strategy = Document.load(sample.home.strategy)
    strategy.set(("recurring",), [plan])
    strategy.body = _POLICY
    strategy.save()
    fill_recurring(sample, commit=True)
    place_fund_order(sample, _FUND, 2_000, WriteOptions(account=_FUNDS, source="demo"))


IN_YUAN = Sample(
    name="示例（虚构数据）",
    notice="这是示例：其中的证券、价格和交易均为虚构，金价和汇率也不是真实行情。",
    base_currency="CNY",
    benchmark=_INDEX,
    series=_SERIES,
    classes=_CLASSES,
    targets={SHARES: "50%", BONDS: "25%", COMMODITIES: "10%", CASH_CLASS: "15%"},
    goal=(1_500_000, 10),
    book=_book,
    calls=_CALLS,
    notes=_NOTES,
    mark="虚构：{}",
    tempting=_TECH,
    too_much=500_000,
    lot=_LOT,
    account=_BROKER,
    tried=(
        "performance --by account",
        "status --owner 配偶",
        "why 示例科技",
        f"buy 示例科技 100 {{price}} --account {_BROKER}",
        "history",
        "undo",
    ),
)
