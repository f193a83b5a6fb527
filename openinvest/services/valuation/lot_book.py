"""A portfolio's lots."""

from openinvest.calc.ledger.lots import LotBook
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.services.books.portfolio import Portfolio


def lots_of(portfolio: Portfolio, method: str | None = None) -> LotBook:
    """Give the lots of the portfolio's scope: by a method, or else each account by its own."""
    pooled = None
    if method is not None:
        if method.lower() not in ("average", "fifo"):
            raise InvestError(
                Message("{method!r} is not a cost method", method=method.lower()),
                Message("Use average or fifo."),
            )
        pooled = method.lower() == "average"
    return LotBook(
        portfolio.parts,
        portfolio.quotes.rate,
        pooled=pooled,
        accounts=portfolio.accounts,
        within=portfolio.measured,
        activities=portfolio.activities,
    )
