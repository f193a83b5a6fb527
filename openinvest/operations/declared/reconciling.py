"""Comparing a broker's statement with the books."""

from msgspec.structs import replace

from openinvest.model.messages import Message
from openinvest.operations.argument import Argument, Kind, Place
from openinvest.operations.declared import shared
from openinvest.operations.declared.files import IMPORT
from openinvest.operations.operation import Effect, Group, Operation, Paging, Tool

_HOW_TO_READ = ("format", "date_order", "decimal", "encoding", "currency", "map")

RECONCILE = Operation(
    "reconcile",
    Effect.READS,
    Message("Put a broker's statement beside an account's books."),
    details=Message("It writes nothing, and exits 1 if a position or a balance differs."),
    example="reconcile statement.csv --account ISA",
    service="reconciling.service.reconcile",
    arguments=(
        Argument(
            "file",
            Kind.TEXT,
            Message("Any file that can be imported."),
            required=True,
            place=Place.POSITION,
            metavar="FILE",
            obvious=True,
        ),
        replace(shared.ACCOUNT, help=Message("Default: the file's own."), metavar="NAME"),
        replace(shared.AS_OF, help=Message("The day of a list that has none. Default: today.")),
        *(replace(each, obvious=True) for each in IMPORT.arguments if each.name in _HOW_TO_READ),
    ),
    failed=lambda result: not result.agrees,
    tool=Tool(
        "Compare a broker's statement (absolute path) with an account's books.",
        paging=Paging(("rows",)),
    ),
)

GROUP = Group("reconcile", Message("Check against a statement"), (RECONCILE,))
