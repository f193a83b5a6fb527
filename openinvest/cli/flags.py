"""The flags that every command takes, before its name or after."""

from openinvest.model.messages import Message
from openinvest.operations.argument import Argument, Kind
from openinvest.operations.declared.shared import HOME, OFFLINE

GLOBAL_FLAGS = (
    HOME,
    Argument("json", Kind.SWITCH, Message("Print JSON, as when piped.")),
    Argument("table", Kind.SWITCH, Message("Draw tables, as on a terminal.")),
    OFFLINE,
    Argument("debug", Kind.SWITCH, Message("Show logs and tracebacks.")),
)
VERSION = Argument("version", Kind.SWITCH, Message("Show the version."))
