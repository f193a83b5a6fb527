"""A YAML file, or Markdown with YAML frontmatter, that can be read by line and edited in place."""

import codecs
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from frontmatter.default_handlers import YAMLHandler

from openinvest.memory.documents import yaml_edit
from openinvest.memory.documents.yaml_emit import block, inline
from openinvest.memory.documents.yaml_tree import Node, parse_yaml
from openinvest.memory.storage.files import decode, read_bytes, replace_file
from openinvest.model.errors import FileError, InvestError, Problem, did_you_mean, locate

if TYPE_CHECKING:
    from pydantic import BaseModel

Place = Sequence[str | int]
"""The keys and list indexes that lead to a value."""
Model = TypeVar("Model", bound="BaseModel")


class Document:
    """Text whose top level is a mapping. An edit changes only the characters it must.

    `data` holds every scalar as the string that was typed, or None. `body` is the Markdown
    after the frontmatter, and may be assigned to.
    """

    def __init__(self, path: Path, content: bytes, *, markdown: bool | None = None) -> None:
        self.path = path
        self.original = content
        self._bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        text = decode(path, content)
        if "\r" in text.rstrip() and "\n" not in text:
            raise FileError(path, 1, "ends its lines with CR alone", "Save it with LF or CRLF.")
        if path.suffix == ".md" if markdown is None else markdown:
            self._head, self._yaml, self._fence, self.body = _split(path, text)
        else:
            self._head = ""
            self._yaml = text
            self._fence = ""
            self.body = ""
        self.newline = "\r\n" if "\r\n" in self._head + self._yaml else "\n"
        if self._yaml and not self._yaml.endswith("\n"):
            self._yaml += self.newline
        self._root = self._parse(self._yaml)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(path, read_bytes(path))

    @classmethod
    def new(cls, path: Path, data: Mapping[str, object], body: str = "") -> Self:
        """An unsaved Markdown document."""
        return cls(path, "\n".join(["---", *block(data), "---", body]).encode(), markdown=True)

    @property
    def data(self) -> dict[str, Any]:
        return self._root.plain() or {}

    @property
    def content(self) -> bytes:
        """The file as it would be saved, with its BOM if it had one."""
        unended = self.body and self._fence and not self._fence.endswith("\n")
        fence = self._fence + self.newline if unended else self._fence
        return self._bom + (self._head + self._yaml + fence + self.body).encode()

    def save(self) -> None:
        replace_file(self.path, self.content)

    def get(self, place: Place) -> Any:
        node = self._find(place)
        if node:
            return node.plain()
        return None

    def line(self, place: Place) -> int:
        """The line of a value, or of the nearest thing above it that exists."""
        node = self._root
        line = self._root.line
        for step in place:
            child = node.child(step)
            if child is None:
                break
            node, line = child, node.keys.get(str(step), child).line
        return line

    def error(self, place: Place, reason: str, hint: str) -> FileError:
        return FileError(self.path, self.line(place), reason, hint)

    def validate(self, model: type[Model], place: Place = (), data: object = None) -> Model:
        """Check the mapping at `place` (or `data` drawn from it), and report a fault by line.

        Keys left empty count as absent. Validators may raise `InvestError` through `checked`.
        """
        from pydantic import ValidationError

        found = (self.get(place) if data is None else data) or {}
        try:
            return model.model_validate(_without_empty(found))
        except ValidationError as error:
            fault = error.errors(include_url=False)[0]
            inner = [step for step in fault["loc"] if step != "[key]"]
            raise self.error([*place, *inner], *_explain(fault, inner or place)) from None

    def near_misses(self, place: Place, known: Iterable[str]) -> list[Problem]:
        """A warning for each unknown key at `place` that looks like a slip for a known one."""
        names = set(known)
        node = self._find(place)
        problems = []
        for name, key in node.keys.items() if node else ():
            if name not in names and (hint := did_you_mean(name, names, 0.8)):
                message = f"{locate(str(self.path), key.line)}: {name} is kept but not read"
                problems.append(Problem("unknown_key", message, hint, str(self.path), key.line))
        return problems

    def has_comments(self, place: Place) -> bool:
        parent = self._find(place[:-1])
        return bool(parent and yaml_edit.comments_in(self._yaml, parent, place[-1]))

    def set(self, place: Place, value: object) -> None:
        """Write a value, creating the mappings that lead to it."""
        self.update([(place, value)])

    def update(self, changes: Sequence[tuple[Place, object]]) -> None:
        """Write several values. Those that replace one scalar by another share one parse."""
        batch = [change for change in changes if self._replaces_scalar(*change)]
        rest = [change for change in changes if not self._replaces_scalar(*change)]
        if batch:
            self._edit([splice for change in batch for splice in self._assign(*change)])
        for change in rest:
            self._edit(self._assign(*change))

    def append(self, place: Place, *items: object) -> None:
        """Add items to the end of a list, creating it if need be."""
        node = self._find(place)
        if node is None or not node.value:
            self.set(place, list(items))
        else:
            size = len(node.value)
            self._edit([splice for i in items for splice in self._assign([*place, size], i)])

    def remove(self, place: Place) -> None:
        """Take out a key or list item, if it is there."""
        parent = self._find(place[:-1])
        if parent is None or parent.child(place[-1]) is None:
            return
        assert isinstance(parent.value, list | dict)
        if len(parent.value) > 1 or (parent is self._root and not parent.flow):
            self._edit(yaml_edit.remove(self._yaml, parent, place[-1]))
        elif parent is self._root:
            self._edit([yaml_edit.Splice(parent.start, parent.end, "{}")])
        else:
            kept = [] if parent.flow else yaml_edit.comments_in(self._yaml, parent, place[-1])
            self.set(place[:-1], type(parent.value)())
            after = self._yaml.index("\n", self._find_existing(place[:-1]).end) + 1
            self._edit([yaml_edit.Splice(after, after, "".join(f"{line}\n" for line in kept))])

    def _replaces_scalar(self, place: Place, value: object) -> bool:
        node = self._find(place)
        nested = isinstance(value, Mapping | list | tuple)
        return node is not None and isinstance(node.value, str) and not nested

    def _assign(self, place: Place, value: object) -> list[yaml_edit.Splice]:
        parent = self._find(place[:-1])
        if parent is not None and (parent.value or (parent.flow and parent is self._root)):
            return yaml_edit.assign(self._yaml, parent, place[-1], value)
        wrapped = [value] if isinstance(place[-1], int) else {place[-1]: value}
        if len(place) > 1:
            return self._assign(place[:-1], wrapped)
        end = len(self._yaml)
        return [yaml_edit.Splice(end, end, "".join(f"{line}\n" for line in block(wrapped)))]

    def _edit(self, splices: list[yaml_edit.Splice]) -> None:
        text = yaml_edit.apply(self._yaml, splices)
        try:
            self._root = self._parse(text)
        except FileError as error:
            hint = "Write that part in plain YAML, without anchors or aliases."
            raise FileError(self.path, error.line, "cannot be edited safely", hint) from error
        self._yaml = text

    def _find(self, place: Place) -> Node | None:
        node: Node | None = self._root
        for step in place:
            node = node.child(step) if node else None
        return node

    def _find_existing(self, place: Place) -> Node:
        node = self._find(place)
        assert node is not None
        return node

    def _parse(self, text: str) -> Node:
        root = parse_yaml(text, self.path, self._head.count("\n") + 1)
        if isinstance(root.value, str | list):
            hint = "Write one `key: value` a line, with a space after the colon."
            raise FileError(self.path, root.line, "is not a set of keys and values", hint)
        return root


