"""The `recurring` list in strategy.md: purchases that a broker makes by standing order."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from openinvest.calc.planning.schedules import Period
from openinvest.memory.preferences.strategy_file import load_strategy_document
from openinvest.model.errors import did_you_mean
from openinvest.model.fields import Currency, Day, Size, Symbol, checked

_ADVERBS = {"daily": "day", "annually": "year", "2 weeks": "fortnight"}


def _period(text: str) -> str:
    word = text.strip().lower()
    return _ADVERBS.get(word, word.removesuffix("ly"))


class RecurringPurchase(BaseModel):
    """Either `amount`, which includes `fee`, or `units`. `name` tells two plans for a symbol apart.

    `start` is the first due date, and sets the weekday or the day of the month.
    """

    model_config = ConfigDict(frozen=True)

    symbol: Symbol
    every: Annotated[Period, checked(_period)]
    start: Day
    end: Day | None = None
    amount: Size | None = None
    units: Size | None = None
    currency: Currency | None = None
    fee: Size = Decimal(0)
    whole_units: bool = False
    external: bool = False
    account: str = ""
    name: str = Field(default="", max_length=60)
    note: str = ""

    @property
    def key(self) -> str:
        """What the idempotency keys of this plan's purchases start with."""
        return ":".join(filter(None, ["recurring", self.symbol, self.name.strip()]))


class _Plans(BaseModel):
    recurring: tuple[RecurringPurchase, ...] = ()


def load_recurring(path: Path) -> tuple[RecurringPurchase, ...]:
    """The plans. Since they write to the books, an unknown key is an error, named by line."""
    document = load_strategy_document(path)
    plans = document.validate(_Plans).recurring
    seen = set()
    for index, plan in enumerate(plans):
        place: list[str | int] = ["recurring", index]
        for key in document.get(place):
            if key not in (known := RecurringPurchase.model_fields):
                hint = did_you_mean(key, known) or f"Use {', '.join(known)}."
                raise document.error([*place, key], f"{key} is not part of a plan", hint)
        if bool(plan.amount) == bool(plan.units):
            hint = "Give one of them, above zero."
            raise document.error(place, f"{plan.symbol} needs either amount or units", hint)
        if plan.amount and plan.fee >= plan.amount:
            hint = "The amount includes the fee."
            raise document.error([*place, "fee"], "the fee is not less than the amount", hint)
        if plan.end and plan.end < plan.start:
            raise document.error([*place, "end"], "the plan ends before it starts", "Check both.")
        if plan.key in seen:
            raise document.error(place, f"{plan.symbol} has two plans", "Give each its own name.")
        seen.add(plan.key)
    return plans
