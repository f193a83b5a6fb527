import json
from datetime import date, timedelta

import pytest

from openinvest.services.books.workspace import Workspace


class Desk:
    """A home with a clock to set and judgments to make. It starts on Monday 6 January 2025."""

    def __init__(self, cli, monkeypatch):
        self.cli, self._monkeypatch = cli, monkeypatch
        self.journal = cli.memory / "judgments.jsonl"
        self.at("2025-01-06")

    @property
    def workspace(self):
        return Workspace(self.cli.home)

    def at(self, day, time="22:00"):
        self._monkeypatch.setenv("INVEST_NOW", f"{day}T{time}+00:00")

    def prices(self, steps, symbol="ACME", until="2025-03-31", currency="USD"):
        """A close on each weekday: that of the latest step, which may be (close, adjusted)."""
        day, closes, close = date.fromisoformat(min(steps)), {}, None
        while str(day) <= until:
            close = steps.get(str(day), close)
            if day.weekday() < 5:
                closes[day] = (*close, 10**9) if isinstance(close, tuple) else close
            day += timedelta(1)
        self.cli.prices(symbol, closes, currency)

    def propose(self, *rules, code=0, **given):
        flags = {"symbol": "ACME", "rating": "buy", "conviction": "high", "horizon": "2025-02-28"}
        flags |= {"thesis": "It grows", "invalidation": "It shrinks"} | given
        words = [f"--{name}={value}" for name, value in flags.items()]
        return self.cli("judgment propose", *words, *(f"--rule={r}" for r in rules), code=code)

    def make(self, *rules, **given):
        return self.cli("judgment confirm", self.propose(*rules, **given)["judgment_id"])[
            "judgment_id"
        ]

    def review(self, day):
        """The one open judgment, reviewed on that day."""
        self.at(day)
        (found,) = self.cli("judgment review")["judgments"]
        return found

    def rows(self):
        return [json.loads(line) for line in self.journal.read_text("utf-8").splitlines()]


@pytest.fixture
def desk(cli, monkeypatch):
    return Desk(cli, monkeypatch)


@pytest.fixture
def flat(desk):
    """ACME closes at 100 from December to March."""
    desk.prices({"2024-12-02": 100})
    return desk
