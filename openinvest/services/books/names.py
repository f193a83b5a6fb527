"""The name by which a holding is shown."""

from openinvest.memory.preferences.strategy_file import Strategy, load_strategy
from openinvest.model.errors import FileError, Problem
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace


def holding_name(portfolio: Portfolio, strategy: Strategy, symbol: str) -> str | None:
    """Name a symbol as strategy.md does, else as portfolio.md does, else as the price store does.

    strategy.md leads because only the user writes a name there. An import or a fund order may
    have written the one in portfolio.md.
    """
    for asset in strategy.target_assets:
        if asset.symbol == symbol and asset.display_name:
            return asset.display_name
    holding = portfolio.books.snapshot.holding(symbol)
    if holding and holding.display_name:
        return holding.display_name
    info = portfolio.market.info(symbol)
    if info and info.name:
        return info.name
    return None


def strategy_or_empty(workspace: Workspace) -> tuple[Strategy, list[Problem]]:
    """Read strategy.md for a result that can do without it: a broken one is only a problem."""
    try:
        return load_strategy(workspace.home.strategy), []
    except FileError as error:
        problem = Problem("bad_strategy", error.message, error.hint, error.file, error.line)
        return Strategy(), [problem]
