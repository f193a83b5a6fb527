"""Delivering a message through Apprise, to the address in one home's own .env and no other."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any
from urllib.parse import quote

from openinvest.memory.storage.files import read_text
from openinvest.model import messages
from openinvest.model.errors import FileError, InvestError
from openinvest.services.books.workspace import Workspace

URL_VARIABLE = "INVEST_NOTIFY_URL"
_OLD_VARIABLES = ("EMAIL_SENDER", "EMAIL_PASSWORD", "DIGEST_EMAIL_TO")


@dataclass(frozen=True, slots=True)
class Notification:
    """What is sent to each address.

    Mail gets `html`, if there is any, unless its URL says `format=text`. The rest get `text`.
    """

    title: str
    text: str
    html: str = ""


Message = Notification
"""The released name of `Notification`."""


@dataclass(frozen=True, slots=True)
class Delivery:
    """How sending to one address went.

    `address` counts the home's URLs from 1. `service` is a name such as E-Mail, never a URL.
    """

    address: int
    service: str
    delivered: bool


def has_address(workspace: Workspace) -> bool:
    """Tell whether the home's .env names anywhere to send to."""
    return bool(_addresses(workspace))


def check_address(workspace: Workspace) -> None:
    """Raise what `send` would raise before it sent anything."""
    _services(workspace)


def send(
    workspace: Workspace, message: Notification, *, skip: Collection[int] = ()
) -> list[Delivery]:
    """Try each of the home's addresses once, except those numbered in `skip`."""
    services = _services(workspace)
    return [
        Delivery(number, str(service.service_name), _deliver(service, message))
        for number, service in enumerate(services, 1)
        if number not in skip
    ]


def undelivered(workspace: Workspace, deliveries: list[Delivery]) -> InvestError | None:
    """Make the error to report if any delivery failed."""
    failed = [
        messages.Message("{service} (address {number})", service=each.service, number=each.address)
        for each in deliveries
        if not each.delivered
    ]
    if not failed:
        return None
    reason = messages.Message("delivery failed: {addresses}", addresses=messages.listed(failed))
    hint = messages.Message(
        "Check the connection, and {variable} in {file}.",
        variable=URL_VARIABLE,
        file=workspace.home.root / ".env",
    )
    return InvestError(reason, hint)


def _addresses(workspace: Workspace) -> list[str]:
    """Read the addresses from .env alone, since a process's homes all share its environment."""
    from dotenv import dotenv_values

    path = workspace.home.root / ".env"
    if not path.is_file():
        return []
    saved = dotenv_values(stream=StringIO(read_text(path)), interpolate=False)
    if URL_VARIABLE in saved:
        return (saved[URL_VARIABLE] or "").split()
    sender, password, to = (quote((saved.get(key) or "").strip(), "") for key in _OLD_VARIABLES)
    domain = sender.rpartition("%40")[2]
    if not (sender and password):
        return []
    return [f"mailtos://{sender}:{password}@{domain}?from={sender}&to={to or sender}"]


def _services(workspace: Workspace) -> list[Any]:
    path = workspace.home.root / ".env"
    urls = _addresses(workspace)
    if not urls:
        raise _no_address(path)
    if workspace.offline:
        hint = messages.Message(
            "Leave out {flag} and unset INVEST_OFFLINE.", flag=messages.Flag("offline")
        )
        raise InvestError(messages.Message("nothing can be sent offline"), hint)
    from apprise import Apprise
    from apprise.logger import quiet_logs

    with quiet_logs():  # its log lines quote the address
        services = [Apprise.instantiate(url) for url in urls]
    for number, service in enumerate(services, 1):
        if service is None:
            reason = messages.Message("address {number} is not an Apprise URL", number=number)
            hint = messages.Message(
                "Write it like mailtos://USER:PASSWORD@gmail.com, with a space between URLs."
            )
            raise FileError(path, None, reason, hint)
    return services


def _no_address(env_file: Path) -> InvestError:
    hint: str = messages.Message(
        "Put {variable}=<an Apprise URL> in {file}.", variable=URL_VARIABLE, file=env_file
    )
    if URL_VARIABLE in os.environ:
        hint = messages.sentences(hint, messages.Message("One in the environment is not used."))
    return InvestError(messages.Message("this home has no address to send to"), hint)


def _deliver(service: Any, message: Notification) -> bool:
    from apprise import Apprise, NotifyFormat, OverflowMode
    from apprise.logger import quiet_logs
    from apprise.plugins.email import NotifyEmail

    is_mail = isinstance(service, NotifyEmail)
    if not is_mail and service.overflow_mode == OverflowMode.UPSTREAM:
        service.overflow_mode = OverflowMode.SPLIT  # else a long report is refused or cut
    takes_html = is_mail and service.resolve_format(NotifyFormat.HTML) == NotifyFormat.HTML
    body = message.text
    body_format = NotifyFormat.TEXT
    if takes_html and message.html:
        body = message.html
        body_format = NotifyFormat.HTML
    with quiet_logs():
        result = Apprise(service).notify(
            str(body),
            " ".join(message.title.split()),
            body_format=body_format,
            interpret_escapes=False,
        )
    return bool(result)