def _split(path: Path, text: str) -> tuple[str, str, str, str]:
    """The opening fence, the YAML, the closing fence and the body, which join to `text`."""
    fences = YAMLHandler.FM_BOUNDARY.finditer(text)
    opening = next(fences, None)
    closing = next(fences, None)
    if opening is None or text[: opening.start()].strip():
        hint = "Start the file with a line of ---, then the YAML, then another line of ---."
        raise FileError(path, 1, "has no frontmatter at its top", hint)
    if closing is None:
        line = text.count("\n", 0, opening.start()) + 1
        raise FileError(path, line, "the frontmatter never closes", "End it with a line of ---.")
    start = text.index("\n", opening.start()) + 1
    end = text.find("\n", closing.start()) + 1 or len(text)
    return text[:start], text[start : closing.start()], text[closing.start() : end], text[end:]


def _without_empty(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_empty(value) for key, value in data.items() if value is not None}
    if isinstance(data, list):
        return [_without_empty(item) for item in data]
    return data


def _explain(fault: Mapping[str, Any], place: Place) -> tuple[str, str]:
    name = next((step for step in reversed(place) if isinstance(step, str)), "this")
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, ValueError) and isinstance(cause.__cause__, InvestError):
        return f"{name}: {cause.__cause__.message}", cause.__cause__.hint
    if fault["type"] == "missing":
        return f"{name} is missing", f"Add a line `{name}: ...` here."
    if fault["type"] == "extra_forbidden":
        return f"{name} is not a known key", "Check its spelling and indentation, or remove it."
    wanted = re.sub(r"^(Input|Value error,) | or instance of \w+", "", fault["msg"])
    return f"{name} is {inline(fault['input'])[:60]}", f"It {wanted}."
