"""Every symbol and name by which a home's securities may be asked for, or written of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from openinvest.calc.text.company_names import COMMON_NAMES
from openinvest.calc.text.mentions import Names, Security, read_query
from openinvest.memory.storage.home import Home
from openinvest.memory.storage.stamps import LastRead
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.listings import may_be_a_name, may_mean, standard_key
from openinvest.model.messages import Message, listed
from openinvest.model.money import half_width
from openinvest.model.snapshot import Holding
from openinvest.model.symbols import is_symbol
from openinvest.services.books import reading
from openinvest.services.books.names import names_of, strategy_or_empty
from openinvest.services.books.prices import open_market
from openinvest.services.books.symbols import AmbiguousSymbol, Symbols, symbols_in
from openinvest.services.books.workspace import Workspace
from openinvest.services.notebook.holding_trail import Trail, trails_of, with_names


@dataclass(frozen=True, slots=True)
class _Booked:
    """What a search needs of the books. Each symbol has its trail, by standard key."""

    rows: Sequence[Activity]
    holdings: Sequence[Holding]
    trails: dict[str, Trail]
    problems: list[Problem]


_BOOKED = LastRead[_Booked]()


def read_rows(workspace: Workspace) -> tuple[Sequence[Activity], list[Problem]]:
    """Read the ledger's rows that stand, in order. Books that cannot be read are only a problem."""
    booked = _booked(workspace)
    return booked.rows, booked.problems


def books_files(home: Home) -> list[Path]:
    """List the files that the rows come from."""
    return [home.ledger, home.portfolio, home.accounts]


def securities_of(workspace: Workspace, also: Iterable[str]) -> list[Security]:
    """Describe the securities in the books, in the strategy and in `also`, and the widely held.

    One that was renamed has its earlier symbols and their names too.
    """
    booked = _booked(workspace)
    strategy, _ = strategy_or_empty(workspace)
    holdings = [holding.symbol for holding in booked.holdings]
    tracked = [asset.symbol for asset in strategy.target_assets]
    trails = {trail.names: trail for trail in booked.trails.values()}
    for symbol in sorted({*holdings, *tracked, *also}):
        if standard_key(symbol) not in booked.trails:
            trails[symbol,] = Trail((symbol,), ())
    securities = [
        Security(tuple(sorted(trail.spellings)), trail.called)
        for trail in with_names(workspace, trails.values(), booked.holdings)
    ]
    known = {symbol for each in securities for symbol in each.symbols}
    for symbol, common in COMMON_NAMES.items():
        if symbol not in known:
            securities.append(Security((symbol,), common, by_part=False))
    return securities


def symbol_meant(workspace: Workspace, symbols: Symbols, typed: str) -> str:
    """Give the symbol that a text spells, or else names. In capitals it is only a symbol."""
    if may_be_a_name(typed) and (fitting := _fitting(workspace, symbols, typed)):
        return _only_one(typed, fitting)
    return symbols.resolve(typed)


def symbol_named(workspace: Workspace, typed: str, *, writing: bool) -> str | None:
    """Give the symbol of the security that a text names, if it names one.

    A word that could be a ticker names only one of the home's own securities. For `writing`,
    any name must be the whole name of one of those.
    """
    symbols = symbols_in(workspace)
    could_be_ticker = is_symbol(half_width(typed).strip())
    if could_be_ticker and symbols.knows(typed):
        return None
    fitting = _fitting(workspace, symbols, typed)
    if could_be_ticker or writing:
        surely = _called(workspace, symbols, fitting, typed)
        if not surely and fitting and not could_be_ticker:
            raise _unsure(typed, fitting)
        fitting = surely
    if not fitting:
        return None
    return _only_one(typed, fitting)


def _fitting(workspace: Workspace, symbols: Symbols, typed: str) -> set[str]:
    """Find the present symbols of what a name may mean. The home's own hide the others."""
    securities = securities_of(workspace, ())
    named = read_query(typed, securities)
    is_a_symbol = any(may_mean(typed, each) for one in securities for each in one.symbols)
    if is_a_symbol or len(named.things) != 1 or named.words.strip():
        return set()
    fitting = named.things[0].symbols & _own(workspace, symbols) or named.things[0].symbols
    trails = _booked(workspace).trails
    return {trails.get(standard_key(each), Trail((each,), ())).symbol for each in fitting}


def _own(workspace: Workspace, symbols: Symbols) -> set[str]:
    strategy, _ = strategy_or_empty(workspace)
    return {*symbols.booked, *(asset.symbol for asset in strategy.target_assets)}


def _called(workspace: Workspace, symbols: Symbols, among: set[str], typed: str) -> set[str]:
    """Pick the home's own securities whose whole name a text is. An index is no fund's name."""
    strategy, _ = strategy_or_empty(workspace)
    market = open_market(workspace)
    held = {holding.symbol: holding for holding in symbols.holdings}
    called = set()
    for symbol in among & _own(workspace, symbols):
        names = list(names_of(symbol, strategy, held.get(symbol), market))
        names += COMMON_NAMES.get(standard_key(symbol), ())
        if Names(names).has(typed):
            called.add(symbol)
    return called


def _only_one(typed: str, fitting: set[str]) -> str:
    if len(fitting) > 1:
        raise AmbiguousSymbol(typed, fitting)
    return min(fitting)


def _unsure(typed: str, fitting: set[str]) -> InvestError:
    message = Message("{typed} is not the whole name of anything held or tracked", typed=typed)
    hint = Message("Type the symbol. It may be {candidates}.", candidates=listed(sorted(fitting)))
    return InvestError(message, hint)


def _booked(workspace: Workspace) -> _Booked:
    home = workspace.home

    def read() -> _Booked:
        try:
            portfolio = reading.look(workspace, workspace.today())
        except InvestError as error:
            return _Booked((), (), {}, [Problem("unreadable_books", error.message, error.hint)])
        rows = [entry.activity for entry in portfolio.history.entries]
        return _Booked(rows, portfolio.books.snapshot.holdings, _trails(rows), [])

    return _BOOKED.get(books_files(home), read, read_earlier=bool(workspace.loaded))


def _trails(rows: Sequence[Activity]) -> dict[str, Trail]:
    renames = [row for row in rows if row.action is Action.RENAME]
    renamed = {row.symbol for row in renames} | {row.to_symbol for row in renames}
    telling = [row for row in rows if row.symbol in renamed]
    symbols = sorted({row.symbol for row in rows if row.symbol} | renamed)
    return dict(zip(map(standard_key, symbols), trails_of(symbols, telling), strict=True))
