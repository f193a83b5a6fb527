"""XML read safely, and the named fields of one of its elements or of a row."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

from lxml import etree

from openinvest.formats.parsing.spelling import Spelling
from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.model.errors import FileError, InvestError
from openinvest.model.money import ZERO, parse_currency
from openinvest.model.tables.words import is_blank

Element = etree._Element


@dataclass(slots=True)
class Item:
    """`kind` is the element's tag or the row's section."""

    line: int
    kind: str
    fields: Mapping[str, str]
    spelling: Spelling

    def text(self, *names: str) -> str:
        """The first of these fields that is filled in."""
        return next((t for name in names if not is_blank(t := self.fields.get(name, ""))), "")

    def number(self, *names: str) -> Decimal | None:
        return self.spelling.money(self.text(*names), names[0])[0]

    def size(self, *names: str) -> Decimal:
        return self.number(*names) or ZERO

    def needed(self, *names: str) -> Decimal:
        number = self.number(*names)
        if number is None:
            raise InvestError(f"the row has no {names[0]}")
        return number

    def currency(self, *names: str) -> str:
        if not self.text(*names):
            raise InvestError("the row has no currency")
        return parse_currency(self.text(*names))

    def date_entry(self, entry: Entry, *names: str) -> None:
        if not self.text(*names):
            raise InvestError("the row has no date")
        entry.day, entry.time, entry.written = self.spelling.moment(self.text(*names))


def parse_xml(text: str, file: str) -> Element:
    """Entities are not expanded and nothing is fetched."""
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    if "<!ENTITY" in text:
        raise FileError(file, None, "declares XML entities", "No broker's export does.")
    try:
        return etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        hint = "Download it again: it may have been cut off or edited."
        raise FileError(file, error.lineno, f"is not well formed: {error.msg}", hint) from None


def read_items(items: Iterable[Item], read: Callable[[Item, Entry], None]) -> Iterator[Entry]:
    """An entry for each item. One that cannot be read is unsupported, with the reason."""
    for item in items:
        entry = Entry(item.line, Kind.UNSUPPORTED)
        try:
            read(item, entry)
        except InvestError as error:
            entry = Entry(item.line, Kind.UNSUPPORTED, entry.day, reason=error.message)
        stated = entry.cash or entry.units or entry.ratio or entry.parts or entry.reason
        if not stated and entry.kind is not Kind.POSITION:
            entry.leave_out(Kind.IGNORED, "it moves no cash and no units")
        yield entry
