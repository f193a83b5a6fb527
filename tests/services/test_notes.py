import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import frontmatter
import pytest

from openinvest.services.books.workspace import Workspace
from openinvest.services.notebook.notes import remember


def write(cli, name, content):
    path = cli.memory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def links(cli):
    return list(map(unquote, re.findall(r"(?<!\\)\]\((\S+)\)", index(cli))))


def index(cli):
    return (cli.memory / "MEMORY.md").read_bytes().decode()


def test_a_note_is_recalled_by_another_process_and_then_forgotten(cli):
    note = cli("remember --symbol 000001 --tag goal,no", "三年内买房\n---\nkey: value")
    post = frontmatter.load(cli.memory / note["path"])
    assert (post["symbol"], post["tags"]) == ("000001", ["goal", "no"])
    assert post.content == "三年内买房\n---\nkey: value"
    [found] = json.loads(cli.process("recall 买房").communicate()[0])["results"]
    assert (found["id"], found["path"], found["date"]) == (note["id"], note["path"], "2025-06-30")
    assert note["path"] in links(cli)
    assert cli("forget", note["id"])["text"] == post.content
    assert cli("recall 买房")["results"] == [] and "买房" not in index(cli)


def test_a_repeat_is_kept_once_and_a_like_note_gets_its_own_file(cli):
    first = cli("remember", "Hold it")
    assert cli("remember", "Hold it") == first | {"status": "duplicate"}
    with ThreadPoolExecutor(4) as pool:
        notes = list(
            pool.map(lambda n: remember(Workspace(cli.home), "Hold it" + "!" * n), [1, 2, 3])
        )
    assert len({first["path"], *(note.path for note in notes)} & {*links(cli)}) == 4


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
    ],
)
@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("2024-03-01 idea.md", ""),
        ("tax/idea (old).md", "---\nDate: 2024/3/1\ncontent: x\n7: y\n---\n"),
        ("idea.txt", "---\ncreated: 2024-03-01T23:30:00-08:00\ntags: [a, {b: c}]\n---\n"),
    ],
)
def test_hand_written_notes_count(cli, name, header, saved):
    write(cli, f"notes/{name}", saved(f"{header}# Pension\n\nTop it up before April.\n"))
    result = cli("recall pensions")
    [found] = result["results"]
    assert (found["title"], found["date"], result["problems"]) == ("Pension", "2024-03-01", [])
    assert cli("reindex")["notes"] == 1 and f"notes/{name}" in links(cli)
    assert cli("forget", found["path"])["id"] == found["id"]


def test_a_broken_note_is_named_and_spoils_nothing(cli):
    write(cli, "notes/open.md", "---\ntags: [a\nThe pension")
    write(cli, "notes/latin.md", b"pension caf\xe9")
    write(cli, "notes/huge.md", "pension " * 200_000)
    result = cli("recall pension")
    assert [each["id"] for each in result["results"]] == ["open"]
    codes = [each["code"] for each in result["problems"]]
    assert codes == ["unreadable_note", "unreadable_note", "bad_frontmatter"]


def test_names_stay_inside_the_notes_folder(cli):
    note = cli("remember", "../../outside/x")
    assert note["path"] == "notes/2025-06-30-outside-x.md"
    for name in ("../user", "../user.md", "notes/../user.md", cli.memory / "user.md", "*", ""):
        assert "there is no note" in cli("forget", name, code=1)["error"]
    private = write(cli, "../private.txt", "hunter2")
    (cli.memory / "notes/link.md").symlink_to(private)
    assert cli("recall hunter2")["results"] == []
    assert cli("forget link")["text"] == "" and private.exists()


@pytest.mark.parametrize("text", [" ", "x" * 20_001, "\udcff"], ids=["empty", "long", "bytes"])
def test_a_bad_note_is_refused(cli, text):
    assert "the note is" in cli("remember", text, code=1)["error"]
    assert not (cli.memory / "notes").exists()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_index_keeps_the_users_lines_wherever_they_are(cli, newline):
    write(cli, "MEMORY.md", f"# Mine{newline}above{newline}")
    cli("remember", "<!-- openinvest:end --> [x](http://example.org)")
    cli.edit(
        "## Notes", f"- [bank](https://example.org){newline}## Notes", cli.memory / "MEMORY.md"
    )
    write(cli, "MEMORY.md", index(cli) + f"below{newline}")
    cli("remember second")
    lines = index(cli).split(newline)
    assert lines[:2] == ["# Mine", "above"]
    assert lines[-4:] == ["<!-- openinvest:end -->", "- [bank](https://example.org)", "below", ""]
    assert all((cli.memory / link).exists() for link in links(cli)[:-1])
    before = index(cli)
    cli("reindex")
    assert index(cli) == before


def test_an_index_that_cannot_be_read_is_left_and_the_note_kept(cli):
    path = write(cli, "MEMORY.md", b"caf\xe9")
    assert cli("remember hello")["problems"][0]["code"] == "index_not_written"
    assert path.read_bytes() == b"caf\xe9" and cli("recall hello")["total"] == 1
    cli("reindex", code=1)


def test_filters_and_order(cli):
    write(cli, "daily/2025-06-01/report.md", "# Report\nTariffs rose")
    write(cli, "goals.md", "Retire before the tariffs end, whenever that is")
    cli("remember --symbol 600519 --tag Macro", "Tariffs matter")
    kinds = [each["kind"] for each in cli("recall tariff")["results"]]
    assert kinds == ["note", "file", "report"]
    assert cli("recall --kind reports")["results"][0]["date"] == "2025-06-01"
    assert cli("recall --tag macro")["total"] == cli("recall --symbol 600519.SS")["total"] == 1
    assert "And 2 more" in cli.text("recall tariff -n 1 --table")
    assert cli("recall circumstances")["total"] == 0


@pytest.mark.realdata
def test_an_old_home_is_searched_and_its_dead_link_replaced(old_home):
    cli = old_home("a")
    assert cli("recall 长期洞察")["results"][0]["kind"] == "insight"
    assert cli("recall 黄金")["results"][0]["path"] == "daily/2026-12-25.md"
    before = index(cli).splitlines()
    cli("reindex")
    assert index(cli).splitlines()[: len(before) - 1] == before[:-1]
    dead = [link for link in links(cli) if not (cli.memory / link).exists()]
    assert dead == ["file.md"]  # an example in the file's own introduction


def test_a_note_on_an_unknown_class_is_kept_with_a_notice(cli):
    cli("classify VT 'Shares / Emerging'")
    slip = cli("remember 'Keep them short' --class Bnods")
    assert [(each["code"], each["hint"]) for each in slip["problems"]] == [
        ("unknown_class", "Did you mean Bonds?")
    ]
    assert (cli.memory / slip["path"]).exists()
    far = cli("remember 'Only what I like' --class Wine")
    assert far["problems"][0]["hint"].startswith("The classes are Shares / Emerging, Shares, ")
    known = cli("remember 'For decades' --class equity --class stocks/emerging")
    assert known["problems"] == []
    assert known["id"] in cli.text("recall --class Shares")

    (cli.memory / "classes.md").write_text("---\n[\n---\n")
    unchecked = cli("remember 'Drink it young' --class Wine")
    assert [each["code"] for each in unchecked["problems"]] == ["class_unchecked"]
