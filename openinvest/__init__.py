"""A personal portfolio tracker that keeps money in plain text.

The names here are the everyday Python API. Each loads on first use, so importing is free.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from openinvest.calc.ledger.replay import replay_ledger
    from openinvest.model.activity import Action, Activity
    from openinvest.model.errors import InvestError
    from openinvest.model.options import WriteOptions
    from openinvest.services.books.manager import PortfolioManager
    from openinvest.services.books.receipt import Receipt
    from openinvest.services.books.workspace import Workspace
    from openinvest.services.recording.cash import deposit, withdraw
    from openinvest.services.recording.trading import BuyRequest, SellRequest, buy, sell
    from openinvest.services.upkeep.setup import init
    from openinvest.services.valuation.gains import gains
    from openinvest.services.valuation.history import history
    from openinvest.services.valuation.performance import performance
    from openinvest.services.valuation.status import status

__all__ = [
    "Action", "Activity", "BuyRequest", "InvestError", "PortfolioManager", "Receipt",
    "SellRequest", "Workspace", "WriteOptions", "buy", "deposit", "gains", "history", "init",
    "performance", "replay_ledger", "sell", "status", "withdraw",
]  # fmt: skip

_MODULES = {
    "calc.ledger.replay": ("replay_ledger",),
    "model.activity": ("Action", "Activity"),
    "model.errors": ("InvestError",),
    "model.options": ("WriteOptions",),
    "services.recording.cash": ("deposit", "withdraw"),
    "services.valuation.performance": ("performance",),
    "services.books.manager": ("PortfolioManager",),
    "services.books.receipt": ("Receipt",),
    "services.valuation.gains": ("gains",),
    "services.valuation.history": ("history",),
    "services.upkeep.setup": ("init",),
    "services.valuation.status": ("status",),
    "services.recording.trading": ("BuyRequest", "SellRequest", "buy", "sell"),
    "services.books.workspace": ("Workspace",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class _OldPaths:
    """Finds a module of an earlier release, once the ordinary finders have not."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("openinvest."):
            return None
        from openinvest.moved import spec_for

        return spec_for(name)


sys.meta_path.append(_OldPaths())
