"""The text that a new home starts with."""

from openinvest.memory.books.ledger_file import digest
from openinvest.memory.books.portfolio_body import rewritten_body
from openinvest.model.snapshot import Snapshot

USER_BODY = """
# About me

The settings are above; `openinvest config` lists them all. Anything you write here is yours, and
is what an agent reads first about your goals and circumstances.
"""

STRATEGY_BODY = """
# Strategy

Say here, in your own words, what this money is for and how you mean to invest it.
"""

INDEX = """# Memory

- [user.md](user.md): who this is for, and the settings
- [strategy.md](strategy.md): target allocations and tracked assets
- [portfolio.md](portfolio.md): what is held now; edit it by hand if you like
- [portfolio_history.jsonl](portfolio_history.jsonl): what happened; only ever appended to
- [rules.yaml](rules.yaml): the limits that every buy is checked against
"""


def empty_portfolio() -> bytes:
    """Give the portfolio.md of a home that holds nothing."""
    head = f"---\nschema_version: 2\nledger_seq: 0\nledger_hash: {digest([])}\n"
    body = rewritten_body("", Snapshot(), "\n")
    return f"{head}cash: {{}}\nholdings: []\n---\n{body}".encode()
