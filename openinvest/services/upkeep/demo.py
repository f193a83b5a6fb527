"""`demo`: a separate home with made-up symbols and prices, built through the ordinary commands."""

import math
import random
import tempfile
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from openinvest.languages.habits import is_chinese
from openinvest.memory.documents.document import Document
from openinvest.memory.preferences.classes_file import add_classes, classes_path
from openinvest.model.errors import InvestError
from openinvest.model.messages import ENGLISH, Command, Flag, Message
from openinvest.model.options import WriteOptions
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.workspace import Workspace
from openinvest.services.planning.goals import set_goal
from openinvest.services.planning.strategy_edits import set_allocations
from openinvest.services.pricing.importing import import_prices
from openinvest.services.recording.trading import BuyRequest, buy
from openinvest.services.upkeep.demo_memory import add_memory
from openinvest.services.upkeep.samples.dollars import IN_DOLLARS
from openinvest.services.upkeep.samples.sample import SESSIONS, Sample, Series, Stage
from openinvest.services.upkeep.samples.yuan import IN_YUAN
from openinvest.services.upkeep.setup import init
from openinvest.services.valuation.status import Status, status

NOTICE = Message("This is a sample: every symbol, price and trade in it is made up.")
_Closes = dict[str, list[float]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Demo:
    """The sample home, a buy that its rules refused, and commands to try on it."""

    status: str = "ok"
    notice: str = NOTICE
    home: Path
    portfolio: Status
    refused_command: str
    refused_buy: Receipt
    next_steps: list[str]


def demo(workspace: Workspace, folder: str | Path | None = None) -> Demo:
    """Build the sample in `folder`, which must be empty, or in a new temporary one.

    Only the clock and the language are taken from `workspace`; its home is never touched.
    """
    root = Path(folder or tempfile.mkdtemp(prefix="openinvest-demo-")).expanduser().absolute()
    if root.exists() and any(root.iterdir()):
        hint = Message("Name a new folder, or leave {flag} out.", flag=Flag("dir"))
        raise InvestError(Message("{folder} is not empty", folder=root), hint)
    now = workspace.now()
    sample = Workspace(root, offline=True, env={"INVEST_NOW": now.isoformat()})
    story = IN_DOLLARS
    if is_chinese(workspace.wording):
        story = IN_YUAN
    init(
        sample,
        base_currency=story.base_currency,
        benchmark=story.benchmark,
        name=story.name,
        language=_language(workspace),
    )
    (root / ".env").write_text("INVEST_OFFLINE=1\n")
    (root / ".env").chmod(0o600)
    sample = Workspace(root, env={"INVEST_NOW": now.isoformat()})
    days = _weekdays(now.date())
    closes = _store_prices(sample, days, story)
    story.book(Stage(sample, days, closes))
    add_classes(classes_path(sample.home), story.classes)
    set_allocations(sample, classes=story.targets)
    amount, years = story.goal
    set_goal(sample, amount, date(now.year + years, 12, 31), yearly_return="4%")
    portfolio = Document.load(sample.home.portfolio)
    portfolio.body += f"\n{story.notice}\n"
    portfolio.save()
    add_memory(sample, days, closes, story)
    return _shown(sample, story, closes[story.tempting][-1])


def _language(workspace: Workspace) -> str | None:
    """Name the language that the sample should keep, unless that is the default."""
    if workspace.wording.language == ENGLISH.language:
        return None
    return workspace.wording.language


def _shown(sample: Workspace, story: Sample, price: float) -> Demo:
    """Try a buy that the rules refuse, and gather what to show."""
    units = round(story.too_much / price / story.lot) * story.lot
    request = BuyRequest(story.tempting, units, price, external=True)
    refused = buy(sample, request, WriteOptions(account=story.account))
    in_sample = Command("", home=sample.home.root)
    tried = [f"{in_sample} {each.format(price=price)}" for each in story.tried]
    return Demo(
        home=sample.home.root,
        portfolio=status(sample),
        refused_command=Command(
            "buy", story.tempting, units, price, external=True, account=story.account
        ),
        refused_buy=refused,
        next_steps=[*tried, f"{in_sample} serve --open", Command("init")],
    )


def _weekdays(last: date) -> list[date]:
    days = (last - timedelta(back) for back in range(2 * SESSIONS))
    return [day for day in days if day.weekday() < 5][:SESSIONS][::-1]


def _store_prices(sample: Workspace, days: list[date], story: Sample) -> _Closes:
    """Store random walks that share a market factor, each bent to end at its last price."""
    dice = random.Random(11)
    closes = {}
    market = [dice.gauss(0, 1) for _ in days]
    path = sample.home.root / "made-up-prices.csv"
    for symbol, (*_, currency, first, last, spread) in story.series.items():
        steps = [spread * (0.6 * shared + 0.8 * dice.gauss(0, 1)) for shared in market]
        drift = (math.log(last / first) - sum(steps)) / len(days)
        places = _places(story.series[symbol])
        level = float(first)
        walk = []
        for step in steps:
            level *= math.exp(step + drift)
            walk.append(round(level, places))
        bars = (
            f"{day},{close * (1 + spread):.4f},{close * (1 - spread):.4f},{close},2000000"
            for day, close in zip(days, walk, strict=True)
        )
        path.write_text("\n".join(["Date,High,Low,Close,Volume", *bars]))
        import_prices(sample, path, symbol, currency=currency)
        closes[symbol] = walk
    path.unlink()
    return closes


def _places(series: Series) -> int:
    """Count a price's decimals: rates and NAVs have four, and listings of a few yuan three."""
    if series.kind in ("", "fund"):
        return 4
    if series.first < 10:
        return 3
    return 2
