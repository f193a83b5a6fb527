"""Wording for the web: a form's fields, or a route's parameters, in place of flags."""

from collections.abc import Mapping

from openinvest.model.messages import Flag, Message, Rewording, Term, spoken, worded
from openinvest.operations.argument import Door
from openinvest.operations.catalogue import operations_at

_FIELDS = {
    Flag("from").name: Term("the first day of a period", "From"),
    Flag("to").name: Term("the last day of a period", "To"),
}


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
