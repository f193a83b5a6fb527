"""An appraisal's totals as results give them: rounded, and never zero for "unknown"."""

from decimal import Decimal

from openinvest.calc.valuation.appraisal import Appraisal
from openinvest.model.money import known_total, round_cash_or_none


def total_assets(appraisal: Appraisal) -> Decimal | None:
    """Total everything that has a value in the base currency. None if nothing held has one."""
    values = [each.value_base for each in (*appraisal.cash, *appraisal.pending)]
    values += [each.value_base for each in appraisal.holdings]
    return round_cash_or_none(known_total(values), appraisal.base)


def total_cash(appraisal: Appraisal) -> Decimal | None:
    """Total the cash that has a value in the base currency. None if no balance has one."""
    values = [each.value_base for each in appraisal.cash]
    return round_cash_or_none(known_total(values), appraisal.base)
