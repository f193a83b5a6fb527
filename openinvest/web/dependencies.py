"""What every route is given."""

from typing import Annotated, TypedDict

from fastapi import Depends, Query, Request

from openinvest.services.books.workspace import Workspace


def workspace_of(request: Request) -> Workspace:
    """Open the home for a request. One that only looks loads the books once."""
    if not hasattr(request.state, "workspace"):
        request.state.workspace = request.app.state.open_workspace()
        if request.method in ("GET", "HEAD"):
            request.state.workspace = request.state.workspace.loading_once()
    workspace: Workspace = request.state.workspace
    return workspace


Fresh = Annotated[Workspace, Depends(workspace_of)]
"""A workspace made for this request alone, so that a hand edit shows on reload."""


class _Picked(TypedDict):
    account: list[str] | None
    owner: str | None


def _picked(account: Annotated[list[str] | None, Query()] = None, owner: str = "") -> _Picked:
    named = [each for each in account or () if each]
    return {"account": named or None, "owner": owner or None}


Picked = Annotated[_Picked, Depends(_picked)]
"""The `?account=` and `?owner=` of the address, as arguments for a page's service."""
