"""The application: its routes, its guard and how it reports errors."""

import mimetypes
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from openinvest.model.errors import FileError, InvestError
from openinvest.model.messages import Flag, Message, speaking
from openinvest.operations.http_access import Access, Refusal
from openinvest.services.books.workspace import Workspace
from openinvest.services.dashboard.holding_page import UnknownHolding
from openinvest.services.plans.register import PlanSettled, UnknownPlan
from openinvest.web import api, pages, signing_out, topics, trades
from openinvest.web.access import ASK_FOR_TOKEN, HEADERS
from openinvest.web.assets import STATIC, plotly_script
from openinvest.web.hints import page_wording, route_wording

_ABOUT = "The books of one home, read-only, from stored prices. Keys are the command line's."
_ABOUT_WITH_WRITES = "The books of one home, from stored prices. Keys are the command line's."
# Windows takes types from its registry, where .js is often text/plain, which browsers do not run.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FAULTS = {"int_parsing": Message("give a whole number")}
_HTTP_ERRORS = {
    404: (Message("there is no such page"), Message("Check the address.")),
    405: (
        Message("the dashboard is read-only"),
        Message("Change the books with the command line."),
    ),
}


def create_app(
    home: str | Path | None = None,
    *,
    access: Access | None = None,
    env: Mapping[str, str] | None = None,
    allow_writes: bool = False,
) -> FastAPI:
    """Make the dashboard of one home.

    Each request reads the files afresh, offline, and writes nothing.
    `home` and `env` are as for `Workspace`. By default, only this computer is answered.
    `allow_writes` adds the two routes that plan and book trades, and needs a token.
    """
    rules = access or Access()
    about = _ABOUT
    if allow_writes:
        rules.require_token_for(Flag("allow_writes"))
        about = _ABOUT_WITH_WRITES
    app = FastAPI(
        title="openinvest",
        version=version("openinvest"),
        description=about,
        docs_url=None,
        redoc_url=None,
    )
    app.state.open_workspace = lambda: Workspace(home, offline=True, env=env)
    app.include_router(api.router)
    app.include_router(trades.routes(allow_writes=allow_writes))
    app.include_router(pages.router)
    app.include_router(topics.router)
    app.state.needs_token = bool(rules.token)
    if rules.token:
        app.include_router(signing_out.router)
    # Other routes answer HEAD unasked, but here the folder below would take it and find no file.
    app.add_api_route(
        "/static/plotly.min.js", _plotly, methods=["GET", "HEAD"], include_in_schema=False
    )
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (InvestError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _failed)

    @app.middleware("http")
    async def guard(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        refusal = rules.refusal_of(request)
        with speaking(cache(lambda: app.state.open_workspace().wording)):
            if refusal:
                return refused(refusal, as_page=signing_out.wants_a_page(request))
            if rules.token and signing_out.is_signing_out(request):
                response = signing_out.signed_out()
            else:
                response = await proceed(request)
        if response.status_code == 200 and request.scope["path"].startswith("/static/"):
            response.headers["Cache-Control"] = "private, max-age=86400"
        else:
            response.headers["Cache-Control"] = "no-store"
        response.headers.update(HEADERS)
        return response

    return app


def refused(refusal: Refusal, *, as_page: bool = False) -> Response:
    """Answer a request that is not admitted. A browser then asks for the token, if that helps.

    With `as_page`, one who gives no token is shown the page for signing in.
    """
    if as_page and refusal.status == 401:
        response = signing_out.signed_out()
    else:
        response = api.failure(refusal.status, InvestError(refusal.error, refusal.hint))
    if refusal.status == 401:
        response.headers.update(ASK_FOR_TOKEN)
    response.headers["Cache-Control"] = "no-store"
    response.headers.update(HEADERS)
    return response


def _plotly() -> FileResponse:
    return FileResponse(plotly_script(), media_type="text/javascript")


def _failed(request: Request, error: Exception) -> Response:
    status, explained = _explained(error)
    if request.url.path.startswith("/api/"):
        with speaking(trades.wording_for(request) or route_wording(request.url.path)):
            return api.failure(status, explained)
    with speaking(page_wording()):
        return pages.failure(request, status, explained)


def _explained(error: Exception) -> tuple[int, InvestError]:
    """Give an error its HTTP status and its words.

    A broken file is the server's trouble; any other refusal is about what was asked.
    """
    if isinstance(error, UnknownHolding | UnknownPlan):
        return 404, error
    if isinstance(error, PlanSettled):
        return 409, error
    if isinstance(error, trades.TurnedAway):
        return error.status, error
    if isinstance(error, FileError):
        return 500, error
    if isinstance(error, InvestError):
        return 400, error
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        reason = _FAULTS.get(fault["type"], fault["msg"])
        message = Message("{place}: {reason}", place=fault["loc"][-1], reason=reason)
        return 400, InvestError(message, Message("Correct the address."))
    if isinstance(error, HTTPException):
        reason, hint = _HTTP_ERRORS.get(error.status_code, (error.detail, ""))
        return error.status_code, InvestError(reason, hint)
    return 500, InvestError(str(error), Message("Check the path and its permissions."))
