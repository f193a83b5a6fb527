"""Filling templates. Everything is escaped, and a name that is not given is an error."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from openinvest.model.messages import ENGLISH
from openinvest.risk.rules import RULES
from openinvest.services.dashboard.overview import PERIODS
from openinvest.web import assets, charts, drawing, wording


def render(template: str, /, **context: Any) -> str:
    """Fill a template.

    `standalone`, if given, holds the styles and scripts of a page that loads nothing.
    `kept` is the end of an address that keeps the accounts picked.
    """
    defaults = {"standalone": None, "kept": ""}
    return environment().get_template(f"{template}.html").render(defaults | context)


@cache
def environment() -> Environment:
    """Set up Jinja. Templates mark their words with `_()` and `{% trans %}`."""
    jinja = Environment(
        loader=PackageLoader(__package__),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.install_gettext_callables(  # type: ignore[attr-defined]
        ENGLISH.gettext, ENGLISH.ngettext, newstyle=True
    )
    jinja.filters |= {name: getattr(wording, name) for name in wording.__all__}
    jinja.globals |= {
        "assets": assets,
        "charts": charts,
        "drawing": drawing,
        "command": wording.command,
        "MONTHS": wording.MONTHS,
        "PERIODS": PERIODS,
        "RULES": RULES,
    }
    return jinja
