"""An appraisal's totals as results give them: rounded, and never zero for "unknown"."""

from collections.abc import Mapping
from decimal import Decimal

from openinvest.calc.valuation.appraisal import Appraisal
from openinvest.model.money import known_total, minor_unit, round_cash, round_cash_or_none


def total_assets(appraisal: Appraisal) -> Decimal | None:
    """Total everything that has a value in the base currency. None if nothing held has one."""
    values = [each.value_base for each in (*appraisal.cash, *appraisal.pending)]
    values += [each.value_base for each in appraisal.holdings]
    return round_cash_or_none(known_total(values), appraisal.base)


def total_cash(appraisal: Appraisal) -> Decimal | None:
    """Total the cash that has a value in the base currency. None if no balance has one."""
    values = [each.value_base for each in appraisal.cash]
    return round_cash_or_none(known_total(values), appraisal.base)


def left_out(appraisal: Appraisal) -> list[str]:
    """Name the holdings and currencies that have no value in the base currency."""
    unvalued = [each.symbol for each in appraisal.holdings if each.value_base is None]
    return unvalued + appraisal.missing_rates


def rounded_parts(parts: Mapping[str, Decimal], total: Decimal, base: str) -> dict[str, Decimal]:
    """Round amounts so that they add up to `total`, their rounded sum.

    The odd cents go to the amounts that were nearest to being rounded the other way.
    """
    shown = {name: round_cash(amount, base) for name, amount in parts.items()}
    lacking = total - sum(shown.values())
    cent = minor_unit(base).copy_sign(lacking)
    nearest = sorted(parts, key=lambda name: (shown[name] - parts[name]) * cent)
    for name in nearest[: int(lacking / cent)]:
        shown[name] += cent
    return shown
