"""Reading the books."""

from typing import Literal

from openinvest.mcp.registry import Call, Effect, tool
from openinvest.services.upkeep import doctor as doctoring
from openinvest.services.valuation import gains as gaining
from openinvest.services.valuation import history as ledger
from openinvest.services.valuation import income as earning
from openinvest.services.valuation import performance as returns
from openinvest.services.valuation import status as standing


@tool(Effect.READS, online=True, paged=("all_holdings",))
def status(call: Call, as_of: str | None = None) -> standing.Status:
    """Cash, holdings and their value, profit and returns. Money is in each holding's currency
    unless its key ends in _base. If `complete` is false, the total leaves something out."""
    return standing.status(call.workspace, as_of)


@tool(Effect.READS, online=True, paged=("breakdown",))
def performance(
    call: Call,
    start: str | None = None,
    end: str | None = None,
    by: Literal["holding", "month", "year"] | None = None,
) -> returns.Performance:
    """Time-weighted return, XIRR, drawdown and the benchmark, in percent."""
    return returns.performance(call.workspace, start=start, end=end, by=by)


@tool(Effect.READS, paged=("recent_trades", "recent_debates"), size=("n", 10))
def history(
    call: Call,
    symbol: str | None = None,
    action: str | None = None,
    account: str | None = None,
    start: str | None = None,
    end: str | None = None,
) -> ledger.History:
    """The ledger's rows, newest first, with the ids that undo and amend take."""
    return ledger.history(
        call.workspace, 0, symbol=symbol, action=action, account=account, start=start, end=end
    )


@tool(Effect.READS, online=True, paged=("realized", "unrealized"))
def gains(
    call: Call,
    year: int | None = None,
    method: Literal["average", "fifo"] = "average",
    symbol: str | None = None,
    as_of: str | None = None,
) -> gaining.Gains:
    """Realised and unrealised gains, by lot."""
    return gaining.gains(call.workspace, year=year, method=method, symbol=symbol, as_of=as_of)


@tool(Effect.READS, online=True, paged=("by_month", "by_symbol", "rows"))
def income(call: Call, year: int | None = None, symbol: str | None = None) -> earning.Income:
    """Dividends and interest received, by month and symbol."""
    return earning.income(call.workspace, year=year, symbol=symbol)


@tool(Effect.READS, paged=("findings",))
def doctor(call: Call) -> doctoring.Diagnosis:
    """Check the user's files and say how to mend what is wrong. Mends nothing."""
    return doctoring.doctor(call.workspace)
