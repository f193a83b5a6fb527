"""Short ways to make and read a price store."""

import sqlite3
from contextlib import closing
from datetime import date

from openinvest.services.books.prices import open_market
from openinvest.services.books.workspace import Workspace


def market():
    return open_market(Workspace())


def closes(symbol, column="close_raw"):
    series = market().series(symbol)
    days = (str(date.fromordinal(day)) for day in series.days)
    return dict(zip(days, getattr(series, column).tolist(), strict=True))


def codes(problems):
    return [each["code"] if isinstance(each, dict) else each.code for each in problems]


def old_store(rows, columns="symbol TEXT, date TEXT, close REAL, source TEXT"):
    """A WAL store as openinvest 0.67 leaves it. Returns its path."""
    path = Workspace().home.price_store
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute(f"CREATE TABLE daily_prices ({columns}, PRIMARY KEY (symbol, date))")
        db.executemany(f"INSERT INTO daily_prices VALUES ({','.join('?' * len(rows[0]))})", rows)
    return path


def sql(statement, *values):
    """Run one statement as another program would."""
    with closing(sqlite3.connect(Workspace().home.price_store)) as db, db:
        return db.execute(statement, values).fetchall()


def import_text(cli, text, flags="", code=0):
    path = cli.home.parent / "file.csv"
    path.write_bytes(text.encode())
    return cli(f"prices import {flags}", path, code=code)
