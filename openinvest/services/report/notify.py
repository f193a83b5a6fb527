"""Delivering a message through Apprise, to the address in one home's own .env and no other."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from io import StringIO
from typing import Any
from urllib.parse import quote

from openinvest.memory.storage.files import read_text
from openinvest.model.errors import FileError, InvestError
from openinvest.services.books.workspace import Workspace

URL_VARIABLE = "INVEST_NOTIFY_URL"
_OLD_VARIABLES = ("EMAIL_SENDER", "EMAIL_PASSWORD", "DIGEST_EMAIL_TO")


@dataclass(frozen=True, slots=True)
class Message:
    """Mail gets `html`, if there is any, unless its URL says `format=text`. The rest get `text`."""

    title: str
    text: str
    html: str = ""


@dataclass(frozen=True, slots=True)
class Delivery:
    """`address` counts the home's URLs from 1. `service` is a name such as E-Mail, never a URL."""

    address: int
    service: str
    delivered: bool


def has_address(workspace: Workspace) -> bool:
    return bool(_addresses(workspace))


def check_address(workspace: Workspace) -> None:
    """Raise what `send` would raise before it sent anything."""
    _services(workspace)


def send(workspace: Workspace, message: Message, *, skip: Collection[int] = ()) -> list[Delivery]:
    """Try each of the home's addresses once, except those numbered in `skip`."""
    services = _services(workspace)
    return [
        Delivery(number, str(service.service_name), _deliver(service, message))
        for number, service in enumerate(services, 1)
        if number not in skip
    ]


def undelivered(workspace: Workspace, deliveries: list[Delivery]) -> InvestError | None:
    """The error to report if any delivery failed."""
    failed = [
        f"{each.service} (address {each.address})" for each in deliveries if not each.delivered
    ]
    hint = f"Check the connection, and {URL_VARIABLE} in {workspace.home.root / '.env'}."
    if failed:
        return InvestError(f"delivery failed: {', '.join(failed)}", hint)
    return None


def _addresses(workspace: Workspace) -> list[str]:
    """Read from the file alone: the process's environment is shared by every home it serves."""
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
        inherited = " One in the environment is not used." if URL_VARIABLE in os.environ else ""
        hint = f"Put {URL_VARIABLE}=<an Apprise URL> in {path}.{inherited}"
        raise InvestError("this home has no address to send to", hint)
    if workspace.offline:
        hint = "Leave out --offline and unset INVEST_OFFLINE."
        raise InvestError("nothing can be sent offline", hint)
    from apprise import Apprise
    from apprise.logger import quiet_logs

    with quiet_logs():  # its log lines quote the address
        services = [Apprise.instantiate(url) for url in urls]
    for number, service in enumerate(services, 1):
        if service is None:
            hint = "Write it like mailtos://USER:PASSWORD@gmail.com, with a space between URLs."
            raise FileError(path, None, f"address {number} is not an Apprise URL", hint)
    return services


def _deliver(service: Any, message: Message) -> bool:
    from apprise import Apprise, NotifyFormat, OverflowMode
    from apprise.logger import quiet_logs
    from apprise.plugins.email import NotifyEmail

    is_mail = isinstance(service, NotifyEmail)
    if not is_mail and service.overflow_mode == OverflowMode.UPSTREAM:
        service.overflow_mode = OverflowMode.SPLIT  # else a long report is refused or cut
    takes_html = is_mail and service.resolve_format(NotifyFormat.HTML) == NotifyFormat.HTML
    rich = takes_html and bool(message.html)
    with quiet_logs():
        result = Apprise(service).notify(
            message.html if rich else message.text,
            " ".join(message.title.split()),
            body_format=NotifyFormat.HTML if rich else NotifyFormat.TEXT,
            interpret_escapes=False,
        )
    return bool(result)
