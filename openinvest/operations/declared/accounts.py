"""Declaring accounts."""

from msgspec.structs import replace

from openinvest.model.messages import Message
from openinvest.operations.argument import Argument, Kind, Place
from openinvest.operations.declared import shared
from openinvest.operations.operation import Effect, Group, Operation, Tool

_NAME = Argument(
    "name", Kind.TEXT, Message("The account's name."), required=True, place=Place.POSITION
)

# Only the list is a tool. An agent that could declare an outside account could pass the gate.
ACCOUNT_LIST = Operation(
    "account list",
    Effect.READS,
    Message("List the accounts, with their cash and value."),
    example="account list",
    service="accounts.listing.list_accounts",
    view="accounts.accounts",
    arguments=(shared.AS_OF,),
    tool=Tool("The user's accounts: name, owner, tax, cash and value."),
    route="accounts",
)

ACCOUNT_ADD = Operation(
    "account add",
    Effect.ADDS,
    Message("Declare an account, with its own cash and lots."),
    example="account add ISA --owner Ann --tax exempt",
    service="accounts.declaring.add_account",
    view="accounts.declared",
    arguments=(
        _NAME,
        Argument("owner", Kind.TEXT, Message("Whose it is."), metavar="WHO"),
        Argument(
            "tax",
            Kind.TEXT,
            Message("How it is taxed."),
            default="taxable",
            choices=("taxable", "deferred", "exempt"),
        ),
        Argument("outside", Kind.SWITCH, Message("It counts in net worth only, like a house.")),
        Argument("margin", Kind.SWITCH, Message("Its cash may go below zero.")),
        Argument("pool", Kind.TEXT, Message("Accounts in one pool share a cost."), metavar="NAME"),
        Argument(
            "method", Kind.TEXT, Message("How its gains are figured."), choices=("average", "fifo")
        ),
    ),
)

ACCOUNT_ADOPT = Operation(
    "account adopt",
    Effect.CHANGES,
    Message("Make accounts of the labels in use."),
    details=Message(
        "It shows the gains and costs that change, and the backdated transfers needed where one "
        "label spent another's cash or sold its units."
    ),
    example="account adopt --unlabelled Main --commit",
    service="accounts.adopting.adopt",
    view="accounts.adoption",
    arguments=(
        Argument(
            "unlabelled", Kind.TEXT, Message("The account for rows with no label."), metavar="NAME"
        ),
        Argument("commit", Kind.SWITCH, Message("Declare them, and book the transfers.")),
    ),
)

ACCOUNT_BALANCE = Operation(
    "account balance",
    Effect.ADDS,
    Message("State an account's cash, a house's worth or a debt."),
    example="account balance Mortgage -c USD -a -180000",
    service="accounts.balance.state_balance",
    view=shared.RECEIPT,
    arguments=(
        _NAME,
        shared.CURRENCY,
        replace(shared.AMOUNT, help=Message("The balance. A debt is negative.")),
        shared.TRADE_DATE,
        shared.NOTE,
        shared.IDEMPOTENCY_KEY,
        shared.DRY_RUN,
    ),
)

ACCOUNT_RENAME = Operation(
    "account rename",
    Effect.CHANGES,
    Message("Give an account another name."),
    example="account rename TD Schwab",
    service="accounts.declaring.rename_account",
    view="accounts.declared",
    arguments=(
        replace(_NAME, name="old", help=Message("Its name now.")),
        replace(_NAME, name="new", help=Message("Its new name.")),
    ),
)

ACCOUNT_CLOSE = Operation(
    "account close",
    Effect.CHANGES,
    Message("Close an empty account. Its history still counts."),
    example="account close TD",
    service="accounts.declaring.close_account",
    view="accounts.declared",
    arguments=(_NAME,),
)

GROUP = Group(
    "accounts",
    Message("Accounts"),
    (ACCOUNT_LIST, ACCOUNT_ADD, ACCOUNT_ADOPT, ACCOUNT_BALANCE, ACCOUNT_RENAME, ACCOUNT_CLOSE),
)
