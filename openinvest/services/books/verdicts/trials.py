"""Dry runs that share one reading of the books and the prices."""

from dataclasses import dataclass, field, replace

from openinvest.model.options import NOT_ASKED, WriteOptions
from openinvest.services.books.portfolio import Portfolio


@dataclass(frozen=True, slots=True, kw_only=True)
class TrialOptions(WriteOptions):
    """A dry run's options, with today's portfolio as it was read. A real write reads its own."""

    portfolio: Portfolio = field(metadata=NOT_ASKED)
    dry_run: bool = True

    def own_copy(self) -> Portfolio:
        """Give the portfolio with books that a transaction may renumber. Prices are shared.

        Kept for released programs.
        """
        return replace(self.portfolio, books=replace(self.portfolio.books))


def shared_reading(options: WriteOptions) -> Portfolio | None:
    """Give the portfolio that a trial shares with others. Any other write reads its own."""
    if isinstance(options, TrialOptions) and options.dry_run:
        return options.portfolio
    return None
