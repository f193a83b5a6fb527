"""`status`, which prints its last answer again while nothing has changed."""

from collections.abc import Mapping
from typing import Any

from openinvest.cli.call import Call
from openinvest.cli.running import run_and_show
from openinvest.memory.books.kept_answers import KeptAnswers, WantedPrices
from openinvest.model.jsontext import dumps
from openinvest.operations.argument import Door
from openinvest.operations.binding import bind
from openinvest.operations.operation import Operation
from openinvest.services.books.reuse.answers import reused
from openinvest.services.books.reuse.inputs import code_digest


def status(call: Call, operation: Operation, values: Mapping[str, Any]) -> None:
    """Print the status. An answer that is printed again loads none of the arithmetic."""
    code = code_digest()
    if code is None or (call.for_people and call.console.legacy_windows):
        run_and_show(call, operation, values)  # the old Windows console takes no colours as text
        return
    question = [operation.name, values, _look(call)]
    shelf = KeptAnswers(call.workspace.home, code)
    call.workspace = call.workspace.loading_once()
    text = reused(call.workspace, question, lambda: _work_out(call, operation, values), shelf)
    if call.for_people:
        call.console.file.write(text)
        call.console.file.flush()
    else:
        call.print_text(text)


def _look(call: Call) -> list[object]:
    """List what the terminal has to do with the text."""
    if not call.for_people:
        return []
    console = call.console
    return [
        console.size,
        console.is_terminal,
        console.color_system,
        console.no_color,
        console.encoding,
    ]


def _work_out(
    call: Call, operation: Operation, values: Mapping[str, Any]
) -> tuple[str, WantedPrices | None]:
    from openinvest.services.valuation.status import work_out_status

    request = bind(operation, Door.CLI, values)
    result, wanted = work_out_status(call.workspace, **request.arguments)
    if not call.for_people:
        return dumps(result, indent=2, wording=call.wording), wanted
    with call.console.capture() as drawn:
        call.show(result, request.view)
    return drawn.get(), wanted
