"""Importing text as a file, and reading the books afterwards."""

import pytest

from openinvest.services.books.manager import PortfolioManager


@pytest.fixture
def bring(cli, tmp_path):
    """`bring(text, flags)` commits the text as a file, or previews it with `commit=False`."""

    def run(content, flags="", *, commit=True, code=0):
        path = tmp_path / "statement.csv"
        path.write_bytes(content.lstrip("\n").encode() if isinstance(content, str) else content)
        return cli(f"import {flags} {'--commit' * commit}", path, code=code)

    return run


class Books:
    def __init__(self, home):
        self.home = home

    @property
    def state(self):
        return PortfolioManager(self.home).read().state

    @property
    def cash(self):
        return {code: float(size) for code, size in self.state.cash.items() if size}

    @property
    def units(self):
        return {s: float(p.units) for s, p in self.state.positions.items() if p.units}

    @property
    def realised(self):
        moves = (m for e in PortfolioManager(self.home).read().entries for m in e.moves)
        return float(sum(m.proceeds - m.cost for m in moves if m.proceeds is not None))

    def cost(self, symbol):
        return float(self.state.positions[symbol].cost)


@pytest.fixture
def books(cli):
    return Books(cli.home)
