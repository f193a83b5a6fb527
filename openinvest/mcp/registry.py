"""Which operations a server offers as tools."""

from openinvest.operations.argument import Door
from openinvest.operations.catalogue import operations_at
from openinvest.operations.operation import Effect, Operation, Tool
from openinvest.services.agent_policy import Access, Call

__all__ = ["Access", "Call", "Effect", "Tool", "all_tools", "tools_for", "writes"]


def all_tools() -> dict[str, Operation]:
    """Find every tool, by name."""
    tools = {each.tool_name: each for each in operations_at(Door.MCP).values()}
    return dict(sorted(tools.items()))


def tools_for(access: Access) -> dict[str, Operation]:
    """Find the tools that an agent with this access is offered."""
    if not access.read_only:
        return all_tools()
    return {name: each for name, each in all_tools().items() if not writes(each, access)}


def writes(operation: Operation, access: Access) -> bool:
    """Tell whether a tool may write to the home."""
    if operation.effect is Effect.LOGS:
        return not access.read_only
    return operation.effect is not Effect.READS
