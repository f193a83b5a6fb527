"""Getting started, and settings."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from openinvest.cli.call import Call
from openinvest.cli.registry import Task, command


@command("demo", Task.START, "demo")
def demo(
    call: Call,
    folder: Annotated[
        str | None, Option("--dir", metavar="DIR", help="Default: a new temporary folder.")
    ] = None,
) -> None:
    """Try it on a made-up portfolio, apart from your own."""
    from openinvest.services.upkeep.demo import demo

    call.show(demo(call.workspace, folder), "setup.demo")


@command("init", Task.START, "init --base-currency USD --benchmark SPY")
def init(
    call: Call,
    base_currency: Annotated[
        str | None, Option(metavar="CCY", help="Of totals. Default: USD.")
    ] = None,
    benchmark: Annotated[
        str | None, Option(metavar="SYMBOL", help="To compare with, or none.")
    ] = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="Yours, for reports.")] = None,
    from_stdin: Annotated[bool, Option("--from-stdin", help="Read a JSON profile.")] = False,
    force: Annotated[
        bool, Option("--force", help="Accepted; no file is ever overwritten.")
    ] = False,
) -> None:
    """Create your home folder and its files."""
    from openinvest.model.money import parse_currency
    from openinvest.model.symbols import parse_symbol
    from openinvest.services.upkeep import setup

    if call.can_ask and not from_stdin and not call.workspace.home.user.exists():
        base_currency = base_currency or call.ask("Base currency", parse_currency, "USD")
        if benchmark is None:
            usual = setup.default_benchmark(base_currency)
            benchmark = call.ask("Benchmark symbol (or none)", parse_symbol, usual)
    profile = sys.stdin.read(setup.MAX_PROFILE_CHARACTERS + 1) if from_stdin else None
    result = setup.init(
        call.workspace,
        base_currency=base_currency,
        benchmark=benchmark,
        name=name,
        profile_json=profile,
    )
    call.show(result, "setup.initialised")


@command("config", Task.START, "config --set base_currency EUR")
def config(
    call: Call,
    words: Annotated[list[str] | None, Argument(metavar="[KEY VALUE]", help="As --set.")] = None,
    assign: Annotated[
        tuple[str, str] | None, Option("--set", metavar="KEY VALUE", help="Change a setting.")
    ] = None,
    clear: Annotated[str | None, Option(metavar="KEY", help="Go back to its default.")] = None,
) -> None:
    """List your settings, or change one."""
    from openinvest.services.upkeep.config import config, set_setting

    pair = assign or [
        word for at, word in enumerate(words or []) if at or word not in ("set", "list")
    ]
    if (pair and len(pair) != 2) or (pair and clear):
        raise typer.BadParameter("give one key and its new value")
    if pair:
        result = set_setting(call.workspace, pair[0], pair[1])
    else:
        result = set_setting(call.workspace, clear, None) if clear else config(call.workspace)
    call.show(result, "setup.config")
