"""The lines of portfolio.md that divide its totals among accounts, and what they reflect."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from openinvest.calc.ledger.division import Division, Part, Subject
from openinvest.memory.books.portfolio_edit import padded
from openinvest.memory.books.portfolio_file import DECLARED, PARTS, PortfolioFile
from openinvest.memory.documents.document import Document, Place
from openinvest.memory.documents.yaml_emit import OneLine
from openinvest.model.accounts import UNDECLARED, Account, Accounts, label_key
from openinvest.model.errors import InvestError
from openinvest.model.fields import Amount, Size
from openinvest.model.messages import Message
from openinvest.model.snapshot import StoredCurrency

CASH_PARTS = "cash_accounts"
FOREIGN_ROWS = "foreign_rows"
NO_ACCOUNT = "(no account)"


class _Held(BaseModel):
    model_config = ConfigDict(extra="forbid")

    units: Amount
    avg_cost: Size | None = None


class _Holding(BaseModel):
    accounts: dict[str, _Held] = {}


class _Cash(BaseModel):
    cash_accounts: dict[StoredCurrency, dict[str, Amount]] = {}


class _Declared(BaseModel):
    name: str
    was: tuple[str, ...] = ()
    unlabelled: bool = False
    pool: str = ""
    method: str = ""


class _Record(BaseModel):
    declared_accounts: tuple[_Declared, ...] = ()
    foreign_rows: int = Field(default=0, ge=0)


def recorded_accounts(file: PortfolioFile) -> Accounts:
    """Give the declarations that the file's figures reflect."""
    record = file.document.validate(_Record)
    return Accounts(Account(**dict(each)) for each in record.declared_accounts)


def recorded_foreign_rows(file: PortfolioFile) -> int:
    """Count the rows of other programs that the parts reflect."""
    return file.document.validate(_Record).foreign_rows


def record_of(accounts: Accounts) -> list[OneLine]:
    """Spell as much of the declarations as decides whose cash, units and cost are whose."""
    fields = ({key: getattr(each, key) for key in _Declared.model_fields} for each in accounts)
    return [OneLine({key: value for key, value in each.items() if value}) for each in fields]


def write_record(file: PortfolioFile, accounts: Accounts, foreign_rows: int) -> None:
    """Note what the figures reflect. With no accounts, there is nothing to note."""
    document = file.document
    if not accounts:
        document.remove([DECLARED])
    elif record_of(recorded_accounts(file)) != record_of(accounts):
        document.set([DECLARED], record_of(accounts))
    if not (accounts and foreign_rows):
        document.remove([FOREIGN_ROWS])
    elif recorded_foreign_rows(file) != foreign_rows:
        document.set([FOREIGN_ROWS], foreign_rows)


def typed_division(file: PortfolioFile) -> Division:
    """Read the parts, under the accounts' names as they are typed."""
    document = file.document
    division: Division = {}
    for currency, parts in document.validate(_Cash).cash_accounts.items():
        division[Subject(currency=currency)] = {key: Part(size) for key, size in parts.items()}
    for index, holding in enumerate(file.snapshot.holdings):
        held = document.validate(_Holding, ["holdings", index]).accounts
        parts_held = {key: Part(each.units, each.avg_cost) for key, each in held.items()}
        division[Subject(symbol=holding.symbol)] = parts_held
    return division


def read_division(file: PortfolioFile, *declarations: Accounts) -> Division:
    """Read the parts, under the names that the first of the declarations to know each gives it."""
    _require_currencies_once(file.document)
    division: Division = {}
    for subject, typed in typed_division(file).items():
        parts = division.setdefault(subject, {})
        for key, part in typed.items():
            try:
                name = _account_of(key, declarations)
            except InvestError as error:
                raise error_at(file, subject, key, error.message, error.hint) from None
            if name in parts:
                reason = Message("{key} is listed twice", key=key)
                raise error_at(file, subject, key, reason, Message("Keep one of the two."))
            parts[name] = part
    watched = (each.symbol for each in file.snapshot.holdings if each.is_tracking_only)
    return division | {Subject(symbol=symbol): {} for symbol in watched}


