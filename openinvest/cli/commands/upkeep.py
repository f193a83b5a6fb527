"""Backups, checking a home, and taking over an older one."""

from typing import Annotated

from typer import Argument, Option

from openinvest.cli.call import EXIT_FAILED, Call
from openinvest.cli.registry import Task, command

_REV = "An id from `backup --list`, HEAD~1 for the one before the last, or a date."
DryRun = Annotated[bool, Option("--dry-run", help="Show it, but write nothing.")]


@command("backup", Task.UPKEEP, 'backup -m "Before the tax return"')
def backup(
    call: Call,
    message: Annotated[
        str | None, Option("--message", "-m", metavar="TEXT", help="What to call it.")
    ] = None,
    listing: Annotated[bool, Option("--list", help="List the backups instead.")] = False,
    limit: Annotated[int, Option("-n", "--limit", min=1, help="How many to list.")] = 20,
) -> None:
    """Commit memory/ to the git repository inside it."""
    from openinvest.services.books.backups import backup, list_backups

    if listing:
        call.show(list_backups(call.workspace, limit), "upkeep.backups")
    else:
        call.show(backup(call.workspace, message), "upkeep.backup")


@command("diff", Task.UPKEEP, "diff HEAD~1")
def diff(
    call: Call,
    rev: Annotated[str | None, Argument(metavar="[REV]", help=f"{_REV} Default: the last.")] = None,
    to: Annotated[str | None, Argument(metavar="[TO]", help="Another. Default: now.")] = None,
) -> None:
    """Say in words what changed since a backup."""
    from openinvest.services.upkeep.backup_diff import diff

    call.show(diff(call.workspace, rev, to), "upkeep.difference")


@command("restore", Task.UPKEEP, "restore HEAD~1")
def restore(
    call: Call,
    rev: Annotated[str, Argument(metavar="REV", help=_REV)],
    books_only: Annotated[
        bool, Option("--books-only", help="Only portfolio.md and the ledger.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Back up the present, then put memory/ back as it was."""
    from openinvest.services.upkeep.backup_restore import restore

    result = restore(call.workspace, rev, books_only=books_only, dry_run=dry_run)
    call.show(result, "upkeep.restored")


@command("doctor", Task.UPKEEP, "doctor --fix")
def doctor(
    call: Call,
    fix: Annotated[bool, Option("--fix", help="Back up, then mend what is safe to.")] = False,
) -> None:
    """Check your files, and say how to mend what is wrong."""
    from openinvest.services.upkeep.doctor import doctor

    result = doctor(call.workspace, fix=fix)
    call.exit_code = EXIT_FAILED if result.faults or result.problems else 0
    call.show(result, "upkeep.diagnosis")


@command("migrate", Task.UPKEEP, "migrate")
def migrate(call: Call, dry_run: DryRun = False) -> None:
    """Upgrade an older home now, rather than at its first write."""
    from openinvest.services.upkeep.migrate import migrate

    call.show(migrate(call.workspace, dry_run=dry_run), "upkeep.migration")
