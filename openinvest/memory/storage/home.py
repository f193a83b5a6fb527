"""Where each file of a home lives."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Home:
    """One person's folder. `memory/` is worth backing up; `db/` can be made again."""

    root: Path

    @property
    def memory(self) -> Path:
        return self.root / "memory"

    @property
    def db(self) -> Path:
        return self.root / "db"

    @property
    def portfolio(self) -> Path:
        return self.memory / "portfolio.md"

    @property
    def ledger(self) -> Path:
        return self.memory / "portfolio_history.jsonl"

    @property
    def user(self) -> Path:
        return self.memory / "user.md"

    @property
    def strategy(self) -> Path:
        return self.memory / "strategy.md"

    @property
    def accounts(self) -> Path:
        return self.memory / "accounts.md"

    @property
    def rules(self) -> Path:
        return self.memory / "rules.yaml"

    @property
    def judgments(self) -> Path:
        return self.memory / "judgments.jsonl"

    @property
    def index(self) -> Path:
        return self.memory / "MEMORY.md"

    @property
    def manual_prices(self) -> Path:
        return self.memory / "manual_prices.csv"

    @property
    def heartbeat_state(self) -> Path:
        return self.memory / ".state" / "heartbeat.json"

    @property
    def price_store(self) -> Path:
        return self.db / "market_data.db"

    @property
    def seen_edits(self) -> Path:
        return self.db / "seen_edits.json"

    @property
    def kept_answers(self) -> Path:
        return self.db / "kept_answers"
