"""One home, as one command sees it: its files, settings, clock and environment."""

import os
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from openinvest.memory.preferences.env_file import EnvFile, load_env
from openinvest.memory.preferences.language import chosen_wording
from openinvest.memory.storage.home import Home
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Command, Message, Wording

if TYPE_CHECKING:
    from openinvest.model.settings import Settings

DEFAULT_HOME = "~/openInvest"
_DATE = Message("date")


class Workspace:
    """A home, with the settings, clock and environment that it is used under.

    Settings are read once, so a long-lived program makes a new workspace for each request.
    `home` defaults to `INVEST_HOME`, then `~/openInvest`. `env` defaults to the process's.
    `loaded` has the portfolios read so far, by day, once `loading_once` has been asked for.
    """

    loaded: dict[date, Any] | None = None

    def __init__(
        self,
        home: str | Path | None = None,
        *,
        offline: bool = False,
        env: Mapping[str, str] | None = None,
    ) -> None:
        if env is None:
            env = os.environ
        self._env = dict(env)
        self._offline = offline
        root = home or self._env.get("INVEST_HOME", "").strip() or DEFAULT_HOME
        self.home = Home(Path(root).expanduser().absolute())

    @cached_property
    def env(self) -> Mapping[str, str]:
        """The environment over `<home>/.env`. Secrets live here and are never printed."""
        return self.env_file.values | self._env

    @cached_property
    def env_file(self) -> EnvFile:
        """`<home>/.env` alone, with the lines of it that could not be read."""
        return load_env(self.home.root / ".env")

    def loading_once(self) -> "Workspace":
        """Give a workspace for one request that only looks: all its reads share one loading."""
        if self.loaded is not None:
            return self
        still = copy(self)
        still.loaded = {}
        return still

    def loading_afresh(self) -> "Workspace":
        """Give a workspace whose every read loads the books, for work that changes them."""
        fresh = copy(self)
        fresh.loaded = None
        return fresh

    def apart(self) -> "Workspace":
        """Open this home under its own .env, taking only the clock from the environment."""
        clock = {key: value for key, value in self._env.items() if key == "INVEST_NOW"}
        return Workspace(self.home.root, offline=self._offline, env=clock)

    @property
    def offline(self) -> bool:
        flag = self.env.get("INVEST_OFFLINE", "").strip().lower()
        return self._offline or flag not in ("", "0", "false", "no", "off")

    @cached_property
    def wording(self) -> Wording:
        """The wording of the user's language. It never fails, since errors are told in it."""
        try:
            env = self.env
        except (InvestError, OSError):
            env = self._env
        return chosen_wording(self.home.user, env)

    @property
    def red_rises(self) -> bool:
        """Whether gains are red and losses green. Like `wording`, it never fails."""
        with suppress(InvestError, OSError):
            if self.settings.rise_colour != "auto":
                return self.settings.rise_colour == "red"
        return self.wording.language.startswith("zh")

    @property
    def settings(self) -> "Settings":
        return self._user[0]

    @property
    def settings_problems(self) -> list[Problem]:
        return [*self._user[1], *self.env_file.problems]

    @cached_property
    def _user(self) -> tuple["Settings", list[Problem]]:
        from openinvest.memory.preferences.settings_file import load_user, read_settings

        return read_settings(load_user(self.home.user), self.env)

    def now(self) -> datetime:
        """Give the time in the user's zone. `INVEST_NOW` pins it."""
        zone = None
        if self.settings.timezone:
            from zoneinfo import ZoneInfo

            zone = ZoneInfo(self.settings.timezone)
        pinned = self.env.get("INVEST_NOW", "").strip()
        if not pinned:
            return datetime.now().astimezone(zone)
        try:
            moment = datetime.fromisoformat(pinned)
        except ValueError:
            message = Message("INVEST_NOW {text!r} is not an ISO time", text=pinned[:40])
            hint = Message("Write it like 2025-04-03T18:00+08:00, or unset it.")
            raise InvestError(message, hint) from None
        if moment.tzinfo is None:
            if zone:
                return moment.replace(tzinfo=zone)
            return moment.astimezone()
        if zone:
            return moment.astimezone(zone)
        return moment

    def today(self) -> date:
        """Give the day in the user's zone."""
        return self.now().date()

    def day(self, given: date | str | None, what: str = _DATE) -> date:
        """Read the day given, or give today. A day in the future is refused."""
        from openinvest.model.dates import parse_day

        today = self.today()
        if given is None:
            return today
        day = parse_day(given, what)
        if day > today:
            message = Message("{what} {day} is in the future", what=what, day=day)
            raise InvestError(message, Message("Today is {today}.", today=today))
        return day

    def require_home(self) -> None:
        """Refuse a folder that has neither portfolio.md nor a ledger."""
        if not self.home.portfolio.exists() and not self.home.ledger.exists():
            raise InvestError(
                Message("there is no portfolio in {folder}", folder=self.home.root),
                Message(
                    "Run {command}, or name another folder with --home or INVEST_HOME.",
                    command=Command("init"),
                ),
            )
