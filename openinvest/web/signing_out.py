"""Signing out: making a browser forget the token that it was given as a password.

A browser drops a password once the server refuses it. So the button leaves a cookie, and the next
request that has both the cookie and the token is refused, once.
"""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.requests import HTTPConnection

from openinvest.web.access import ASK_FOR_TOKEN
from openinvest.web.rendering import render

_COOKIE = "openinvest_signing_out"

router = APIRouter(include_in_schema=False)


@router.post("/sign-out")
def _sign_out() -> Response:
    response = RedirectResponse("/", 303)
    response.set_cookie(_COOKIE, "1", httponly=True, samesite="strict")
    return response


def is_signing_out(request: Request) -> bool:
    """Tell whether a request is the first since its browser asked to sign out."""
    return _COOKIE in request.cookies


def wants_a_page(request: HTTPConnection) -> bool:
    """Tell whether a browser is opening a page, so that a person will read the answer."""
    if request.scope["path"].startswith("/api/"):
        return False
    return "text/html" in request.headers.get("accept", "")


def signed_out() -> Response:
    """Refuse the browser's token. It asks for another, and shows this page if none is given."""
    response = HTMLResponse(render("signed_out"), 401, ASK_FOR_TOKEN)
    response.delete_cookie(_COOKIE, httponly=True, samesite="strict")
    return response
