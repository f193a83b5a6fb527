"""Filling templates. Everything is escaped, and a name that is not given is an error."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from openinvest.model.messages import Text, spoken, worded
from openinvest.risk.rules import RULES
from openinvest.services.dashboard.overview import PERIODS
from openinvest.web import assets, charts, drawing, wording


def render(template: str, /, **context: Any) -> str:
    """Fill a template, in the language that is spoken.

    `standalone`, if given, holds the styles and scripts of a page that loads nothing.
    `kept` is the end of an address that keeps the accounts picked.
    `red_rises` shows gains in red and losses in green. `names` are the home's `LeadingNames`.
    `signed_in` says that the page was opened with a token.
    """
    language = spoken().language.replace("_", "-")
    defaults = {
        "standalone": None,
        "kept": "",
        "red_rises": False,
        "signed_in": False,
        "language": language,
    }
    return environment().get_template(f"{template}.html").render(defaults | context)


@cache
def environment() -> Environment:
    """Set up Jinja. Templates mark their words with `_()`, `ngettext()` and `pgettext()`."""
    jinja = Environment(
        loader=PackageLoader(__package__),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_worded,
    )
    jinja.filters |= {name: _at_each_render(getattr(wording, name)) for name in wording.__all__}
    jinja.globals |= {
        "gettext": _gettext,
        "ngettext": _ngettext,
        "pgettext": _pgettext,
        "assets": assets,
        "charts": charts,
        "drawing": drawing,
        "command": wording.command,
        "MONTHS": wording.MONTHS,
        "PERIODS": PERIODS,
        "RULES": RULES,
    }
    return jinja


def _at_each_render(function: Callable[..., object]) -> Callable[..., object]:
    """Keep Jinja from filtering a constant just once, in its first reader's language."""

    @pass_context
    def run(_: Context, /, *values: object, **options: object) -> object:
        return function(*values, **options)

    return run


def _gettext(template: str, /, **arguments: object) -> Markup:
    return _filled(spoken().gettext(template), arguments)


def _ngettext(one: str, many: str, number: int, /, **arguments: object) -> Markup:
    return _filled(spoken().ngettext(one, many, number), arguments)


def _pgettext(context: str, template: str, /, **arguments: object) -> Markup:
    return _filled(spoken().pgettext(context, template), arguments)


def _filled(template: str, arguments: dict[str, object]) -> Markup:
    """Fill a template with its arguments, worded and escaped. Jinja's own would not word them."""
    return Markup(template) % {name: _worded(value) for name, value in arguments.items()}


def _worded(value: object) -> object:
    if isinstance(value, Text):
        return worded(value)
    return value
