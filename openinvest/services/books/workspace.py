"""One home, as one command sees it: its files, settings, clock and environment."""

import os
from collections.abc import Mapping
from datetime import date, datetime, tzinfo
from functools import cached_property
from io import StringIO
from pathlib import Path
from zoneinfo import ZoneInfo

from openinvest.memory.preferences.settings_file import load_user, read_settings
from openinvest.memory.storage.files import read_text
from openinvest.memory.storage.home import Home
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError, Problem
from openinvest.model.settings import Settings

DEFAULT_HOME = "~/openInvest"


class Workspace:
    """Settings are read once, so a long-lived program makes a new workspace for each request.

    `home` defaults to `INVEST_HOME`, then `~/openInvest`. `env` defaults to the process's.
    """

    def __init__(
        self,
        home: str | Path | None = None,
        *,
        offline: bool = False,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._env = dict(os.environ if env is None else env)
        self._offline = offline
        root = home or self._env.get("INVEST_HOME", "").strip() or DEFAULT_HOME
        self.home = Home(Path(root).expanduser().absolute())

    @cached_property
    def env(self) -> Mapping[str, str]:
        """The environment over `<home>/.env`. Secrets live here and are never printed."""
        path = self.home.root / ".env"
        if not path.is_file():
            return self._env
        from dotenv import dotenv_values

        saved = dotenv_values(stream=StringIO(read_text(path)), interpolate=False)
        return {key: value for key, value in saved.items() if value is not None} | self._env

    @property
    def offline(self) -> bool:
        flag = self.env.get("INVEST_OFFLINE", "").strip().lower()
        return self._offline or flag not in ("", "0", "false", "no", "off")

    @property
    def settings(self) -> Settings:
        return self._user[0]

    @property
    def settings_problems(self) -> list[Problem]:
        return self._user[1]

    @cached_property
    def _user(self) -> tuple[Settings, list[Problem]]:
        return read_settings(load_user(self.home.user), self.env)

    def now(self) -> datetime:
        """The time in the user's zone. `INVEST_NOW` pins it."""
        zone: tzinfo | None = ZoneInfo(self.settings.timezone) if self.settings.timezone else None
        pinned = self.env.get("INVEST_NOW", "").strip()
        if not pinned:
            return datetime.now().astimezone(zone)
        try:
            moment = datetime.fromisoformat(pinned)
        except ValueError:
            hint = "Write it like 2025-04-03T18:00+08:00, or unset it."
            raise InvestError(f"INVEST_NOW {pinned[:40]!r} is not an ISO time", hint) from None
        if moment.tzinfo is None:
            if zone:
                return moment.replace(tzinfo=zone)
            return moment.astimezone()
        if zone:
            return moment.astimezone(zone)
        return moment

    def today(self) -> date:
        return self.now().date()

    def day(self, given: date | str | None, what: str = "date") -> date:
        """The day given, or today. A day in the future is refused."""
        today = self.today()
        day = today if given is None else parse_day(given, what)
        if day > today:
            raise InvestError(f"{what} {day} is in the future", f"Today is {today}.")
        return day

    def require_home(self) -> None:
        if not self.home.portfolio.exists() and not self.home.ledger.exists():
            raise InvestError(
                f"there is no portfolio in {self.home.root}",
                "Run `openinvest init`, or name another folder with --home or INVEST_HOME.",
            )
