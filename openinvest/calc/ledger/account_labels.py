"""Which account holds what. Labels are optional, so whatever has none may be drawn on by any."""

from decimal import Decimal
from fractions import Fraction

from openinvest.calc.ledger.trades import scaled_units
from openinvest.model.money import ZERO

Labels = dict[str, Decimal]


def deposit_to(labels: Labels, account: str, size: Decimal) -> None:
    """Put units or cash under an account's label, if there is one."""
    if account and size > 0:
        labels[account] = labels.get(account, ZERO) + size


def draw_from(labels: Labels, total: Decimal, account: str, size: Decimal) -> Decimal:
    """Take from the account, then the unlabelled rest, then the other accounts in turn.

    Returns what the first two could not cover.
    """
    unlabelled = max(total - sum(labels.values()), ZERO)
    short = max(_take(labels, account, size) - unlabelled, ZERO)
    left = short
    for other in list(labels):
        left = _take(labels, other, left)
    return short


def rescale(labels: Labels, before: Decimal, after: Decimal) -> Labels:
    """Give each label its share of a total that went from `before` to `after`."""
    if not labels or before <= 0:
        return {}
    ratio = Fraction(after) / Fraction(before)
    running = ZERO
    given = ZERO
    shares = {}
    for label, held in labels.items():
        running += held
        shares[label] = min(scaled_units(running, ratio), after) - given
        given += shares[label]
    return shares


def _take(labels: Labels, account: str, size: Decimal) -> Decimal:
    held = labels.get(account, ZERO)
    if held > size:
        labels[account] = held - size
        return ZERO
    labels.pop(account, None)
    return size - held
