"""The facts that the user's own rules read: broad funds, targets, classes, losses and lots.

A fact goes into a case only when a rule that is set reads it.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING

from openinvest.memory.preferences.rules_file import load_rules
from openinvest.memory.preferences.strategy_file import Strategy, load_strategy
from openinvest.model.accounts import EVERYTHING
from openinvest.model.activity import Action
from openinvest.model.classes import ASSET_CLASS
from openinvest.model.errors import InvestError
from openinvest.model.listings import standard_key
from openinvest.risk.case import Asset, Case, HeldLot
from openinvest.risk.own.broad import is_whole_market
from openinvest.risk.own.renames import under_later_names
from openinvest.risk.rules import Rules
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace

if TYPE_CHECKING:
    from openinvest.calc.ledger.lot_queue import Lot


def following_renames(portfolio: Portfolio, rules: Rules) -> Rules:
    """Give the rules as they bear on these books, in which tickers may have changed."""
    return under_later_names(rules, portfolio.quotes.renamed())


def rules_in_force(workspace: Workspace, portfolio: Portfolio) -> Rules:
    """Read the rules as the gate holds these books to them."""
    return following_renames(portfolio, load_rules(workspace.home.rules))


def is_broad_fund(portfolio: Portfolio, rules: Rules, symbol: str) -> bool:
    """Tell whether a symbol is a broad fund: by the user's lists, else by its stored category."""
    source = portfolio.instrument(symbol).price_symbol or symbol
    if rules.is_broad(symbol, source):
        return True
    info = portfolio.market.info(source)
    if not (info and info.industry and rules.may_be_broad(symbol, source)):
        return False
    return is_whole_market(info.industry, info.name or "")


def with_facts_of_the_books(portfolio: Portfolio, case: Case) -> Case:
    """Mark a case's unlisted broad funds, and give its assets their last losses and their lots."""
    rules = case.rules
    losses = {}
    if rules.is_set("cooling_off_days"):
        losses = _last_losses(portfolio)
    book = None
    if rules.is_set("min_holding_days"):
        book = portfolio.lot_book()
    assets = []
    for asset in case.assets:
        is_listed = rules.is_broad(asset.symbol, asset.proxy)
        broad = not is_listed and is_broad_fund(portfolio, rules, asset.symbol)
        lots: tuple[HeldLot, ...] = ()
        if book and rules.limit("min_holding_days", asset.symbol, asset.kind):
            lots = by_day(book.lots(asset.symbol))
        lost_on = losses.get(standard_key(asset.symbol))
        assets.append(replace(asset, broad=broad, sold_at_a_loss=lost_on, lots=lots))
    return replace(case, assets=tuple(assets))


def by_day(lots: Iterable["Lot"]) -> tuple[HeldLot, ...]:
    """Add up lots by the day that they were bought, oldest first."""
    units: dict[date, Decimal] = defaultdict(Decimal)
    for lot in lots:
        units[lot.acquired] += lot.units
    return tuple(HeldLot(day, units[day]) for day in sorted(units) if units[day])


def with_plan(workspace: Workspace, portfolio: Portfolio, case: Case) -> Case:
    """Give a case the user's targets, and its assets' classes where a target or limit names any.

    Targets only spare warnings, so a plan that cannot be read stops a check only if a class has
    a limit.
    """
    try:
        strategy = load_strategy(workspace.home.strategy)
        if strategy.target_classes or case.rules.classes:
            case = _with_classes(workspace, portfolio, case)
    except InvestError:
        if case.rules.classes:
            raise
        return case
    return replace(case, assets=tuple(_with_target(asset, strategy) for asset in case.assets))


def _with_target(asset: Asset, strategy: Strategy) -> Asset:
    for each in strategy.target_assets:
        if each.target_pct is not None and standard_key(each.symbol) == standard_key(asset.symbol):
            return replace(asset, band_top=_band_top(each.target_pct, strategy.band))
    return asset


def _band_top(target: Decimal, band_pct: Decimal) -> float:
    """Give the most that a weight can be, and be on target. A target of nothing has no band."""
    if not target:
        return 0.0
    return float(target + band_pct / 100)


def _with_classes(workspace: Workspace, portfolio: Portfolio, case: Case) -> Case:
    from openinvest.services.books.classes.classifier import classifier_of

    classifier = classifier_of(workspace, portfolio)
    tops = {}
    for by in classifier.dimensions():
        if targets := classifier.targets(by):
            tops[by] = {each.name: _band_top(each.target_pct, each.band_pct) for each in targets}
    names = {by: list(named) for by, named in tops.items()}
    if case.rules.classes:
        names.setdefault(ASSET_CLASS, []).extend(case.rules.classes)
    assets = []
    for asset in case.assets:
        classes = {}
        for by, wanted in names.items():
            found = classifier.as_written(asset.symbol, by)
            if found.shares:
                classes[by] = {name: float(found.share_in(name)) for name in wanted}
        assets.append(replace(asset, classes=classes))
    return replace(case, assets=tuple(assets), class_band_tops=tops)


def _last_losses(portfolio: Portfolio) -> dict[str, date]:
    """Find the last day that each security was sold at a loss, in any account, by its standard key.

    A loss is what the sale's receipt showed: its proceeds less its lots' cost, in its own currency.
    """
    gains: dict[tuple[date, str, int], Decimal] = defaultdict(Decimal)
    for each in portfolio.within(EVERYTHING).lot_book().disposals:
        if each.activity.action is Action.SELL:
            sale = (each.activity.day, each.symbol, id(each.activity))
            gains[sale] += each.proceeds - each.lot.cost
    losses: dict[str, date] = {}
    for (day, symbol, _), gain in sorted(gains.items()):
        if not gain.is_nan() and round(gain, 6) < 0:
            losses |= dict.fromkeys(map(standard_key, portfolio.quotes.names(symbol)), day)
    return losses
