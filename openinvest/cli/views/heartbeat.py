"""A round of the heartbeat on a terminal."""

from rich.console import Console

from openinvest.cli.tables import show_problems, table, text
from openinvest.services.heartbeat.running import Heartbeat

_STYLES = {"done": "green", "failed": "bold red"}
_WORDS = {"idle": "nothing to do", "not_due": "not due"}


def beat(console: Console, result: Heartbeat) -> None:
    for place, home in enumerate(result.homes):
        if place:
            console.print()
        console.print(
            text(f"{home.home}{f', {home.at:%Y-%m-%d %H:%M}' if home.at else ''}", "bold")
        )
        if home.status == "busy":
            console.print("Another heartbeat is at work here.")
            continue
        rows = [
            (j.job, text(_WORDS.get(j.status, j.status), _STYLES.get(j.status, "dim")), j.summary)
            for j in home.jobs
        ]
        console.print(table("", ["Job", "Status", "Result"], rows))
        for notice in home.notices:
            console.print(text(f"• {notice}"))
        show_problems(console, home.problems)
