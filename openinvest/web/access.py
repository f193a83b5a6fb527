"""Who may see the dashboard, and the headers that keep a page to itself."""

import base64
import hmac
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from openinvest.model.errors import InvestError

TOKEN_VARIABLE = "INVEST_API_TOKEN"
MIN_TOKEN_LENGTH = 16

EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
"""Plotly adds its rules to an empty style element, which this hash of no text admits."""

HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self'; style-src 'self' {EMPTY_STYLE}; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

_MAKE_A_TOKEN = (
    f"Set {TOKEN_VARIABLE} to what this prints: "
    "python -c 'import secrets; print(secrets.token_urlsafe())'"
)


@dataclass(frozen=True, slots=True)
class Refusal:
    """Why a request is turned away, with its HTTP status."""

    status: int
    error: str
    hint: str


@dataclass(frozen=True, slots=True)
class Access:
    """With no `token`, only this computer is answered. With one, every request must carry it.

    `names` are the host names to answer to besides localhost and plain addresses.
    """

    token: str = field(default="", repr=False)
    names: frozenset[str] = frozenset()

    @classmethod
    def for_address(cls, host: str, env: Mapping[str, str], names: Iterable[str] = ()) -> "Access":
        """The rules for listening on `host`. Refuses to face a network without a token."""
        token = env.get(TOKEN_VARIABLE, "").strip()
        known = frozenset(name.strip().lower() for name in (host, *names))
        exposed = sorted(name for name in known if not _is_loopback(name))
        if exposed and not token:
            message = f"serving on {exposed[0][:80]!r} would show your books to other computers"
            raise InvestError(f"{message}, so it needs a token", _MAKE_A_TOKEN)
        if token and len(token) < MIN_TOKEN_LENGTH:
            message = f"{TOKEN_VARIABLE} has under {MIN_TOKEN_LENGTH} characters"
            raise InvestError(f"{message}, which is easy to guess", _MAKE_A_TOKEN)
        return cls(token, known)

    def refusal(self, host: str, authorization: str = "", peer: str = "") -> Refusal | None:
        """Judge a request by its Host and Authorization headers and the address it came from."""
        name = _host_name(host)
        by_number = bool(self.token) and _address(name) is not None
        if not (name and (_is_loopback(name) or name in self.names or by_number)):
            hint = "Use the address that `openinvest serve` printed, or give it --allow-host NAME."
            return Refusal(400, "this server does not answer to that host name", hint)
        if self.token:
            if hmac.compare_digest(_presented(authorization), self.token.encode()):
                return None
            hint = "Send `Authorization: Bearer TOKEN`. In a browser, the token is the password."
            return Refusal(401, f"the token in {TOKEN_VARIABLE} is needed", hint)
        if _address(peer) and not _is_loopback(peer):
            return Refusal(403, "only this computer is answered without a token", _MAKE_A_TOKEN)
        return None


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    if address:
        return address.is_loopback
    return name == "localhost"


def _host_name(header: str) -> str:
    try:
        parts = urlsplit(f"//{header}")
    except ValueError:
        return ""
    if parts.netloc == header and "@" not in header:
        return parts.hostname or ""
    return ""


def _presented(authorization: str) -> bytes:
    """A bearer token, or the password that a browser asked for."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return value.strip().encode()
    try:
        if scheme.lower() == "basic":
            return base64.b64decode(value).partition(b":")[2]
        return b""
    except ValueError:
        return b""
