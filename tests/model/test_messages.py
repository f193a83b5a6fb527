"""Messages are English strings that a door can still word its own way."""

import copy
import pickle
from decimal import Decimal

from openinvest.model.errors import FileError
from openinvest.model.jsontext import dumps
from openinvest.model.messages import (
    Command,
    Counted,
    Flag,
    Message,
    Wording,
    listed,
    sentences,
    worded,
)


class Pirate(Wording):
    def gettext(self, template):
        return {"Run {command}.": "{command}, arr!", "{file}, line {line}": "{file}@{line}"}.get(
            template, template
        )

    def ngettext(self, one, many, count):
        return "{count} o' them"

    def command(self, command):
        return f"<{command.name}>"


def test_a_message_is_its_english():
    message = Message("{symbol} fell {fall:.1%}", symbol="{ACME}", fall=0.25)
    assert message == "{ACME} fell 25.0%"
    assert (message.template, message.arguments["fall"]) == ("{symbol} fell {fall:.1%}", 0.25)


def test_a_command_is_a_line_that_a_shell_reads_back():
    command = Command(
        "prices set", "A B", Decimal("1E+2"), from_="x;y", tag=["a", "b"], full=True, fee=None
    )
    assert command == "openinvest prices set 'A B' 100 --from 'x;y' --tag a --tag b --full"
    assert Message("Add {flag}.", flag=Flag("trade_date")) == "Add --trade-date."


def test_a_door_words_every_part_of_a_sentence():
    hint = sentences(Message("Run {command}.", command=Command("sync")), "", Counted("a", "b", 2))
    assert hint == "Run `openinvest sync`. b"
    assert worded(hint, Pirate()) == "<sync>, arr! 2 o' them"
    assert worded(FileError("a.csv", 3, "typed text").message, Pirate()) == "a.csv@3: typed text"
    assert dumps({"hint": hint}, wording=Pirate()) == '{"hint": "<sync>, arr! 2 o\' them"}'


def test_a_long_list_counts_the_rest():
    assert listed("ABC", most=3) == "A, B, C"
    assert listed("ABCDE", most=2) == "A, B and 3 more"


def test_a_copy_can_still_be_worded():
    message = Message("Run {command}.", command=Command("sync", from_="ledger"))
    for twin in (copy.deepcopy(message), pickle.loads(pickle.dumps(message))):
        assert twin == message
        assert worded(twin, Pirate()) == "<sync>, arr!"
