"""Keeping a result small enough for a model's context, and saying what was left out."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from openinvest.model.jsontext import dumps

MAX_RESULT_CHARS = 40_000
_MAX_ITEMS = 50
_MAX_KEYS = 100
_SHORT_TEXT = 500


@dataclass(frozen=True, slots=True)
class Page:
    """`totals` has each paged list's full length. `next_offset` is None on the last page."""

    offset: int
    next_offset: int | None
    totals: dict[str, int]


def fitted(result: dict[str, Any], paged: Sequence[str], rows: range) -> dict[str, Any]:
    """One page of the `paged` lists, with any other long list cut.

    `page.next_offset` continues them, and `shortened` has the full length of whatever was cut.
    Pages and lists shrink until the result fits, and long text is cut last.
    """
    items = _MAX_ITEMS
    chars = MAX_RESULT_CHARS
    while True:
        found = _trimmed(result, paged, rows, items, chars)
        if len(dumps(found)) <= MAX_RESULT_CHARS:
            return found
        if len(rows) > 1:
            rows = rows[: len(rows) // 2]
        elif items > 5:
            items //= 2
        elif chars > _SHORT_TEXT:
            chars = chars * 3 // 4
        else:
            return found


def _trimmed(
    result: dict[str, Any], paged: Sequence[str], rows: range, items: int, chars: int
) -> dict[str, Any]:
    lengths: dict[str, int] = {}

    def cut(value: Any, place: str) -> Any:
        if not isinstance(value, dict | list | str):
            return value
        most = chars if isinstance(value, str) else items if isinstance(value, list) else _MAX_KEYS
        if len(value) > most:
            lengths[place] = len(value)
        if isinstance(value, dict):
            return {key: cut(each, f"{place}.{key}") for key, each in list(value.items())[:most]}
        if isinstance(value, list):
            return [cut(each, f"{place}.{n}") for n, each in enumerate(value[:most])]
        return value[:most]

    found = {
        key: [cut(row, f"{key}.{n}") for n, row in enumerate(value[rows.start : rows.stop])]
        if key in paged
        else cut(value, key)
        for key, value in result.items()
    }
    if totals := {key: len(result[key]) for key in paged if key in result}:
        following = rows.stop if rows.stop < max(totals.values()) else None
        found["page"] = asdict(Page(rows.start, following, totals))
    return found | ({"shortened": lengths} if lengths else {})
