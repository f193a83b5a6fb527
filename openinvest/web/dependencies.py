"""What every route is given."""

from typing import Annotated

from fastapi import Depends, Request

from openinvest.services.books.workspace import Workspace


def _open(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.open_workspace()
    return workspace


Fresh = Annotated[Workspace, Depends(_open)]
"""A workspace made for this request alone, so that a hand edit shows on reload."""
