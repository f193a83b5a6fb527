"""Getting started, and settings."""

from typing import TYPE_CHECKING

from rich.console import Console

from openinvest.cli.tables import show_problems, table, text

if TYPE_CHECKING:
    from openinvest.services.upkeep.config import Config
    from openinvest.services.upkeep.demo import Demo
    from openinvest.services.upkeep.setup import Initialised


def demo(console: Console, result: "Demo") -> None:
    from openinvest.cli.views.receipt import receipt
    from openinvest.cli.views.status import status

    console.print(text(result.notice, "bold yellow"))
    console.print(text("\n$ openinvest status", "bold"))
    status(console, result.portfolio)
    show_problems(console, result.portfolio.problems)
    console.print(text(f"\n$ {result.refused_command}", "bold"))
    receipt(console, result.refused_buy)
    *sample, own = result.next_steps
    console.print(text("\nTry next, on the sample:", "bold"))
    for step in sample:
        console.print(text(f"  {step}"), soft_wrap=True)
    console.print(text("Then start your own: ", "bold") + text(own))


def initialised(console: Console, result: "Initialised") -> None:
    made = f"Created {', '.join(result.created)}" if result.created else "Everything is already"
    console.print(text(f"{made} in {result.path / 'memory'}"))
    benchmark = result.benchmark_symbol or "none"
    console.print(text(f"Base currency {result.base_currency}, benchmark {benchmark}."))
    if result.status == "ok":
        console.print(text("Next: ") + text(result.next_step, "bold"))


def config(console: Console, result: "Config") -> None:
    rows = [
        (
            each.key,
            str(each.value).lower() if isinstance(each.value, bool) else each.value,
            each.source,
            each.description,
        )
        for each in result.items
        if result.changed in (None, each.key)
    ]
    console.print(table("", ["Setting", "Value", "From", "Meaning"], rows))
