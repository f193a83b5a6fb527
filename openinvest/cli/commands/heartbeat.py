"""The heartbeat: what should happen without being asked."""

from typing import Annotated

from typer import Option, echo

from openinvest.cli.call import EXIT_FAILED, Call
from openinvest.cli.registry import Task, command


@command("heartbeat", Task.UPKEEP, "heartbeat --daily-at 08:00")
def heartbeat(
    call: Call,
    home: Annotated[
        list[str] | None, Option(metavar="DIR", help="Repeat it for each person's home.")
    ] = None,
    every: Annotated[
        str | None, Option(metavar="INTERVAL", help="Stay up, and run every 30m, 2h and so on.")
    ] = None,
    daily_at: Annotated[
        str | None, Option(metavar="HH:MM", help="Hold daily jobs, such as the report, until then.")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", help="Print only failures, for cron.")] = False,
) -> None:
    """Run what is due: prices, orders, alerts, reviews, the report, a backup.

    Exits 1 if anything failed in any home. Messages go only to INVEST_NOTIFY_URL in each home's
    own .env file.
    """
    import os.path
    import signal
    import time

    from openinvest.model.jsontext import dumps
    from openinvest.services.books.workspace import Workspace
    from openinvest.services.heartbeat.running import heartbeat, parse_interval

    seconds = parse_interval(every) if every is not None else None
    given = filter(None, [call.home, *(home or ())])
    # Unlike Path's, this leaves an unknown ~user alone, so that only that home fails.
    roots: list[str | None] = [os.path.abspath(os.path.expanduser(each)) for each in given]  # noqa: PTH100, PTH111

    def beat() -> bool:
        homes = [Workspace(root, offline=call.offline) for root in roots or [None]]
        result = heartbeat(homes, daily_at=daily_at)
        if seconds and not quiet and not call.for_people:
            call.print_text(dumps(result))
        elif not quiet:
            call.show(result, "heartbeat.beat")
        for each in result.homes:
            if each.error:
                echo(f"Error: {each.home}: {each.error}. {each.hint}", err=True)
        return result.error is None

    if seconds is None:
        call.exit_code = 0 if beat() else EXIT_FAILED
        return
    call.stay_up()
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while True:
            beat()
            time.sleep(seconds)
    except KeyboardInterrupt:
        return
    finally:
        signal.signal(signal.SIGTERM, before)
