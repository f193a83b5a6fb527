"""What a plan may sell and must keep, by the user's own rules and accounts."""

from collections.abc import Collection
from decimal import Decimal

from openinvest.model.messages import Message, listed
from openinvest.model.money import ZERO, as_decimal
from openinvest.risk.rules import Blackout
from openinvest.services.books.own_rules.facts import rules_in_force
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.planning.rebalance_steps import is_taxed
from openinvest.services.planning.rebalance_trial import units_by_account


class Limits:
    """The limits on a plan that trades in the accounts `within`, or in any if none is named."""

    def __init__(
        self, workspace: Workspace, portfolio: Portfolio, within: Collection[str] = ()
    ) -> None:
        self._rules = rules_in_force(workspace, portfolio)
        self._portfolio = portfolio
        self._within = within

    @property
    def min_cash(self) -> Decimal:
        """The cash that no purchase may touch without a word from the gate."""
        return as_decimal(self._rules.limit("min_cash").first or 0)

    def cash_floor(self, cash_share: Decimal | None) -> Decimal:
        """Work out the cash to keep: its target's part of the total, and `min_cash` at least."""
        return max((cash_share or ZERO) * self._portfolio.appraise().total, self.min_cash)

    def may_buy(self, symbol: str) -> bool:
        """Tell whether the rules let any of a symbol be bought."""
        return not (self._rules.is_blocked(symbol, self._proxy(symbol)) or self._blackout(symbol))

    def why_unsold(self, symbol: str) -> str:
        """Say why none of a holding may be sold, if that is so."""
        if self._rules.is_never_sold(symbol, self._proxy(symbol)):
            return Message("It is on your never_sell list.")
        if blackout := self._blackout(symbol):
            return Message("It is in your blackout until {end}.", end=blackout.end)
        if self._within and not units_by_account(self._portfolio, symbol, self._within):
            return Message("None of it is in {names}.", names=listed(self._within))
        return ""

    def sellable(self, symbol: str) -> Decimal:
        """Count the units that the plan may sell."""
        return sum(self._held(symbol).values(), ZERO)

    def untaxed(self, symbol: str) -> Decimal:
        """Count those of them whose sale is not taxed."""
        accounts = self._portfolio.accounts
        held = self._held(symbol)
        return sum((held[name] for name in held if not is_taxed(accounts, name)), ZERO)

    def _blackout(self, symbol: str) -> Blackout | None:
        return self._rules.blackout_on(self._portfolio.day, symbol, self._proxy(symbol))

    def _proxy(self, symbol: str) -> str | None:
        return self._portfolio.instrument(symbol).price_symbol

    def _held(self, symbol: str) -> dict[str, Decimal]:
        if self.why_unsold(symbol):
            return {}
        return units_by_account(self._portfolio, symbol, self._within)
