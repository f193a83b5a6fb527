"""Matching the words in a table's headings and cells."""

import re
import unicodedata
from functools import lru_cache

BLANKS = {"", "-", "--", "---", "—", "–", "n/a", "na", "not available", "null", "none", "nan"}
"""What a cell with no value holds, in lower case."""


def is_blank(text: str) -> bool:
    """Tell whether a cell is empty, or says that it has no value."""
    return text.lower() in BLANKS


@lru_cache(maxsize=8192)
def fold(text: str) -> str:
    """Drop case, accents and extra spaces, for matching words."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    letters = "".join(each for each in decomposed if not unicodedata.combining(each))
    return " ".join(letters.split())


@lru_cache(maxsize=1024)
def heading_key(heading: str) -> str:
    """Reduce a heading to its letters, digits and percent signs."""
    return re.sub(r"[^\w%]|_", "", fold(heading))
