"""Notes and search results, drawn for a terminal."""

from typing import TYPE_CHECKING

from rich.console import Console
from rich.padding import Padding

from openinvest.cli.tables import text

if TYPE_CHECKING:
    from openinvest.services.notebook.notes import NoteReceipt, Reindexed
    from openinvest.services.notebook.recall import Recall


def receipt(console: Console, result: "NoteReceipt") -> None:
    done = "Remembered" if result.action == "remember" else "Forgot"
    done = "Already remembered" if result.status == "duplicate" else done
    console.print(text(f"{done}: ", "bold") + text(result.id), soft_wrap=True)
    console.print(Padding.indent(text(result.text, "dim"), 2))


def recalled(console: Console, result: "Recall") -> None:
    for each in result.results:
        labels = ", ".join([*each.symbols, *each.tags])
        place = each.id if each.kind == "judgment" else each.path
        heading = text(f"{each.date}  {each.kind}  ", "bold") + text(place)
        console.print(heading + text(f"  {labels}".rstrip(), "dim"), soft_wrap=True)
        if each.title.removesuffix("…") not in each.text:
            console.print(Padding.indent(text(each.title), 2))
        console.print(Padding.indent(text(each.text), 2))
    if more := result.total - len(result.results):
        console.print(text(f"And {more} more: raise --limit.", "dim"))
    elif not result.total:
        console.print(text("Nothing found."))


def reindexed(console: Console, result: "Reindexed") -> None:
    console.print(text(f"Notes in {result.path}: {result.notes}"))
