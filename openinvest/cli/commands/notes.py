"""Notes, search, and an agent's brief."""

from typing import Annotated

from typer import Argument, Option

from openinvest.cli.call import Call
from openinvest.cli.flags import AnySymbol
from openinvest.cli.registry import Task, command


@command("remember", Task.AGENTS, 'remember "Saving for a flat in 2030" --tag goal')
def remember(
    call: Call,
    text: Annotated[list[str], Argument(metavar="TEXT", help="What to remember.")],
    symbol: Annotated[
        list[str] | None, Option("--symbol", metavar="SYMBOL", help="What it is about. Repeat it.")
    ] = None,
    tag: Annotated[
        list[str] | None, Option(metavar="WORD", help="Repeat it. `pinned` leads the context.")
    ] = None,
) -> None:
    """Keep a note."""
    from openinvest.services.notebook.notes import remember

    call.show(remember(call.workspace, " ".join(text), symbol=symbol, tags=tag), "notes.receipt")


@command("recall", Task.AGENTS, 'recall "why did I sell" --symbol AAPL')
def recall(
    call: Call,
    query: Annotated[
        list[str] | None, Argument(metavar="[QUERY]", help="Without one, the newest come first.")
    ] = None,
    symbol: AnySymbol = None,
    tag: Annotated[str | None, Option(metavar="WORD", help="Only with this tag.")] = None,
    kind: Annotated[
        str | None, Option(metavar="note|judgment|insight|report|file", help="Only these.")
    ] = None,
    limit: Annotated[int, Option("-n", "--limit", metavar="ROWS", help="0 for all.")] = 10,
) -> None:
    """Search notes, judgments, insights and reports."""
    from openinvest.services.notebook.recall import recall

    words = " ".join(query or ())
    found = recall(call.workspace, words, symbol=symbol, tag=tag, kind=kind, limit=limit)
    call.show(found, "notes.recalled")


@command("forget", Task.AGENTS, "forget 2025-06-30-saving-for-a-flat-in-2030")
def forget(
    call: Call, note_id: Annotated[str, Argument(metavar="ID", help="As `recall` shows it.")]
) -> None:
    """Delete a note."""
    from openinvest.services.notebook.notes import forget

    call.show(forget(call.workspace, note_id), "notes.receipt")


@command("context", Task.AGENTS, "context --max-chars 4000")
def context(
    call: Call,
    max_chars: Annotated[int, Option(metavar="NUMBER", help="The brief's greatest length.")] = 8000,
) -> None:
    """Write an agent's opening brief.

    With --table it is plain Markdown, even when piped.
    """
    from openinvest.services.notebook.context import context

    brief = context(call.workspace, max_chars)
    if call.for_people:
        call.print_text(brief.context.rstrip())
    else:
        call.print_json(brief)


@command("reindex", Task.UPKEEP, "reindex")
def reindex(call: Call) -> None:
    """Update MEMORY.md after adding notes by hand."""
    from openinvest.services.notebook.notes import reindex

    call.show(reindex(call.workspace), "notes.reindexed")
