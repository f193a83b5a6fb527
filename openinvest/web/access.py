"""The headers that keep a page to itself."""

from openinvest import moved

__getattr__ = moved.old_names(__name__)

EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
"""Plotly adds its rules to an empty style element, which this hash of no text admits."""

ASK_FOR_TOKEN = {"WWW-Authenticate": 'Basic realm="openinvest", charset="UTF-8"'}
"""With a 401, this makes a browser ask for a password."""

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
