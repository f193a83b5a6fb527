"""Backups, `doctor` and `migrate`."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.padding import Padding

from openinvest.cli.tables import table, text
from openinvest.model.errors import locate

if TYPE_CHECKING:
    from openinvest.memory.storage.git import Commit
    from openinvest.services.books.backups import Backup, BackupList
    from openinvest.services.upkeep.backup_diff import Difference
    from openinvest.services.upkeep.backup_restore import Restored
    from openinvest.services.upkeep.doctor import Diagnosis
    from openinvest.services.upkeep.migrate import Migration

_LINES_SHOWN = 20
_FINDINGS_OF_A_KIND = 5


def backup(console: Console, result: "Backup") -> None:
    if result.created:
        files = _count(len(result.files), "file")
        console.print(text("Backed up: ", "bold green") + text(f"{files}, as {result.rev}"))
    else:
        console.print(text(f"Nothing has changed since backup {result.rev}."))


def backups(console: Console, result: "BackupList") -> None:
    rows = [(each.rev, f"{each.time:%Y-%m-%d %H:%M}", each.message) for each in result.backups]
    if not rows:
        console.print(text("There is no backup yet. Run `openinvest backup`."))
        return
    console.print(table("", ["Backup", "Made", "Message"], rows))
    if more := result.total - len(rows):
        console.print(text(f"and {more:,} older; -n shows more", "dim"))


def difference(console: Console, result: "Difference") -> None:
    end = _named(result.to) if result.to else "now"
    console.print(text(f"From {_named(result.from_)} to {end}", "dim"))
    console.print(text(result.summary if result.files else "Nothing changed.", "bold"))
    _lines(console, "Recorded", result.recorded)
    _lines(console, "No longer in the ledger", result.removed)
    _lines(console, "Files", [f"{f.file} {f.change}: {f.summary}" for f in result.files])


def restored(console: Console, result: "Restored") -> None:
    lead = text("Would restore ", "bold") if result.dry_run else text("Restored ", "bold green")
    console.print(lead + text(f"{_named(result.restored)}: {result.restored.message}"))
    if result.undone.balances:
        console.print(text(f"This takes back: {result.undone.summary}"))
    _lines(console, "Put back", result.written)
    _lines(console, "Removed, being newer", result.removed)
    if not (result.written or result.removed):
        console.print(text("The files are like that already."))
    elif result.previous:
        console.print(text(f"\nTo go back again: openinvest restore {result.previous}"))


def diagnosis(console: Console, result: "Diagnosis") -> None:
    if result.status == "needs_setup":
        console.print(text(f"There is no portfolio in {result.home}. {result.next_step}"))
    kinds: Counter[str] = Counter()
    for each in result.findings:
        kinds[each.code] += 1
        if kinds[each.code] <= _FINDINGS_OF_A_KIND:
            style = "bold red" if each.severity == "fault" else "yellow"
            place = locate(each.file.removeprefix(f"{result.home}/"), each.line)
            console.print(text(f"{each.severity.capitalize()}: ", style) + text(place, "bold"))
            words = text(each.message.rstrip(".") + ".\n") + text(each.hint, "dim")
            console.print(Padding(words, (0, 0, 1, 2), expand=False))
    if hidden := sum(max(count - _FINDINGS_OF_A_KIND, 0) for count in kinds.values()):
        console.print(text(f"{hidden:,} more of these kinds are listed by --json.\n", "dim"))
    for each in result.fixed:
        console.print(text("Fixed: ", "bold green") + text(each.message))
    if result.backup:
        console.print(text(f"The files as they were are in backup {result.backup}."))
    if result.status != "needs_setup":
        _verdict(console, result)


def migration(console: Console, result: "Migration") -> None:
    if result.status == "skipped":
        console.print(text("This home is up to date already."))
        return
    done = result.status == "migrated"
    lead = text("Migrated: ", "bold green") if done else text("Would migrate: ", "bold")
    cash = ", ".join(result.cash_currencies) or "no currency"
    console.print(lead + text(f"{_count(result.holdings_count, 'holding')}, and cash in {cash}"))
    if result.backup:
        console.print(text(f"The old file is kept as {result.backup}"), soft_wrap=True)
    _lines(console, "Booked" if done else "Would book", result.booked)


def _verdict(console: Console, result: "Diagnosis") -> None:
    counts = f"{_count(result.faults, 'fault')}, {_count(result.warnings, 'warning')}."
    console.print(text(counts, "bold red" if result.faults else "bold green"))
    for status, label in (("ok", "In order"), ("skipped", "Not checked")):
        if names := [each.name for each in result.checks if each.status == status]:
            console.print(text(f"{label}: {', '.join(names)}", "dim"))
    if fixable := sum(each.fixable for each in result.findings):
        console.print(text(f"`openinvest doctor --fix` backs up, then mends {fixable:,} of these."))


def _lines(console: Console, title: str, lines: Sequence[str]) -> None:
    if lines:
        console.print(text(f"\n{title}", "bold"))
    for line in lines[:_LINES_SHOWN]:
        console.print(Padding(text(line), (0, 0, 0, 2), expand=False))
    if len(lines) > _LINES_SHOWN:
        console.print(text(f"  and {len(lines) - _LINES_SHOWN:,} more; --json lists all", "dim"))


def _named(commit: "Commit") -> str:
    return f"{commit.rev} ({commit.time:%Y-%m-%d %H:%M})"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
