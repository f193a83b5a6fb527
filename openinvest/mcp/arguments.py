"""A tool's arguments: their schema, and reading what a model sent."""

import inspect
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
    create_model,
)

from openinvest.mcp.registry import Access, Tool
from openinvest.model.errors import InvestError, did_you_mean
from openinvest.model.options import WriteOptions

MAX_PAGE = 200


def _digits(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError("give a number, or its digits as a string")
    return str(value)


Number = Annotated[str, PlainValidator(_digits), WithJsonSchema({"type": ["number", "string"]})]
"""A JSON number, or a string for more digits than a double holds. Services read it exactly."""

_WRITE_ARGUMENTS: dict[str, Any] = {
    "trade_date": (str | None, None),
    "note": (str, ""),
    "account": (str, ""),
    "idempotency_key": (str, ""),
    "dry_run": (bool, False),
}
_NO_OVERRIDE = (
    "this server does not allow overrides",
    "Stay within `risk.max_units`, or tell the user: only they can book a refused trade, or start "
    "the server with --allow-override.",
)


def agent_options(**given: Any) -> WriteOptions:
    """The options of every write that an agent makes."""
    return WriteOptions(**given, source="mcp", may_add_blocked=False)


class Arguments:
    """The arguments that one tool takes from one server."""

    def __init__(self, tool: Tool, access: Access) -> None:
        self._tool = tool
        self._takes_options = False
        fields: dict[str, Any] = {}
        for each in list(inspect.signature(tool.function).parameters.values())[1:]:
            if each.annotation is WriteOptions:
                self._takes_options = True
            else:
                default = ... if each.default is each.empty else each.default
                fields[each.name] = (each.annotation, default)
        if self._takes_options:
            fields |= _WRITE_ARGUMENTS
        if tool.gated and access.allow_override:
            reason = "The user's reason for booking it despite a restrict."
            fields["override"] = (str | None, Field(None, description=reason))
        if tool.paged:
            fields[tool.size[0]] = (int, Field(tool.size[1], ge=0))
            fields["offset"] = (int, Field(0, ge=0))
        config = ConfigDict(extra="forbid")
        self._model: type[BaseModel] = create_model(tool.name, __config__=config, **fields)

    @property
    def names(self) -> list[str]:
        return list(self._model.model_fields)

    @property
    def schema(self) -> dict[str, Any]:
        return _compact(self._model.model_json_schema())

    def read(self, given: Mapping[str, Any]) -> tuple[dict[str, Any], range]:
        """The function's keyword arguments, and the rows asked for. Null means not given."""
        known = self.names
        if self._tool.gated and "override" in given and "override" not in known:
            raise InvestError(*_NO_OVERRIDE)
        stated = {k: v for k, v in given.items() if v is not None or k not in known}
        try:
            values = dict(self._model.model_validate(stated))
        except ValidationError as error:
            raise self._explained(error) from None
        if self._takes_options:
            names = [name for name in (*_WRITE_ARGUMENTS, "override") if name in values]
            values["options"] = agent_options(**{name: values.pop(name) for name in names})
        if not self._tool.paged:
            return values, range(0)
        start = values.pop("offset")
        size = values.pop(self._tool.size[0])
        return values, range(start, start + min(size or MAX_PAGE, MAX_PAGE))

    def _explained(self, error: ValidationError) -> InvestError:
        known = self.names
        faults = []
        hints = []
        for each in error.errors()[:10]:
            name = ".".join(map(str, each["loc"]))[:60]
            if each["type"] == "extra_forbidden":
                faults.append(f"`{name}` is not an argument")
                hints.append(did_you_mean(name, known))
            elif each["type"] == "missing":
                faults.append(f"`{name}` is missing")
            else:
                faults.append(f"`{name}`: {each['msg'].removeprefix('Value error, ')}")
        hints.append(f"Nothing was done. `{self._tool.name}` takes {', '.join(known) or 'none'}.")
        return InvestError("; ".join(faults), " ".join(filter(None, hints)))


def _compact(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema without what tells a model nothing: titles, null branches and empty defaults."""
    branches = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    if len(branches) == 1:
        schema = branches[0] | {key: value for key, value in schema.items() if key != "anyOf"}
    found = {key: value for key, value in schema.items() if key not in ("title", "minimum")}
    if found.get("default") in (None, "", "0", 0, []):
        found.pop("default", None)
    if "properties" in found:
        found["properties"] = {name: _compact(each) for name, each in found["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(found.get(key), dict):
            found[key] = _compact(found[key])
    return found
