"""Finding frontmatter, and reading it as people save it."""

from datetime import date
from pathlib import Path

import frontmatter
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openinvest.memory.documents.document import Document
from openinvest.memory.documents.fences import split_frontmatter
from openinvest.memory.documents.prose import read_prose
from openinvest.memory.preferences.policies import load_policies
from openinvest.memory.storage.files import read_text
from openinvest.memory.storage.home import Home
from openinvest.model.errors import FileError

FILE = Path("x.md")


@given(
    above=st.sampled_from(["", "\n", " \n\n", "  "]),
    fence=st.sampled_from(["---\n", "---  \n", "-----\n"]),
    header=st.sampled_from(["", "\n", "a: b\n", "\n# why\na: |\n  ---\n\n", "a: b --\n"]),
    body=st.text("-\n a:", max_size=12),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_it_is_cut_where_python_frontmatter_cuts_it(above, fence, header, body, newline):
    pieces = tuple(each.replace("\n", newline) for each in (above + fence, header, fence, body))
    text = "".join(pieces)
    assert split_frontmatter(FILE, text) == pieces
    assert frontmatter.loads(text).content == body.strip()


def test_a_write_changes_one_value_and_no_other_byte():
    saved = (
        "\ufeff\r\n--- \r\n# why\r\nmine: 0700\r\ncost: 1.10\r\nunits: 5\r\n---\r\n\r\n 股 \r\n\r\n"
    )
    document = Document(FILE, saved.encode())
    document.set(["units"], 6)
    assert document.content.decode() == saved.replace("units: 5", "units: 6")


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ("# Title\n---\na: b\n---\n", 1, "has no frontmatter"),
        ("\n\n---\na: b\n", 3, "never closes"),
        ("---\n- a\n---\n", 2, "not a set of keys"),
        ("---\na:\xa0b\nc: d\n---\n", 2, r"U\+00A0 \(no-break space\)"),
        ("---\na: b\nc:\u3000d\ne: f\n---\n", 3, "ideographic space"),
        ("---\na: b\nc：d\ne: f\n---\n", 3, "fullwidth colon"),
        ("---\na:\n\tb: c\n---\n", 3, "indented with a tab"),
        ("---\na: b\xa0c\nd: e: f\n---\n", 3, "not valid YAML"),
    ],
)
def test_a_fault_is_named_at_its_line(text, line, reason):
    with pytest.raises(FileError, match=reason) as raised:
        Document(FILE, text.encode())
    assert (raised.value.file, raised.value.line) == ("x.md", line)


def test_a_byte_that_is_not_utf8_is_found_after_a_bom(tmp_path):
    path = tmp_path / "x.md"
    path.write_bytes(b"\xef\xbb\xbf---\na\n\xe9\n")
    with pytest.raises(FileError, match="line 3: the file is not UTF-8"):
        read_text(path)


def test_a_file_that_the_disk_refuses_is_named(tmp_path):
    with pytest.raises(FileError, match="Is a directory") as raised:
        read_text(tmp_path)
    assert raised.value.file == str(tmp_path)
    assert "is a folder" in raised.value.hint


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_page_is_read_whatever_its_line_ends(tmp_path, newline):
    path = tmp_path / "x.md"
    path.write_text("---\ntitle: Plan\n---\n\nKeep it.\n", "utf-8-sig", newline=newline)
    page = read_prose(path)
    assert (page.fields, page.body, page.body_line) == ({"title": "Plan"}, "\nKeep it.\n", 4)


@pytest.mark.parametrize(
    ("text", "found", "codes"),
    [
        ("---\ndate: 2025-01-02\n---\n\nNo leverage.", [(5, "No leverage.")], []),
        ("---\ndate: 2030-01-02\n---\nNo leverage.", [], []),
        ("---\nRule one: no leverage\n---", [(1, "--- Rule one: no leverage ---")], []),
        ("---\nNo leverage.", [(1, "--- No leverage.")], []),
        ("---\ndate: [2030\n---\nNo leverage.", [], ["unreadable_policy"]),
    ],
)
def test_a_policy_tells_frontmatter_from_a_horizontal_rule(tmp_path, text, found, codes):
    folder = tmp_path / "memory" / "policies"
    folder.mkdir(parents=True)
    (folder / "mine.md").write_text(text)
    passages, problems = load_policies(Home(tmp_path), date(2025, 6, 30))
    assert [(each.line, each.text) for each in passages] == found
    assert [each.code for each in problems] == codes


def test_the_tables_show_money_in_its_minor_units_and_lose_no_digit(cli):
    cli.edit("cash: {}", "cash: {JPY: 1235, KWD: 1000.555, USD: 1200.5, EUR: 1000.125}")
    cli("sync")
    rows = cli.portfolio.read_text().splitlines()
    for row in ("JPY | 1,235", "KWD | 1,000.555", "USD | 1,200.50", "EUR | 1,000.125"):
        assert f"| {row} |" in rows
    assert "table_edited" not in [each["code"] for each in cli("status")["problems"]]
