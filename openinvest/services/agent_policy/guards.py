"""What an agent is refused besides what every transaction of its own refuses.

The write path holds an agent to the blocklist and to today's limits, by its `WriteOptions`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from decimal import Decimal

import msgspec

from openinvest.memory.preferences.rules_file import load_rules
from openinvest.model.activity import Action
from openinvest.model.errors import InvestError
from openinvest.model.listings import standard_key
from openinvest.model.messages import Command, Message
from openinvest.model.options import WriteOptions
from openinvest.services.agent_policy.access import Call, agent_options, held_to_limits
from openinvest.services.books.loading import declared_accounts
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.own_rules.facts import following_renames
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.verdicts.refusals import REFUSAL_LIFE as REFUSAL_LIFE
from openinvest.services.books.verdicts.refusals import just_refused
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording import trading
from openinvest.services.recording.figures import Undone

_ASK = Message(
    "Nothing was booked. If it really happened, the user can record it at the command line."
)

Write = Callable[[WriteOptions], Receipt]
Growth = Mapping[str, Decimal]
"""Units added, by symbol."""


def require_unblocked(call: Call, symbols: Iterable[str]) -> None:
    """Refuse any symbol on the blocklist, under any name that the books have since given it."""
    rules = load_rules(call.workspace.home.rules)
    asked = list(symbols)
    if not (asked and rules.blocklist):
        return
    rules = following_renames(PortfolioManager(call.workspace).read(), rules)
    for symbol in asked:
        if rules.is_blocked(symbol):
            reason = Message("{symbol} is on the blocklist in rules.yaml", symbol=symbol)
            raise InvestError(reason, _ASK)


def require_safe_undo(call: Call, options: WriteOptions, write: Write) -> None:
    """Refuse an undo that brings a purchase back, since the rules on one trade would not see it."""
    if call.access.allow_override:
        return
    trial = write(replace(options, dry_run=True, may_break_limits=True))
    if not isinstance(trial.figures, Undone):
        return
    activities = PortfolioManager(call.workspace).read().activities
    undone = [each for each in activities if each.transaction_id == trial.figures.voided]
    revived = [each.symbol for each in undone if each.action is Action.FUND_ORDER_CANCELLED]
    if any(each.action is Action.VOID for each in undone):
        revived += [symbol for symbol, units in trial.units_moved_inside.items() if units > 0]
    if revived:
        raise InvestError(
            Message(
                "that would bring back {symbol} without asking the risk gate", symbol=revived[0]
            ),
            Message(
                "Record the purchase again, or use {command}, so that the gate sees it.",
                command=Command("amend"),
            ),
        )


def guarded(
    call: Call, options: WriteOptions, write: Write, growth: Callable[[Receipt], Growth]
) -> Receipt:
    """Run a write as an agent's. Kept for released programs; `growth` is not needed."""
    return write(held_to_limits(call, options))


def standing_refusals(call: Call) -> dict[str, Mapping[str, str]]:
    """Give `just_refused`, unless overrides are allowed. Kept for released programs."""
    if call.access.allow_override:
        return {}
    return {key: msgspec.to_builtins(order) for key, order in just_refused(call.workspace).items()}


def require_no_refusal(call: Call, growth: Growth) -> None:
    """Try a just refused symbol's units as an existing position. Kept for released programs."""
    refusals = standing_refusals(call)
    offline = Workspace(call.workspace.home.root, offline=True)
    inside = (each for each in declared_accounts(offline) if not (each.outside or each.closed))
    options = agent_options(dry_run=True, account=next((each.name for each in inside), ""))
    for symbol, units in growth.items():
        order = refusals.get(standard_key(symbol))
        if order and units > 0:
            owned = trading.BuyRequest(
                symbol, units, order["price"], order["currency"], existing_position=True
            )
            trading.buy(offline, owned, held_to_limits(call, options))


def require_honest_buy(call: Call, request: trading.BuyRequest, options: WriteOptions) -> None:
    """Try a buy as an agent's, and raise what that raises. Kept for released programs."""
    trading.buy(call.workspace, request, held_to_limits(call, replace(options, dry_run=True)))


def require_honest_order(call: Call, options: WriteOptions, write: Write, today: Write) -> None:
    """Try an order as an agent's, and raise what that raises. Kept for released programs."""
    write(held_to_limits(call, replace(options, dry_run=True)))
