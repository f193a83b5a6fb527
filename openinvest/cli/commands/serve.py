"""`serve`, which stays up."""

import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

from openinvest.cli.call import Call
from openinvest.cli.running import Values, named_homes
from openinvest.model.errors import FileError
from openinvest.model.jsontext import dumps
from openinvest.model.messages import Joined, Message, sentences, worded
from openinvest.operations.listening import Listener
from openinvest.operations.operation import Operation
from openinvest.services.books.workspace import Workspace
from openinvest.web.server import Dashboard, SharedDashboard


def serve(call: Call, operation: Operation, values: Values) -> None:
    """Serve the dashboard of one home or of several, until the user stops it."""
    by_folder = {each.home.root.resolve(): each for each in named_homes(call, values)}
    homes = list(by_folder.values())
    address = (values["host"], values["port"], tuple(values["allow_host"] or ()))
    server: Dashboard | SharedDashboard
    if len(homes) > 1:
        with _faults_told_to_their_owners(call, homes):
            server = SharedDashboard(homes, *address, allow_writes=values["allow_writes"])
    else:
        server = Dashboard(homes[0], *address, allow_writes=values["allow_writes"])
    call.print_text(_announcement(call, server, homes))
    _run(call, server, in_browser=values["open"])


def serve_sample(call: Call, root: Path) -> None:
    """Open the sample in the browser, on a free port, since the user's own may be served too."""
    sample = Workspace(root).apart()
    server = Dashboard(sample, port=0)
    call.print_text(_announcement(call, server, [sample]))
    _run(call, server, in_browser=True)


@contextmanager
def _faults_told_to_their_owners(call: Call, homes: list[Workspace]) -> Iterator[None]:
    """Have a fault in one home's .env told in that home's language."""
    try:
        yield
    except FileError as error:
        for home in homes:
            if Path(error.file).parent == home.home.root:
                call.wording = home.wording
        raise


def _run(call: Call, server: Listener, *, in_browser: bool) -> None:
    call.stay_up()
    if in_browser:
        Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()


def _announcement(call: Call, server: Dashboard | SharedDashboard, homes: list[Workspace]) -> str:
    roots = [str(each.home.root) for each in homes]
    if not call.for_people:
        return dumps(
            {"status": "ok", "url": server.url, "needs_token": server.needs_token, "homes": roots}
        )
    where = Message("The dashboard is at {url} until you press Ctrl+C.", url=server.url)
    if not server.needs_token:
        return where
    sign_in = Message("Sign in with any name, and the token as password.")
    if len(homes) == 1:
        return sentences(where, sign_in)
    return Joined("\n", [sentences(where, sign_in), *map(_own_line, homes)])


def _own_line(home: Workspace) -> str:
    """Say, in a home's own language, which token opens it."""
    line = Message("{home} opens with the token in its own .env.", home=home.home.root)
    return worded(line, home.wording)
