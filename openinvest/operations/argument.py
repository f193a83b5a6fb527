"""An operation's argument: what it takes, how each door spells it, and where its value goes."""

from collections.abc import Mapping
from enum import Enum, auto

from msgspec import Struct

from openinvest.model.messages import Flag, Message, listed, sentences


class Door(Enum):
    """A way in."""

    CLI = auto()
    MCP = auto()
    API = auto()


class Kind(Enum):
    """What an argument takes. Each door has its own way to type one."""

    TEXT = auto()
    WORDS = auto()
    """Text that a shell may hand over in several words."""
    SYMBOL = auto()
    DATE = auto()
    CURRENCY = auto()
    NUMBER = auto()
    """Stays text until its service reads it exactly."""
    COUNT = auto()
    FRACTION = auto()
    SWITCH = auto()
    SETTING = auto()
    """A key and its value."""
    TARGETS = auto()
    """A share for each symbol, or none to clear it."""
    CLASS_TARGETS = auto()
    """A share for each class, or none to clear it."""
    WEIGHTS = auto()
    """A weight for each symbol, left for the risk gate to read and fault."""
    ALIASES = auto()
    """A symbol for each of a broker's ids."""
    ALERTS = auto()
    """For each symbol, a line for each alert rule."""
    RULES = auto()
    """A judgment's rules, each in words or as fields."""


class Place(Enum):
    """Where an argument stands on a command line."""

    FLAG = auto()
    POSITION = auto()
    EITHER = auto()


class Means(Struct, frozen=True):
    """The value that a switch gives its service's parameter: `--all` means `units=None`."""

    value: object


class Argument(Struct, frozen=True):
    """One argument of an operation.

    Attributes:
        name: Its name as a tool's argument. Its flag and its query parameter follow from it.
        help: What it is, for people and for agents.
        choices: The words that it may be. The service checks them; the doors list them.
        least: The smallest count that it takes.
        many: It takes a list. With `commas`, one item may hold several.
        flags: Its flags, where they are not just `--name`.
        query: Its names in a URL, where they are not just `name`.
        to: The service's parameter, where that is not `name`. `alerts.price_above` is one key
            of the parameter `alerts`.
        passed: False for one that the door itself reads, or that is accepted and ignored.
        agent_default: Its default for an agent, where that differs.
        obvious: Its name says it all, so a tool's listing spends no words on it.
        left_out: Why a door that offers the operation does not offer this argument.
    """

    name: str
    kind: Kind
    help: str
    required: bool = False
    default: object = None
    choices: tuple[str, ...] = ()
    least: int | None = None
    many: bool = False
    commas: bool = False
    place: Place = Place.FLAG
    flags: tuple[str, ...] = ()
    metavar: str = ""
    hidden: bool = False
    query: tuple[str, ...] = ()
    to: str = ""
    means: Means | None = None
    passed: bool = True
    agent_default: object = None
    obvious: bool = False
    left_out: Mapping[Door, str] = {}

    @property
    def spellings(self) -> tuple[str, ...]:
        """List its flags."""
        return self.flags or ("--" + self.name.replace("_", "-"),)

    @property
    def flag(self) -> Flag:
        """Name it in a sentence."""
        long_flags = [each for each in self.spellings if each.startswith("--")]
        return Flag(long_flags[0].removeprefix("--"))

    @property
    def described(self) -> str:
        """Give its help, with its choices if it has any."""
        if not self.choices:
            return self.help
        return sentences(self.help, Message("One of {choices}.", choices=listed(self.choices)))

    @property
    def target(self) -> str:
        """Name the service's parameter, or the key of one, that takes its value."""
        return self.to or self.name

    def default_at(self, door: Door) -> object:
        """Give its value when it is not given."""
        if door is Door.MCP and self.agent_default is not None:
            return self.agent_default
        if self.kind is Kind.SWITCH:
            return False
        return self.default
