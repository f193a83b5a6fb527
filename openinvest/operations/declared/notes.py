"""Notes, search, and serving an agent."""

from openinvest.model.messages import Command, Flag, Message
from openinvest.operations.argument import Argument, Kind, Place
from openinvest.operations.declared import shared
from openinvest.operations.operation import Effect, Group, Operation, Paging, Tool

MCP = Operation(
    "mcp",
    Effect.CHANGES,
    Message("Serve your portfolio to an agent, over MCP on stdio."),
    example="mcp --read-only",
    arguments=(
        Argument("read_only", Kind.SWITCH, Message("Offer no tool that writes.")),
        Argument(
            "allow_override",
            Kind.SWITCH,
            Message("Let the agent book a restricted buy, with a reason."),
        ),
        Argument("skill", Kind.SWITCH, Message("Print the agent skill file and exit.")),
    ),
)

CONTEXT = Operation(
    "context",
    Effect.READS,
    Message("Write an agent's opening brief."),
    details=Message("With {flag} it is plain Markdown, even when piped.", flag=Flag("table")),
    example="context --max-chars 4000",
    service="notebook.context.context",
    arguments=(
        Argument(
            "max_chars",
            Kind.COUNT,
            Message("The brief's greatest length."),
            default=8000,
            obvious=True,
        ),
    ),
    online=True,
    tool=Tool(
        "Call this first. A brief of the user's profile, strategy, holdings, limits and headroom, "
        "open judgments, recent trades, notes and data problems."
    ),
)

REMEMBER = Operation(
    "remember",
    Effect.ADDS,
    Message("Keep a note."),
    example='remember "Saving for a flat in 2030" --tag goal',
    service="notebook.notes.remember",
    view="notes.receipt",
    arguments=(
        Argument(
            "text",
            Kind.WORDS,
            Message("What to remember."),
            required=True,
            place=Place.POSITION,
            obvious=True,
        ),
        Argument("symbol", Kind.SYMBOL, Message("What it is about."), many=True, obvious=True),
        Argument(
            "tag",
            Kind.TEXT,
            Message("The tag `pinned` leads the context."),
            many=True,
            metavar="WORD",
            to="tags",
        ),
    ),
    tool=Tool("Keep a note for later conversations: a goal, a preference, a reason."),
)

RECALL = Operation(
    "recall",
    Effect.READS,
    Message("Search notes, judgments, insights and reports."),
    example='recall "why did I sell" --symbol AAPL',
    service="notebook.recall.recall",
    view="notes.recalled",
    arguments=(
        Argument(
            "query",
            Kind.WORDS,
            Message("Without one, the newest come first."),
            place=Place.POSITION,
            metavar="QUERY",
        ),
        shared.ANY_SYMBOL,
        Argument("tag", Kind.TEXT, Message("Only with this tag."), metavar="WORD", obvious=True),
        Argument(
            "kind",
            Kind.TEXT,
            Message("Only these."),
            choices=("note", "judgment", "insight", "report", "file"),
            obvious=True,
        ),
        Argument(
            "limit",
            Kind.COUNT,
            Message("How many; 0 for all."),
            default=10,
            flags=("-n", "--limit"),
        ),
    ),
    tool=Tool(
        "Search notes, judgments and reports, in English or Chinese.",
        paging=Paging(("results",), rows=10),
    ),
)

FORGET = Operation(
    "forget",
    Effect.CHANGES,
    Message("Delete a note."),
    example="forget 2025-06-30-saving-for-a-flat-in-2030",
    service="notebook.notes.forget",
    view="notes.receipt",
    arguments=(
        Argument(
            "id",
            Kind.TEXT,
            Message("As {command} shows it.", command=Command("recall")),
            required=True,
            place=Place.POSITION,
            metavar="ID",
            to="note_id",
            obvious=True,
        ),
    ),
    tool=Tool("Delete a note, by the id that recall gives."),
)

REINDEX = Operation(
    "reindex",
    Effect.CHANGES,
    Message("Update MEMORY.md after adding notes by hand."),
    example="reindex",
    service="notebook.notes.reindex",
    view="notes.reindexed",
)

GROUP = Group(
    "agents", Message("Agents and their memory"), (MCP, CONTEXT, REMEMBER, RECALL, FORGET, REINDEX)
)
