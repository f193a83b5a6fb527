"""Long lists, a page at a time."""

from collections.abc import Sequence
from math import ceil
from typing import TypeVar

from openinvest.model.errors import InvestError
from openinvest.model.messages import Message

Item = TypeVar("Item")


def one_page(items: Sequence[Item], page: int, size: int) -> tuple[int, int, list[Item]]:
    """Give a page's number, the number of pages, and its items. Past the end is the last page."""
    if page < 1:
        raise InvestError(
            Message("there is no page {page}", page=page), Message("Pages start at 1.")
        )
    pages = max(ceil(len(items) / size), 1)
    page = min(page, pages)
    return page, pages, list(items[(page - 1) * size : page * size])
