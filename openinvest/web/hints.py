"""Wording for the web: a form's fields, or a route's parameters, in place of flags."""

from collections.abc import Iterable, Mapping

from openinvest.model.messages import Command, Flag, Message, Rewording, Term, spoken, worded
from openinvest.operations.argument import Door
from openinvest.operations.catalogue import operations_at

_FIELDS = {
    Flag("from").name: Term("the first day of a period", "From"),
    Flag("to").name: Term("the last day of a period", "To"),
}
_FLAGS_OF_FIELDS = {"cost_currency": "currency"}
_ONLY_IN_PLAN_EXECUTE = {Flag("external").name: "external", Flag("currency").name: "currency"}


class WebWording(Rewording):
    """The wording that is spoken, with other `names` for some flags."""

    def __init__(self, names: Mapping[str, str]) -> None:
        super().__init__(spoken())
        self._names = names

    def flag(self, flag: Flag) -> str:
        if flag.name not in self._names:
            return super().flag(flag)
        name = worded(self._names[flag.name], self)
        if flag.value is None:
            return name
        return f"{name} {flag.value}"


class PlanWording(WebWording):
    """Gives the whole command for a flag that the route which settles a plan has no field for."""

    def __init__(self, fields: Iterable[str], plan_id: str) -> None:
        super().__init__(_names_of(fields))
        self._plan_id = plan_id

    def flag(self, flag: Flag) -> str:
        if flag.name not in _ONLY_IN_PLAN_EXECUTE:
            return super().flag(flag)
        given = {_ONLY_IN_PLAN_EXECUTE[flag.name]: flag.value or True}
        return self.command(Command("plan execute", self._plan_id, **given))


def body_wording(fields: Iterable[str]) -> WebWording:
    """Name a flag by the one of a request's `fields` that stands for it."""
    return WebWording(_names_of(fields))


def _names_of(fields: Iterable[str]) -> dict[str, str]:
    return {Flag(_FLAGS_OF_FIELDS.get(field, field)).name: f"`{field}`" for field in fields}


def page_wording() -> WebWording:
    """Name a flag by the label of its field."""
    return WebWording({flag: Message("“{field}”", field=name) for flag, name in _FIELDS.items()})


def route_wording(path: str) -> WebWording:
    """Name a flag by the parameter that the route at `path` takes for it."""
    names: dict[str, str] = {}
    for operation in operations_at(Door.API).values():
        if path == f"/api/{operation.route}":
            for argument in operation.arguments_at(Door.API):
                parameter, *_ = argument.query or (argument.name,)
                names |= dict.fromkeys(argument.spellings, f"`{parameter}`")
    return WebWording(names)
