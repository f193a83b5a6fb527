"""Field types for pydantic models of what people type, where every scalar arrives as text."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator

from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.money import parse_currency, parse_number, parse_positive
from openinvest.model.symbols import parse_symbol

_VALUE = Message("the value")


def checked(parse: Callable[[str], Any]) -> BeforeValidator:
    """Validate a scalar with one of our parsers, whose error keeps its remedy."""

    def validate(value: object) -> Any:
        try:
            if isinstance(value, list | dict):
                raise InvestError(
                    Message("a list or mapping is here"), Message("Write a single value.")
                )
            return parse(str(value))
        except InvestError as error:
            raise ValueError(error.message) from error

    return BeforeValidator(validate)


Amount = Annotated[Decimal, checked(lambda text: parse_number(text, _VALUE))]
Size = Annotated[Decimal, checked(lambda text: parse_positive(text, _VALUE, or_zero=True))]
Currency = Annotated[str, checked(parse_currency)]
Symbol = Annotated[str, checked(parse_symbol)]
Day = Annotated[date, checked(lambda text: parse_day(text, _VALUE))]
Word = checked(lambda text: text.strip().lower())
"""Annotate a `Literal` with this to accept it in any case."""
