"""Turning the bytes of a file to import into text."""

import codecs
from typing import NamedTuple

from openinvest.model.errors import FileError, InvestError, Problem, located
from openinvest.model.messages import Flag, Message

UTF_8 = "utf-8"

_SAME_AS_UTF_8 = ("ascii", "utf-8-sig")
_CANDIDATES = (
    *(UTF_8, *_SAME_AS_UTF_8, "utf-16", "utf-16-le", "utf-16-be"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1251", "cp1252"),
)
"""A few accented letters cannot tell one Latin code page from another, so only one is offered."""


class Decoded(NamedTuple):
    """A file's text, and Python's name for the encoding that it was in, which may be `stated`."""

    text: str
    encoding: str
    stated: bool = False

    def problems(self, file: str) -> list[Problem]:
        """Name any encoding but UTF-8, since a wrong one can garble words with no error."""
        if self.encoding == UTF_8:
            return []
        reason = Message("the file was read as {encoding}, not UTF-8", encoding=self.encoding)
        hint = self.remedy()
        if self.stated:
            hint = Message("Check that its names and notes read correctly.")
        return [Problem("not_utf8", located(file, None, reason), hint, file)]

    def remedy(self) -> str:
        """Say what to do if the encoding was the wrong one. UTF-8 is never in doubt."""
        if self.encoding == UTF_8:
            return ""
        return Message(
            "If {encoding} is not its encoding, name the right one with {flag}.",
            encoding=self.encoding,
            flag=Flag("encoding"),
        )


def decode_file(content: bytes, file: str, encoding: str = "") -> Decoded:
    """Decode a file in the encoding given, or else the one detected. No byte is passed over."""
    stated = bool(encoding.strip())
    encoding = encoding.strip() or _detect(content, file)
    hint = Message("Name its encoding with {flag}, or save it as UTF-8.", flag=Flag("encoding"))
    try:
        name = codecs.lookup(encoding).name
        text = content.decode(name)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        reason = Message("is not {encoding} text", encoding=encoding)
        raise FileError(file, line, reason, hint) from None
    except (LookupError, ValueError):
        message = Message("{encoding!r} is not an encoding", encoding=encoding[:30])
        examples = Message("Use a name such as utf-8, utf-16, gbk, big5, shift_jis or cp1252.")
        raise InvestError(message, examples) from None
    if name in _SAME_AS_UTF_8:
        name = UTF_8
    return Decoded(text.lstrip("\ufeff"), name, stated)


def _detect(content: bytes, file: str) -> str:
    import chardet

    found = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=_CANDIDATES,
        prefer_superset=False,
        compat_names=False,
    )
    if found["encoding"] is None:
        hint = Message("Export it as CSV, or name its encoding with {flag}.", flag=Flag("encoding"))
        raise FileError(file, None, Message("does not look like text"), hint)
    return found["encoding"]
