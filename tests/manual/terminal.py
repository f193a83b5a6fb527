"""Running a command as a reader does: on a terminal, in their own folder."""

import io
import json
import signal
import subprocess
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import httpx
import pytest

from openinvest.cli.main import run
from tests.support import COMMAND, Cli


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """The command line on `~/openInvest`, where `~` is the test's folder and the current one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("INVEST_HOME")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("VISUAL", "true")  # an editor that changes nothing
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("TTY_COMPATIBLE", "0")  # so that rich sends no colours
    return Cli(tmp_path / "openInvest")


class _Screen(io.TextIOWrapper):
    def isatty(self):
        return True


def type_in(arguments):
    """Run `openinvest`, and return its exit code and the lines that the terminal shows."""
    if "serve" in arguments:
        return _serve(arguments)
    screen = _Screen(io.BytesIO(), encoding="utf-8", write_through=True)
    with redirect_stdout(screen), redirect_stderr(screen):
        code = run(arguments)
    return code, _lines(screen.buffer.getvalue().decode())


def _serve(arguments):
    """Start the dashboard on a free port, load its first page and press Ctrl+C."""
    command = [COMMAND, *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            announcement = server.stdout.readline()
            url = json.loads(announcement)["url"]
            httpx.get(url, trust_env=False, timeout=60).raise_for_status()
            server.send_signal(signal.SIGINT)
            return server.wait(60), _lines(announcement)
        finally:
            server.kill()


def _lines(printed):
    printed = printed.replace(COMMAND, "/home/you/.local/share/uv/tools/openinvest/bin/openinvest")
    printed = printed.replace(str(Path.home()), "/home/you")
    return [line.rstrip() for line in printed.rstrip().splitlines()]
