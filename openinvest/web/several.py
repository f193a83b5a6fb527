"""Several homes at one address, each opened by its own token.

Each home has an application of its own, so no route has to ask whose request it is.
"""

from collections.abc import Iterable, Sequence

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from openinvest.model.errors import FileError
from openinvest.model.messages import ENGLISH, Message, speaking
from openinvest.operations.http_access import (
    MAKE_A_TOKEN,
    TOKEN_VARIABLE,
    Access,
    token_line,
    token_of,
)
from openinvest.services.books.workspace import Workspace
from openinvest.web.app import create_app, refused
from openinvest.web.signing_out import wants_a_page


class SeveralHomes:
    """An application that hands each request to the home whose token it carries.

    A home is read under its own .env, apart from the environment that they would all share.
    `host` and `names` are as for `Access.for_home`, and `allow_writes` as for `create_app`.
    """

    def __init__(
        self,
        workspaces: Sequence[Workspace],
        host: str,
        names: Iterable[str] = (),
        *,
        allow_writes: bool = False,
    ) -> None:
        homes = [workspace.apart() for workspace in workspaces]
        known = tuple(names)
        _require_own_tokens(homes)
        self._apps: dict[Access, ASGIApp] = {}
        for home in homes:
            access = Access.for_home(host, home, known)
            self._apps[access] = create_app(
                home.home.root, access=access, env=home.env, allow_writes=allow_writes
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._app_for(HTTPConnection(scope))(scope, receive, send)

    def _app_for(self, request: HTTPConnection) -> ASGIApp:
        """Find the home that admits a request. A stranger is refused in no home's language."""
        refusals = []
        for access, app in self._apps.items():
            refusal = access.refusal_of(request)
            if not refusal:
                return app
            refusals.append(refusal)
        with speaking(ENGLISH):
            return refused(refusals[0], as_page=wants_a_page(request))


def _require_own_tokens(homes: Sequence[Workspace]) -> None:
    """Refuse a home that has no token, or has the token of another."""
    owners: dict[str, Workspace] = {}
    for home in homes:
        home.require_home()
        token = token_of(home)
        if not token:
            reason = Message(
                "each of several homes needs its own {variable} in this file; "
                "one in the environment is not used",
                variable=TOKEN_VARIABLE,
            )
            raise FileError(home.env_file.path, None, reason, MAKE_A_TOKEN)
        if token in owners:
            reason = Message(
                "this is also the token in {file}, so it would open both homes",
                file=owners[token].env_file.path,
            )
            raise FileError(home.env_file.path, token_line(home), reason, MAKE_A_TOKEN)
        owners[token] = home
