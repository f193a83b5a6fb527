"""strategy.md's price alerts, for every tracked symbol, held or not."""

from dataclasses import dataclass
from datetime import date

from openinvest import moved
from openinvest.calc.prices.alerts import Alert, check_alerts
from openinvest.calc.prices.day_move import DayMove, last_move
from openinvest.memory.preferences.strategy_file import Strategy
from openinvest.model.messages import Message
from openinvest.model.money import grouped, price_text, round_price, rounded_or_none
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import strategy_as_held, symbols_of
from openinvest.services.valuation.holding_status import alert_lines, average_cost


@dataclass(frozen=True, slots=True)
class PriceAlert:
    """An alert, checked against the close of `day`. `message` is set unless it is clear."""

    symbol: str
    day: date | None
    alert: Alert
    message: str


@moved.portfolio_was_account
def price_alerts(portfolio: Portfolio, strategy: Strategy) -> list[PriceAlert]:
    """Check every alert line against its symbol's last close."""
    found = []
    as_held, _ = strategy_as_held(symbols_of(portfolio), strategy)
    for asset in as_held.target_assets:
        if lines := alert_lines(asset):
            found += _check(portfolio, asset.symbol, lines)
    return found


def _check(portfolio: Portfolio, symbol: str, lines: dict[str, float]) -> list[PriceAlert]:
    prices = portfolio.quotes.prices(symbol)
    day = prices.closes.dated_on(portfolio.day)
    price = None
    if day:
        price = prices.on(portfolio.day)
    move = last_move(symbol, portfolio.quotes, portfolio.day)
    change = None
    lack: str = Message("no cost")
    if isinstance(move, DayMove):
        change = move.change_pct
    else:
        lack = move
    currency = portfolio.instrument(symbol).currency
    quoted = f"{price_text(price, currency)} {currency}".strip()
    found = []
    for alert in check_alerts(lines, price, change, average_cost(portfolio, symbol)):
        message = ""
        if alert.current is None:
            message = _unchecked(symbol, alert, lack)
        elif alert.breached:
            message = _breach(symbol, alert, quoted, day)
        found.append(PriceAlert(symbol, day, alert, message))
    return found


def _unchecked(symbol: str, alert: Alert, lack: str) -> Message:
    return Message(
        "{symbol}'s alert {rule} {line} cannot be checked: {reason}",
        symbol=symbol,
        rule=alert.rule,
        line=grouped(round_price(alert.threshold)),
        reason=lack,
    )


def _breach(symbol: str, alert: Alert, price: str, day: date | None) -> Message:
    facts = {
        "symbol": symbol,
        "price": price,
        "line": grouped(round_price(alert.threshold)),
        "reading": rounded_or_none(alert.current),
        "day": day,
    }
    if alert.rule == "price_above":
        return Message("{symbol} is at {price}, at or above your line of {line} ({day})", **facts)
    if alert.rule == "price_below":
        return Message("{symbol} is at {price}, at or below your line of {line} ({day})", **facts)
    if alert.rule == "day_rise_pct":
        return Message(
            "{symbol} rose {reading}% in a day to {price}; your line is {line}% ({day})", **facts
        )
    if alert.rule == "day_drop_pct":
        return Message(
            "{symbol} fell {reading}% in a day to {price}; your line is {line}% ({day})", **facts
        )
    return Message(
        "{symbol} is at {price}, {reading}% under its cost; your line is {line}% ({day})", **facts
    )
