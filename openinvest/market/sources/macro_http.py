"""One request to a source of macro series."""

import math
from typing import Any

import httpx

from openinvest.market.sources.provider import (
    FAILED,
    NOT_FOUND,
    RATE_LIMITED,
    TIMEOUT_SECONDS,
    FetchError,
    routed,
)


def ask(source: str, method: str, url: str, relay: str, **options: Any) -> httpx.Response:
    """A successful response, or `FetchError`. No redirect is followed, so a token stays put."""
    try:
        response = httpx.request(method, routed(url, relay), timeout=TIMEOUT_SECONDS, **options)
    except httpx.HTTPError:
        raise FetchError(FAILED, f"{source} could not be reached") from None
    if response.status_code == 429:
        raise FetchError(RATE_LIMITED, f"{source} is limiting requests")
    if response.status_code == 404:
        raise FetchError(NOT_FOUND, f"{source} has no such series")
    if response.status_code != 200:
        raise FetchError(FAILED, f"{source} answered {response.status_code}")
    return response


def finite(value: Any) -> float:
    """A number from a source's text. Raises `ValueError` or `TypeError`."""
    if not math.isfinite(number := float(value)):
        raise ValueError("not a finite number")
    return number
