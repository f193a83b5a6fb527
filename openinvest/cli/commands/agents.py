"""Macro series, the committee, and what is asked of models."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from openinvest.cli.call import EXIT_FAILED, Call
from openinvest.cli.flags import AsOf
from openinvest.cli.registry import Task, command

Subject = Annotated[str, Argument(metavar="SYMBOL", help="Such as AAPL or 510300.SS.")]


@command("macro", Task.RISK, "macro --refresh")
def macro(
    call: Call,
    as_of: AsOf = None,
    refresh: Annotated[
        bool, Option("--refresh", help="Fetch every series, however fresh.")
    ] = False,
) -> None:
    """Show each macro series' latest change against its thresholds."""
    from openinvest.services.pricing.macro import macro_status

    call.show(macro_status(call.workspace, as_of, refresh=refresh), "agents.macro")


@command("run_committee", Task.AGENTS, "run_committee AAPL")
def run_committee(
    call: Call,
    symbol: Subject,
    force: Annotated[bool, Option("--force", help="Meet again, even if it has today.")] = False,
    max_rounds: Annotated[int, Option(help="Rounds of debate. 1 has no rebuttal.")] = 1,
) -> None:
    """Have your model debate a symbol and give a verdict."""
    from openinvest.services.committee import sitting as committee

    result = committee.run_committee(call.workspace, symbol, force=force, max_rounds=max_rounds)
    call.exit_code = EXIT_FAILED if result.error else 0
    call.show(result, "agents.committee")


@command("prepare_committee", Task.AGENTS, "prepare_committee AAPL")
def prepare_committee(call: Call, symbol: Subject) -> None:
    """Print the facts and prompts for your own agent to play the committee."""
    from openinvest.services.committee import sitting as committee

    call.show(committee.prepare_committee(call.workspace, symbol), "agents.brief")


@command("save_committee", Task.AGENTS, "save_committee AAPL --file debate.txt")
def save_committee(
    call: Call,
    symbol: Subject,
    file: Annotated[
        str | None, Option(metavar="PATH", help="The transcript. Default: standard input.")
    ] = None,
    provider: Annotated[str, Option(metavar="NAME", help="The agent that played it.")] = "agent",
    model: Annotated[str, Option(metavar="NAME", help="That agent's model.")] = "",
) -> None:
    """Gate, stage and save the verdict of your own agent's committee."""
    from openinvest.memory.storage.files import MAX_DOCUMENT_BYTES, decode, read_text
    from openinvest.services.committee.sitting import submit_committee

    if file:
        transcript = read_text(Path(file).expanduser())
    elif sys.stdin.isatty():
        raise BadParameter("pipe the transcript in, or name it with --file")
    else:
        transcript = decode(Path("standard input"), sys.stdin.buffer.read(MAX_DOCUMENT_BYTES))
    result = submit_committee(call.workspace, symbol, transcript, provider=provider, model=model)
    call.show(result, "agents.committee")


@command("explain_decision", Task.AGENTS, "explain_decision 2025-06-30/AAPL")
def explain_decision(
    call: Call, decision_id: Annotated[str, Argument(metavar="DATE/SYMBOL", help="Which meeting.")]
) -> None:
    """Replay a committee's meeting."""
    from openinvest.services.committee import sitting as committee

    call.show(committee.explain_decision(call.workspace, decision_id), "agents.decision")


@command("usage", Task.AGENTS, "usage --days 30")
def usage(
    call: Call, days: Annotated[int | None, Option(help="Only this many days back.")] = None
) -> None:
    """Sum up the calls and tokens that models have been sent."""
    from openinvest.services.llm.usage import model_usage

    call.show(model_usage(call.workspace, days), "agents.usage")


@command("skills", Task.AGENTS, "skills --copy compliance")
def skills(
    call: Call,
    copy: Annotated[
        str | None, Option(metavar="NAME", help="Put this one in the home, to edit.")
    ] = None,
) -> None:
    """List the prompts that models are given, and check your own versions."""
    from openinvest.services.llm.access import list_skills

    call.show(list_skills(call.workspace, copy=copy), "agents.skills")
