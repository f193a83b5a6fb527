"""`gains` and `income` as CSV, for a spreadsheet."""

from dataclasses import asdict

from openinvest.formats.exports import write_table
from openinvest.services.valuation.gains import Gains, LotGain
from openinvest.services.valuation.income import Income

_GAINS = (
    *("account", "symbol", "units", "acquired", "sold", "holding_days", "term"),
    *("currency", "proceeds", "cost", "gain"),
    *("base_currency", "proceeds_base", "cost_base", "gain_base", "lot_id", "id"),
)
_INCOME = (
    *("paid", "account", "action", "symbol", "currency", "gross", "tax_withheld", "net"),
    *("base_currency", "gross_base", "tax_withheld_base", "net_base", "id"),
)


def gains_csv(gains: Gains, *, unrealized: bool = False) -> str:
    """Write a row for each lot sold. One still held has no `sold`, and its value as proceeds."""
    lots = list(gains.realized)
    if unrealized:
        lots += gains.unrealized
    return write_table(_GAINS, (_lot_cells(lot, gains.base_currency) for lot in lots))


def income_csv(income: Income) -> str:
    """Write a row for each payment."""
    base = {"base_currency": income.base_currency}
    return write_table(_INCOME, (asdict(payment) | base for payment in income.payments))


def _lot_cells(lot: LotGain, base: str) -> dict[str, object]:
    cells = asdict(lot) | {
        "term": "long" if lot.long_term else "short",
        "proceeds": lot.value,
        "base_currency": base,
        "proceeds_base": lot.value_base,
    }
    return {name: cells[name] for name in _GAINS}
