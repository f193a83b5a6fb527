"""The opening brief, and notes."""

from typing import Literal

from openinvest.mcp.registry import Call, Effect, tool
from openinvest.services.notebook import context as briefing
from openinvest.services.notebook import notes
from openinvest.services.notebook import recall as recalling

_MAX_BRIEF_CHARS = 30_000


@tool(Effect.READS, online=True)
def context(call: Call, max_chars: int = briefing.DEFAULT_MAX_CHARS) -> briefing.Context:
    """Call this first. A brief of the user's profile, strategy, holdings, limits and headroom,
    open judgments, recent trades, notes and data problems."""
    return briefing.context(call.workspace, min(max_chars, _MAX_BRIEF_CHARS))


@tool(Effect.ADDS)
def remember(
    call: Call, text: str, symbol: str | None = None, tag: str | None = None
) -> notes.NoteReceipt:
    """Keep a note for later conversations: a goal, a preference, a reason. Separate symbols or
    tags by commas. The tag `pinned` leads the context."""
    return notes.remember(call.workspace, text, symbol=symbol, tags=tag, source="mcp")


@tool(Effect.READS, paged=("results",), size=("limit", 10))
def recall(
    call: Call,
    query: str = "",
    symbol: str | None = None,
    tag: str | None = None,
    kind: Literal["note", "judgment", "insight", "report", "file"] | None = None,
) -> recalling.Recall:
    """Search notes, judgments and reports, in English or Chinese. No query gives the newest."""
    return recalling.recall(
        call.workspace, query, symbol=symbol, tag=tag, kind=kind, limit=0, for_agent=True
    )


@tool(Effect.CHANGES)
def forget(call: Call, id: str) -> notes.NoteReceipt:
    """Delete a note, by the id that recall gives."""
    return notes.forget(call.workspace, id)
