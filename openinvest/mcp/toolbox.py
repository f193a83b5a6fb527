"""The tools of one server: listing them, and running a call."""

import inspect
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from threading import Lock
from typing import Any

from mcp import types

from openinvest.mcp.arguments import Arguments
from openinvest.mcp.hints import ToolWording
from openinvest.mcp.paging import MAX_RESULT_CHARS, fitted
from openinvest.mcp.registry import all_tools, tools_for, writes
from openinvest.mcp.result_schema import output_schema
from openinvest.mcp.shaping import shaped
from openinvest.mcp.toolsets import group_of
from openinvest.model.errors import InvestError, did_you_mean, from_os_error
from openinvest.model.jsontext import dumps, loads, to_builtins
from openinvest.model.messages import Flag, Message, speaking
from openinvest.operations.argument import Door
from openinvest.operations.binding import Request, bind
from openinvest.operations.failures import failure_of
from openinvest.operations.naming import with_symbols
from openinvest.operations.older_keys import older_keys
from openinvest.operations.operation import Effect, Operation
from openinvest.operations.reminding import with_reminders
from openinvest.services.agent_policy import Access, Call, perform
from openinvest.services.books.workspace import Workspace

_LONGEST_NAME = 60


class Toolbox:
    """The tools that one server offers. Changes to the books and notes run one at a time.

    `only` names the tools to offer, where that is not all that the access allows. Such a server
    was asked to take little room, so its listing has no output schemas and no needless hints.
    """

    def __init__(self, access: Access, only: Collection[str] | None = None) -> None:
        self._access = access
        self._writing = Lock()
        self._tools = tools_for(access)
        self._is_narrowed = only is not None and not all_tools().keys() <= set(only)
        if only is not None:
            self._tools = {name: each for name, each in self._tools.items() if name in only}
        self._arguments = {name: Arguments(each, access) for name, each in self._tools.items()}

    @property
    def names(self) -> list[str]:
        """List the tools by name."""
        return list(self._tools)

    @cached_property
    def listing(self) -> list[types.Tool]:
        """Describe every tool, as a client is told."""
        return [self._listed(each) for each in self._tools.values()]

    def label_of(self, name: str) -> str | None:
        """Say what to call a tool's work, if it is known to be long."""
        operation = self._tools.get(name)
        if not operation or not operation.tool:
            return None
        if operation.progress:
            return str(operation.progress)
        if operation.tool.slow:
            return str(operation.summary).removesuffix(".")
        return None

    def call(
        self, workspace: Workspace, name: str, given: Mapping[str, Any], **supplied: object
    ) -> types.CallToolResult:
        """Run a tool. The text has each number's exact digits; the structured copy, a double.

        `supplied` is what the door knows, `client` and `progress`, for a service that takes it.
        """
        with speaking(workspace.wording):
            try:
                answer = self._run(workspace, name, given, supplied)
            except OSError as error:
                return self._failed(name, from_os_error(error))
            except InvestError as error:
                return self._failed(name, error)
        return types.CallToolResult(
            content=[types.TextContent(text=dumps(answer))],
            structured_content=to_builtins(answer),
            is_error=answer.get("status") == "error",
        )

    def _failed(self, name: str, error: InvestError) -> types.CallToolResult:
        text = dumps(failure_of(error), wording=self._wording(name))
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)

    def _wording(self, name: str) -> ToolWording:
        if name not in self._tools:
            return ToolWording(self._tools, ())
        return ToolWording(self._tools, self._arguments[name].declared)

    def _run(
        self,
        workspace: Workspace,
        name: str,
        given: Mapping[str, Any],
        supplied: Mapping[str, object],
    ) -> dict[str, Any]:
        operation = self._find(name)
        if operation.only_looks:
            workspace = workspace.loading_once()
        values, rows = self._arguments[name].read(given)
        values = with_symbols(lambda: workspace, operation, values)
        request = bind(operation, Door.MCP, values)
        wording = self._wording(name)
        arguments = request.arguments | _taken_by(request, {**supplied, "wording": wording})
        with self._turn_of(operation):
            result = perform(Call(workspace, self._access), request.service, **arguments)
        older = loads(dumps(older_keys(result), wording=wording))
        result = shaped(result, values, workspace)
        result = with_reminders(workspace, operation.name, values, result)
        answer = loads(dumps(result, wording=wording))
        if older and len(dumps(answer | older)) <= MAX_RESULT_CHARS:  # they only repeat it
            answer |= older
        if operation.tool and operation.tool.paging:
            paging = operation.tool.paging
            return fitted(answer, paging.lists, rows, paging.total)
        return fitted(answer, (), rows)

    def _turn_of(self, operation: Operation) -> AbstractContextManager[object]:
        """Wait for other writes to finish, if this is one too."""
        slow = operation.tool and operation.tool.slow
        if operation.effect in (Effect.ADDS, Effect.CHANGES) and not slow:
            return self._writing
        return nullcontext()

    def _find(self, name: str) -> Operation:
        if name in self._tools:
            return self._tools[name]
        if name in tools_for(self._access):
            raise InvestError(
                Message("this server was started without `{tool}`", tool=name),
                Message(
                    "Ask the user to add the set `{group}` to the server's {flag}.",
                    group=group_of(name),
                    flag=Flag("tools"),
                ),
            )
        if name in all_tools():
            raise InvestError(
                Message("`{tool}` writes, and this server is read-only", tool=name),
                Message(
                    "Tell the user what to record, or ask them to start it without --read-only "
                    "and, over HTTP, with a token."
                ),
            )
        name = name[:_LONGEST_NAME]
        hint = did_you_mean(name, self._tools) or Message(
            "Settings, rules, typed prices and upkeep are for the user, at the command line."
        )
        raise InvestError(Message("there is no tool {tool!r}", tool=name), hint)

    def _listed(self, operation: Operation) -> types.Tool:
        assert operation.tool
        tool = types.Tool(
            name=operation.tool_name,
            description=operation.tool.description,
            input_schema=self._arguments[operation.tool_name].schema,
            annotations=types.ToolAnnotations(
                read_only_hint=not writes(operation, self._access),
                destructive_hint=operation.effect is Effect.CHANGES,
                open_world_hint=operation.online,
            ),
        )
        if self._is_narrowed:
            assert tool.annotations
            tool.annotations = _telling(tool.annotations)
        else:
            tool.output_schema = output_schema(operation)
        return tool


def _telling(hints: types.ToolAnnotations) -> types.ToolAnnotations:
    """Drop the hints that the protocol assumes: a tool writes, and reaches the network."""
    kept = types.ToolAnnotations()
    if hints.read_only_hint:
        kept.read_only_hint = True
    else:
        kept.destructive_hint = hints.destructive_hint
    if not hints.open_world_hint:
        kept.open_world_hint = False
    return kept


def _taken_by(request: Request, supplied: Mapping[str, object]) -> dict[str, object]:
    """Keep the values that a request's service has a parameter for."""
    parameters = inspect.signature(request.service).parameters
    return {name: value for name, value in supplied.items() if name in parameters}
