"""`heartbeat`, which visits several homes and may stay up."""

import signal
import time

from typer import echo

from openinvest.cli.call import EXIT_FAILED, Call
from openinvest.cli.running import Values, named_homes
from openinvest.model.jsontext import dumps
from openinvest.model.messages import Message, worded
from openinvest.operations.operation import Operation
from openinvest.services.books.workspace import Workspace
from openinvest.services.heartbeat import running


def heartbeat(call: Call, operation: Operation, values: Values) -> None:
    """Run what is due, once or at an interval until stopped."""
    if values["every"] is None:
        if not _beat(call, values):
            call.exit_code = EXIT_FAILED
        return
    seconds = running.parse_interval(values["every"])
    call.stay_up()
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while True:
            _beat(call, values)
            time.sleep(seconds)
    except KeyboardInterrupt:
        return
    finally:
        signal.signal(signal.SIGTERM, handler)


def _beat(call: Call, values: Values) -> bool:
    """Visit each home once, and tell whether all went well."""
    result = running.heartbeat(named_homes(call, values), daily_at=values["daily_at"])
    if values["quiet"]:
        pass
    elif values["every"] and not call.for_people:
        call.print_text(dumps(result))  # a line for each beat, to suit a log
    else:
        call.show(result, "heartbeat.beat")
    for each in result.homes:
        if each.error:
            said = Message(
                "Error: {home}: {reason}. {hint}", home=each.home, reason=each.error, hint=each.hint
            )
            echo(worded(said, Workspace(each.home).wording), err=True)
    return result.error is None
