"""Filling templates. Everything is escaped, and a name that is not given is an error."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from openinvest.risk.rules import RULES
from openinvest.services.dashboard.overview import PERIODS
from openinvest.web import assets, charts, drawing, wording


def render(template: str, /, **context: Any) -> str:
    """`standalone`, if given, holds the styles and scripts of a page that loads nothing."""
    return _environment().get_template(f"{template}.html").render({"standalone": None} | context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {name: getattr(wording, name) for name in wording.__all__}
    environment.globals |= {"assets": assets, "charts": charts, "drawing": drawing}
    environment.globals |= {"RULES": RULES, "PERIODS": PERIODS}
    return environment
