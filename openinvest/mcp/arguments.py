"""A tool's arguments: their schema, and reading what a model sent.

A schema gives each argument one type, since Gemini refuses a whole request over a union. Reading
takes more than the schema lists: a JSON number for digits, and one string for a list.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    create_model,
)

from openinvest import moved
from openinvest.model.errors import InvestError, did_you_mean
from openinvest.model.messages import Joined, Message, listed, sentences
from openinvest.operations.argument import Argument, Door, Kind
from openinvest.operations.declared.shared import OVERRIDE
from openinvest.operations.operation import Operation
from openinvest.services.agent_policy.access import Access, OverrideNotAllowed

__getattr__ = moved.old_names(__name__)

MAX_PAGE = 200
_MOST_FAULTS = 10
_LONGEST_NAME = 60
_UNLISTED_KEYWORDS = ("title", "minimum", "additionalProperties")


def _digits(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError(Message("give a number, or its digits as a string"))
    return str(value)


Number = Annotated[str, PlainValidator(_digits), WithJsonSchema({"type": "string"})]
"""A JSON number or a string. Listed as a string, which alone holds 80%, 3:2 and every digit."""

_Rule = Annotated[str | dict[str, object], WithJsonSchema({"type": "string"})]

_TYPES: dict[Kind, Any] = {
    Kind.NUMBER: Number,
    Kind.COUNT: int,
    Kind.FRACTION: float,
    Kind.SWITCH: bool,
    Kind.TARGETS: dict[str, Number | None],
    Kind.CLASS_TARGETS: dict[str, Number | None],
    Kind.WEIGHTS: dict[str, Number],
    Kind.ALIASES: dict[str, str],
    Kind.ALERTS: dict[str, dict[str, Number | None] | None],
    Kind.RULES: list[_Rule],
}


class Arguments:
    """The arguments that one tool takes from one server."""

    def __init__(self, operation: Operation, access: Access) -> None:
        assert operation.tool
        self._operation = operation
        self._paging = operation.tool.paging
        self.declared = operation.arguments_at(Door.MCP)
        if OVERRIDE in self.declared and not access.allow_override:
            self.declared.remove(OVERRIDE)
        fields: dict[str, Any] = {each.name: self._field(each) for each in self.declared}
        if self._paging:
            fields[self._paging.size] = (int, Field(self._paging.rows, ge=0))
            fields["offset"] = (int, Field(0, ge=0))
        config = ConfigDict(extra="forbid")
        self._model: type[BaseModel] = create_model(
            operation.tool_name, __config__=config, **fields
        )

    @property
    def names(self) -> list[str]:
        """List the arguments by name."""
        return list(self._model.model_fields)

    @property
    def schema(self) -> dict[str, Any]:
        """Give the tool's input schema."""
        schema = _compact(self._model.model_json_schema())
        if self._paging:
            schema["properties"][self._paging.size].pop("default", None)  # `page` tells of more
        return schema

    def read(self, given: Mapping[str, Any]) -> tuple[dict[str, Any], range]:
        """Read the operation's values, and the rows asked for. Null means not given."""
        known = self.names
        if OVERRIDE in self._operation.arguments and OVERRIDE.name in given.keys() - known:
            raise OverrideNotAllowed
        stated = {
            name: value for name, value in given.items() if value is not None or name not in known
        }
        try:
            values = dict(self._model.model_validate(stated))
        except ValidationError as error:
            raise self._explained(error) from None
        if not self._paging:
            return values, range(0)
        start = values.pop("offset")
        size = min(values.pop(self._paging.size) or MAX_PAGE, MAX_PAGE)
        for argument in self.declared:
            if argument.name == self._paging.size and argument.default:
                values[argument.name] = 0  # the service gives every row, and the server a page
        if self._paging.total:
            values[self._paging.size] = start + size
        return values, range(start, start + size)

    def _field(self, argument: Argument) -> tuple[Any, Any]:
        description = None
        if not argument.obvious:
            description = str(argument.help).removesuffix(".")
        if self._operation.always_needs(argument, Door.MCP):
            return _type_of(argument), Field(description=description)
        return _type_of(argument), Field(argument.default_at(Door.MCP), description=description)

    def _explained(self, error: ValidationError) -> InvestError:
        """Say what is wrong with the arguments, and which ones the tool takes."""
        faults = []
        hints = []
        for each in error.errors()[:_MOST_FAULTS]:
            name = ".".join(map(str, each["loc"]))[:_LONGEST_NAME]
            if each["type"] == "extra_forbidden":
                faults.append(Message("`{name}` is not an argument", name=name))
                hints.append(did_you_mean(name, self.names))
            elif each["type"] == "missing":
                faults.append(Message("`{name}` is missing", name=name))
            else:
                reason = each.get("ctx", {}).get("error", each["msg"])
                faults.append(Message("`{name}`: {reason}", name=name, reason=reason))
        tool = self._operation.tool_name
        takes = Message("Nothing was done. `{tool}` takes none.", tool=tool)
        if self.names:
            names = listed(self.names)
            takes = Message("Nothing was done. `{tool}` takes {names}.", tool=tool, names=names)
        return InvestError(Joined("; ", faults), sentences(*hints, takes))


def _type_of(argument: Argument) -> Any:
    one = _TYPES.get(argument.kind, str)
    if argument.choices:
        one = Literal[argument.choices]
    if not argument.many:
        return one
    schema = {"type": "array", "items": TypeAdapter(one).json_schema()}
    return Annotated[list[one], BeforeValidator(_as_list), WithJsonSchema(schema)]  # type: ignore[valid-type]


def _as_list(value: object) -> object:
    """Take one string as a list of one."""
    if isinstance(value, str):
        return [value]
    return value


def _compact(schema: dict[str, Any]) -> dict[str, Any]:
    """Drop what tells a model nothing: unlisted keywords, null branches and empty defaults."""
    branches = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    if len(branches) == 1:
        schema = branches[0] | {key: value for key, value in schema.items() if key != "anyOf"}
    found = {key: value for key, value in schema.items() if key not in _UNLISTED_KEYWORDS}
    if found.get("default") in (None, "", "0", 0, []):
        found.pop("default", None)
    if "properties" in found:
        found["properties"] = {name: _compact(each) for name, each in found["properties"].items()}
    if "items" in found:
        found["items"] = _compact(found["items"])
    return found
