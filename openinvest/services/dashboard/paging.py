"""Long lists, a page at a time."""

from collections.abc import Sequence
from typing import TypeVar

from openinvest.model.errors import InvestError

Item = TypeVar("Item")


def one_page(items: Sequence[Item], page: int, size: int) -> tuple[int, int, list[Item]]:
    """The page's number, how many pages there are, and its items. Past the end is the last."""
    if page < 1:
        raise InvestError(f"there is no page {page}", "Pages start at 1.")
    pages = max(-(-len(items) // size), 1)
    page = min(page, pages)
    return page, pages, list(items[(page - 1) * size : page * size])