def write_division(file: PortfolioFile, division: Division) -> None:
    """Show these parts and no others, touching only the lines that differ."""
    document = file.document
    typed = typed_division(file)
    cash = [subject for subject in division if not subject.symbol]
    figures: list[tuple[Place, object]] = []
    whole: list[tuple[Place, object]] = []
    for subject in dict.fromkeys([*cash, *typed]):
        place = _place(file, subject)
        shown = typed.get(subject, {})
        wanted = {name or NO_ACCOUNT: part for name, part in division.get(subject, {}).items()}
        spelled = {key: _spelled(subject, part) for key, part in wanted.items()}
        if not wanted:
            document.remove(place)
        elif shown.keys() == wanted.keys():
            for key, part in wanted.items():
                figures += _changed_figures([*place, key], subject, shown[key], part)
        elif subject.symbol and not (shown and document.has_comments(place)):
            whole.append((place, spelled))
        else:
            changed = [key for key in wanted if wanted[key] != shown.get(key)]
            document.update([([*place, key], spelled[key]) for key in changed])
            for key in shown.keys() - wanted.keys():
                document.remove([*place, key])
    document.update(figures)
    document.update_apart(whole)
    if not document.get([CASH_PARTS]):
        document.remove([CASH_PARTS])


def write_totals(file: PortfolioFile, totals: Mapping[Subject, Part]) -> None:
    """Show these totals, for cash and for the holdings that are listed."""
    changes: list[tuple[Place, object]] = []
    for subject, total in totals.items():
        shown = subject.total(file.snapshot)
        index = file.index(subject.symbol)
        if not subject.symbol:
            place: Place = ["cash", file.cash_key(subject.currency)]
            changes += _changed_figures(place, subject, shown, total)
        elif index is not None and total.size > 0:
            changes += _changed_figures(["holdings", index], subject, shown, total)
        elif index is not None and shown.size:
            changes.append((["holdings", index, "units"], 0))
    if changes:
        file.document.update(changes)
        file.reread()


def drop_unreadable(file: PortfolioFile) -> None:
    """Take out the parts, and the record, that are not in a shape that can be read."""
    document = file.document
    sections: list[tuple[type[BaseModel], Place, list[str]]] = [
        (_Record, [], [DECLARED, FOREIGN_ROWS]),
        (_Cash, [], [CASH_PARTS]),
    ]
    sections += [(_Holding, ["holdings", i], [PARTS]) for i in range(len(file.snapshot.holdings))]
    for model, place, keys in sections:
        try:
            document.validate(model, place)
        except InvestError:
            for key in keys:
                document.remove([*place, key])


def error_at(
    file: PortfolioFile, subject: Subject, key: str | None, reason: str, hint: str
) -> InvestError:
    """Make the error for a part, or with no `key` for the total, at its line in the saved file."""
    saved = file.as_saved()
    if key is None:
        return saved.document.error(total_place(saved, subject), reason, hint)
    return saved.document.error([*_place(saved, subject), key], reason, hint)


def total_place(file: PortfolioFile, subject: Subject) -> Place:
    """Find where a total is, or would be."""
    if not subject.symbol:
        return ["cash", file.cash_key(subject.currency)]
    index = file.index(subject.symbol)
    if index is None:
        return ["holdings"]
    return ["holdings", index, "units"]


def part_line(file: PortfolioFile, subject: Subject, key: str) -> int:
    """Find the line of a part, by its account's name as it is typed."""
    return file.document.line([*_place(file, subject), key])


def _account_of(key: str, declarations: tuple[Accounts, ...]) -> str:
    for accounts in declarations:
        if key.strip() and (account := accounts.find(key)):
            return account.name
    if label_key(key) == NO_ACCOUNT:
        return UNDECLARED
    return declarations[-1].named(key).name


def _require_currencies_once(document: Document) -> None:
    seen = set()
    for key in document.get([CASH_PARTS]) or ():
        if str(key).strip().upper() in seen:
            reason = Message("{key} is listed twice", key=key)
            raise document.error([CASH_PARTS, key], reason, Message("Keep one of the two."))
        seen.add(str(key).strip().upper())


def _place(file: PortfolioFile, subject: Subject) -> Place:
    """Find where a total's parts are, or would be."""
    if not subject.symbol:
        typed = file.document.get([CASH_PARTS]) or {}
        keys = (key for key in typed if key.strip().upper() == subject.currency)
        return [CASH_PARTS, next(keys, subject.currency)]
    index = file.index(subject.symbol)
    if index is None:
        return ["holdings", PARTS]
    return ["holdings", index, PARTS]


def _spelled(subject: Subject, part: Part) -> Decimal | OneLine:
    if not subject.symbol:
        return padded(part.size, subject.currency)
    if part.avg_cost is None:
        return OneLine(units=part.size)
    return OneLine(units=part.size, avg_cost=part.avg_cost)


def _changed_figures(
    place: Place, subject: Subject, shown: Part, wanted: Part
) -> list[tuple[Place, Any]]:
    if shown == wanted:
        return []
    if not subject.symbol:
        return [(place, _spelled(subject, wanted))]
    pairs = zip(("units", "avg_cost"), shown, wanted, strict=True)
    return [([*place, key], new) for key, old, new in pairs if old != new]
