"""A round of the heartbeat, drawn for a terminal."""

from rich.console import Console

from openinvest.cli.tables import minute, say, show_problems, spaced, table, text
from openinvest.model.labels import label
from openinvest.model.messages import Message, phrases, speaking
from openinvest.services.books.workspace import Workspace
from openinvest.services.heartbeat.running import Heartbeat, HomeResult

_STYLES = {"done": "green", "failed": "bold red"}


def beat(console: Console, result: Heartbeat) -> None:
    """Draw what each job did in each home, in that home's language."""
    for place, home in enumerate(result.homes):
        if place:
            console.print()
        with speaking(Workspace(home.home).wording):
            _draw_home(console, home)


def _draw_home(console: Console, home: HomeResult) -> None:
    say(console, phrases([home.home, home.at and minute(home.at)]), "bold")
    if home.status == "busy":
        say(console, Message("Another heartbeat is at work here."))
        return
    rows = [
        (job.job, text(label(job.status), _STYLES.get(job.status, "dim")), job.summary)
        for job in home.jobs
    ]
    console.print(table("", [Message("Job"), Message("Status"), Message("Result")], rows))
    for notice in home.notices:
        console.print(spaced("•", notice))
    show_problems(console, home.problems)
