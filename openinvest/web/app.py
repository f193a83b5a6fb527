"""The application: its routes, its guard and how it reports errors."""

from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from openinvest.model.errors import FileError, InvestError
from openinvest.services.books.workspace import Workspace
from openinvest.services.dashboard.holding_page import UnknownHolding
from openinvest.web import api, pages
from openinvest.web.access import HEADERS, Access
from openinvest.web.assets import STATIC, plotly_script

_ABOUT = "The books of one home, read-only, from stored prices. Keys are the command line's."


def create_app(
    home: str | Path | None = None,
    *,
    access: Access | None = None,
    env: Mapping[str, str] | None = None,
) -> FastAPI:
    """The dashboard of one home. Each request reads the files afresh, offline, and writes nothing.

    `home` and `env` are as for `Workspace`. By default, only this computer is answered.
    """
    app = FastAPI(
        title="openinvest",
        version=version("openinvest"),
        description=_ABOUT,
        docs_url=None,
        redoc_url=None,
    )
    app.state.open_workspace = lambda: Workspace(home, offline=True, env=env)
    app.include_router(api.router)
    app.include_router(pages.router)
    app.add_api_route("/static/plotly.min.js", _plotly, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (InvestError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _failed)
    rules = access or Access()

    @app.middleware("http")
    async def guard(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        headers = request.headers
        peer = request.client.host if request.client else ""
        refusal = rules.refusal(headers.get("host", ""), headers.get("authorization", ""), peer)
        if refusal:
            response = api.failure(refusal.status, InvestError(refusal.error, refusal.hint))
            if refusal.status == 401:
                response.headers["WWW-Authenticate"] = 'Basic realm="openinvest", charset="UTF-8"'
        else:
            response = await proceed(request)
        lasting = response.status_code == 200 and request.scope["path"].startswith("/static/")
        response.headers["Cache-Control"] = "private, max-age=86400" if lasting else "no-store"
        response.headers.update(HEADERS)
        return response

    return app


def _plotly() -> FileResponse:
    return FileResponse(plotly_script(), media_type="text/javascript")


def _failed(request: Request, error: Exception) -> Response:
    status, explained = _explained(error)
    if request.url.path.startswith("/api/"):
        return api.failure(status, explained)
    return pages.failure(request, status, explained)


def _explained(error: Exception) -> tuple[int, InvestError]:
    """A broken file is the server's trouble; any other refusal is about what was asked."""
    if isinstance(error, UnknownHolding):
        return 404, error
    if isinstance(error, InvestError):
        return 500 if isinstance(error, FileError) else 400, error
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        return 400, InvestError(f"{fault['loc'][-1]}: {fault['msg']}", "Correct the address.")
    if isinstance(error, HTTPException):
        reasons = {404: "there is no such page", 405: "the dashboard is read-only"}
        hints = {404: "Check the address.", 405: "Change the books with the command line."}
        code = error.status_code
        return code, InvestError(reasons.get(code, error.detail), hints.get(code, ""))
    return 500, InvestError(str(error), "Check the path and its permissions.")
