"""aliases.yaml: the symbol that each ISIN, CUSIP or broker's ticker stands for."""

from collections.abc import Mapping
from pathlib import Path

from openinvest.memory.documents.document import Document
from openinvest.memory.storage.files import locked
from openinvest.memory.storage.home import Home
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.symbols import parse_symbol

_HEADING = b"# What brokers' files call a security, and its symbol here. Read by `import`.\n"


def aliases_path(home: Home) -> Path:
    """Give the path of aliases.yaml."""
    return home.memory / "aliases.yaml"


def load_aliases(home: Home) -> dict[str, str]:
    """Read the symbols by upper-case id. There are none until the first is saved."""
    document = _load(aliases_path(home))
    aliases = {}
    for name, symbol in document.data.items():
        if not isinstance(symbol, str):
            symbol = ""
        try:
            aliases[name.strip().upper()] = parse_symbol(symbol)
        except InvestError as error:
            raise document.error(
                [name], Message("{name}: {reason}", name=name, reason=error.message), error.hint
            ) from None
    return aliases


def save_aliases(home: Home, aliases: Mapping[str, str]) -> None:
    """Add or change aliases, keeping the file's comments and its other lines."""
    path = aliases_path(home)
    with locked(path):
        document = _load(path)
        spelt = {name.strip().upper(): name for name in document.data}
        for name, symbol in aliases.items():
            document.set([spelt.get(name, name)], symbol)
        document.save()


def _load(path: Path) -> Document:
    if path.exists():
        return Document.load(path)
    return Document(path, _HEADING)
