"""Editing YAML in place."""

from decimal import Decimal
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from openinvest.memory.documents.document import Document
from openinvest.memory.documents.yaml_emit import inline
from openinvest.model.errors import FileError

AWKWARD = [
    "0700",
    "ON",
    "no",
    "1e3",
    "15:00",
    "2026-10-19",
    "a: b",
    "#x",
    " x",
    "null",
    "",
    "a\n---\nb",
]
TEXT = st.sampled_from(AWKWARD) | st.text(max_size=8)
VALUES = st.recursive(
    TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3)
    ),
    max_leaves=6,
)
LAYOUTS = [
    "a: 1 # keep\nb:\n- x\n- c: 2\n  a: |\n    text\nc:\n",
    "# keep\na: {b: [1, 2], c: {}}\nb: []\n",
    "a:\r\n    b:\r\n        -   c: 1   # keep\r\n\r\n        -   c: '股'\r\n",
]


def places(value, above=()):
    steps = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [found for s in steps for found in [(*above, s), *places(value[s], (*above, s))]]


@given(st.sampled_from(LAYOUTS), st.data())
def test_any_edits_read_back_the_same_in_another_parser(layout, data):
    document = Document(Path("x.yaml"), layout.encode())
    model = document.data
    for _ in range(3):
        place = data.draw(st.sampled_from([*places(model), ("new",)]))
        parent = model
        for step in place[:-1]:
            parent = parent[step]
        if place in places(model) and data.draw(st.booleans()):
            document.remove(place)
            del parent[place[-1]]
        else:
            parent[place[-1]] = data.draw(VALUES)
            document.set(place, parent[place[-1]])
        assert document.data == model
    untyped = yaml.load(document.content, yaml.BaseLoader) or {}
    assert set(untyped) == set(model)


@given(TEXT)
def test_text_stays_text_for_a_yaml_1_1_reader(text):
    document = Document(Path("x.yaml"), b"a: 1\n")
    document.update([(["a"], text), (["b"], [{"c": text}])])
    assert yaml.safe_load(document.content) == {"a": text, "b": [{"c": text}]}


def test_numbers_keep_their_digits_and_removing_keeps_comments():
    document = Document(Path("x.yaml"), b"l:\n  - a: 1  # why\n    b: '#no'\n  - a: 2\n")
    document.set(["l", 1, "a"], Decimal("1E-8"))
    document.remove(["l", 0])
    assert document.content == b"l:\n  # why\n  - a: 0.00000001\n"


def test_an_alias_bomb_is_refused():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else 'x'] * 9)}]" for n in range(12)]
    with pytest.raises(FileError, match="counting aliases"):
        Document(Path("x.yaml"), "\n".join(levels).encode())


@pytest.mark.parametrize("text", ["0700.HK", "^GSPC", "ON", "1e3", "15:00", "-", "", "+1", "GC=F"])
def test_a_code_is_written_inline_as_the_yaml_library_writes_it(text):
    assert f"[{inline(text)}]" == inline([text])
