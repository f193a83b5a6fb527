"""strategy.md's price alerts, for every tracked symbol, held or not."""

from dataclasses import dataclass
from datetime import date

from openinvest.calc.judgments.rules import figure
from openinvest.calc.prices.alerts import Alert, check_alerts
from openinvest.calc.valuation.attribution import DayMove, last_move
from openinvest.calc.valuation.returns import percent
from openinvest.memory.preferences.strategy_file import Strategy
from openinvest.model.money import grouped, round_price, rounded
from openinvest.services.books.portfolio import Portfolio

_BREACHES = {
    "price_above": "is at {price}, at or above your line of {line}",
    "price_below": "is at {price}, at or below your line of {line}",
    "day_rise_pct": "rose {reading}% in a day to {price}; your line is {line}%",
    "day_drop_pct": "fell {reading}% in a day to {price}; your line is {line}%",
    "drawdown_from_cost_pct": "is at {price}, {reading}% under its cost; your line is {line}%",
}


@dataclass(frozen=True, slots=True)
class PriceAlert:
    """`day` is that of the close it was checked against. `message` is set unless it is clear."""

    symbol: str
    day: date | None
    alert: Alert
    message: str


def price_alerts(portfolio: Portfolio, strategy: Strategy) -> list[PriceAlert]:
    found = []
    for asset in strategy.target_assets:
        lines = {rule: float(line) for rule, line in asset.alerts if line is not None}
        found += _check(portfolio, asset.symbol, lines) if lines else []
    return found


def _check(portfolio: Portfolio, symbol: str, lines: dict[str, float]) -> list[PriceAlert]:
    prices = portfolio.quotes.prices(symbol)
    position = portfolio.state.positions.get(symbol)
    day = prices.closes.dated_on(portfolio.day)
    move = last_move(symbol, portfolio.quotes, portfolio.day)
    price = prices.on(portfolio.day) if day else None
    change = percent(move.growth - 1, 4) if isinstance(move, DayMove) else None
    listed = portfolio.books.snapshot.holding(symbol)
    cost = position.avg_cost if position and position.units else listed and listed.avg_cost
    shown = f"{grouped(figure(price or 0))} {portfolio.instrument(symbol).currency}".strip()

    def message(alert: Alert) -> str:
        line = grouped(round_price(alert.threshold))
        if alert.current is None:
            lack = move if isinstance(move, str) else "no cost"
            return f"{symbol}'s alert {alert.rule} {line} cannot be checked: {lack}"
        text = _BREACHES[alert.rule].format(price=shown, line=line, reading=rounded(alert.current))
        if alert.breached:
            return f"{symbol} {text} ({day})"
        return ""

    alerts = check_alerts(lines, price, change, cost or None)
    return [PriceAlert(symbol, day, alert, message(alert)) for alert in alerts]
