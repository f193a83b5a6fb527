"""Turning the values that a door was given into a call of an operation's service.

The service's signature decides where each value goes: to the parameter of its name, or to the field
of that name in a dataclass that it takes as `request`, `options`, `write`, `changes` or `scenario`.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from pkgutil import resolve_name
from typing import Any, get_args

from msgspec import Struct

from openinvest.model.errors import UsageError
from openinvest.model.messages import Message, listed
from openinvest.operations.argument import Argument, Door
from openinvest.operations.operation import Form, Operation

_REQUEST_PARAMETERS = ("request", "options", "write", "changes", "scenario")


class Request(Struct, frozen=True):
    """A service and its keyword arguments, which lack only the workspace."""

    service: Callable[..., Any]
    arguments: dict[str, Any]
    view: str


def service_named(name: str) -> Callable[..., Any]:
    """Import a service by its name under `openinvest.services`."""
    module, _, function = name.rpartition(".")
    service: Callable[..., Any] = resolve_name(f"openinvest.services.{module}:{function}")
    return service


def bind(operation: Operation, door: Door, values: Mapping[str, Any]) -> Request:
    """Choose the service that the values ask for, and lay them out as its arguments.

    Raises `UsageError` when a value is missing, or two do not go together.
    """
    given = _given(operation, door, values)
    form = _chosen_form(operation, given)
    service = service_named(form.service)
    taken = arguments_taken(operation, form)
    _require_none_astray(operation, form, given, taken)
    _require_one_for_each_target(
        operation, given, [each for each in taken if door not in each.left_out]
    )
    by_target = dict(operation.fixed)
    for argument in taken:
        default = argument.default_at(door)
        if argument in given:
            _put(by_target, _target(argument, form), _value(argument, values[argument.name]))
        elif default is not None and default is not False:
            _put(by_target, _target(argument, form), default)
    return Request(service, _laid_out(service, by_target), form.view)


def arguments_taken(operation: Operation, form: Form) -> list[Argument]:
    """List the arguments that a form's service has a parameter or a field for."""
    names = set[str]()
    for parameter in _parameters(service_named(form.service)):
        names.add(parameter.name)
        if record := _request_type(parameter):
            names.update(each.name for each in fields(record))
    return [
        each
        for each in operation.arguments
        if each.passed and _target(each, form).partition(".")[0] in names
    ]


def _given(operation: Operation, door: Door, values: Mapping[str, Any]) -> list[Argument]:
    """List the arguments whose values say something."""
    given = []
    for argument in operation.arguments:
        value = values.get(argument.name)
        if value is None or value in ([], (), {}):
            continue
        if argument.required or value != argument.default_at(door):
            given.append(argument)
    return given


def _chosen_form(operation: Operation, given: list[Argument]) -> Form:
    names = {each.name for each in given}
    for form in operation.forms:
        if form.when in names:
            return form
    return operation.usual_form


def _require_none_astray(
    operation: Operation, form: Form, given: list[Argument], taken: list[Argument]
) -> None:
    """Refuse an argument that the chosen service would never see."""
    harmless = {form.when, *form.ignores}
    astray = [each for each in given if each.passed and each not in taken]
    astray = [each for each in astray if each.name not in harmless]
    if not astray:
        return
    flags = {each.name: each.flag for each in operation.arguments}
    if form.when:
        raise _not_together(operation, astray[0].flag, flags[form.when])
    fitting = [each for each in operation.forms if astray[0] in arguments_taken(operation, each)]
    reason = Message(
        "{flag} goes only with {others}",
        flag=astray[0].flag,
        others=listed(flags[each.when] for each in fitting),
    )
    raise UsageError(reason, operation.usage)


def _require_one_for_each_target(
    operation: Operation, given: list[Argument], taken: list[Argument]
) -> None:
    """Refuse two values for one parameter, and none for one that is required."""
    filled: dict[str, Argument] = {}
    for argument in given:
        if argument.target in filled:
            raise _not_together(operation, argument.flag, filled[argument.target].flag)
        filled[argument.target] = argument
    for argument in taken:
        if argument.required and argument.target not in filled:
            raise UsageError(Message("{flag} is missing", flag=argument.flag), operation.usage)


def _not_together(operation: Operation, flag: str, other: str) -> UsageError:
    reason = Message("{flag} does not go with {other}", flag=flag, other=other)
    return UsageError(reason, operation.usage)


def _target(argument: Argument, form: Form) -> str:
    return form.renames.get(argument.name, argument.target)


def _value(argument: Argument, value: Any) -> Any:
    if argument.means:
        return argument.means.value
    if argument.commas:
        parts = (part.strip() for item in value for part in item.split(","))
        return [part for part in parts if part]
    return value


def _put(by_target: dict[str, Any], target: str, value: object) -> None:
    parameter, _, key = target.partition(".")
    if key:
        by_target.setdefault(parameter, {})[key] = value
    else:
        by_target[parameter] = value


def _laid_out(service: Callable[..., Any], by_target: Mapping[str, Any]) -> dict[str, Any]:
    """Give each of a service's parameters its value, building those that are requests."""
    arguments = {}
    for parameter in _parameters(service):
        if parameter.name in by_target:
            arguments[parameter.name] = by_target[parameter.name]
        elif record := _request_type(parameter):
            names = [each.name for each in fields(record) if each.name in by_target]
            arguments[parameter.name] = record(**{name: by_target[name] for name in names})
    return arguments


def _parameters(service: Callable[..., Any]) -> list[inspect.Parameter]:
    """List a service's parameters after the workspace."""
    return list(inspect.signature(service).parameters.values())[1:]


def _request_type(parameter: inspect.Parameter) -> Any:
    """Find the dataclass that a parameter takes, if it is one that gathers arguments."""
    if parameter.name not in _REQUEST_PARAMETERS:
        return None
    for kind in (parameter.annotation, *get_args(parameter.annotation)):
        if isinstance(kind, type) and is_dataclass(kind):
            return kind
    return None
