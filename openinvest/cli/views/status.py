"""The portfolio at a glance."""

from collections.abc import Callable
from decimal import Decimal

from rich.console import Console
from rich.table import Table
from rich.text import Text

from openinvest.cli.tables import change, money, percent, quantity, table, text
from openinvest.model.money import cash_text, rounded, tidy
from openinvest.services.valuation.holding_status import HoldingStatus
from openinvest.services.valuation.status import Status

_WIDE = 118


def status(console: Console, result: Status) -> None:
    total = text(f"{cash_text(result.total_assets, result.base_currency)}", "bold")
    incomplete = text("" if result.complete else "  incomplete: see below", "yellow")
    console.print(text("Total ") + total + text(f" on {result.as_of}") + incomplete)
    if not result.all_holdings and not result.cash.all_currencies:
        command = f"openinvest deposit -c {result.base_currency} -a 10000"
        console.print(text(f"Nothing here yet. Start with `{command}`, or edit portfolio.md."))
        return
    if result.all_holdings:
        console.print()
        console.print(_holdings(result, wide=console.width >= _WIDE))
    console.print()
    console.print(_cash(result))
    console.print()
    for line in _footnotes(result):
        console.print(line)


def _holdings(result: Status, *, wide: bool) -> Table:
    """A narrow terminal leaves out the name, the cost and the parts of the profit."""
    base = result.base_currency
    columns: dict[str, Callable[[HoldingStatus], object]] = {
        "Holding": lambda h: h.symbol + (" (watched)" if h.is_tracking_only else ""),
        "Name": lambda h: h.display_name or "",
        ">Units": lambda h: quantity(tidy(rounded(h.units, 8 if h.units < 1 or wide else 4))),
        ">Avg cost": lambda h: _price(h.avg_cost),
        ">Price": lambda h: f"{_price(h.current_price)} {h.cost_currency}",
        ">Day": _day,
        f">Value {base}": lambda h: money(h.market_value_base),
        ">Weight": lambda h: percent(h.weight_pct, 1),
        f">Profit {base}": lambda h: change(h.pnl_base),
        ">of it FX": lambda h: change(h.pnl_currency_base or None),
    }
    unneeded = set() if wide else {"Name", ">Avg cost", ">of it FX"}
    unneeded |= set() if any(h.display_name for h in result.all_holdings) else {"Name"}
    unneeded |= set() if any(h.pnl_currency_base for h in result.all_holdings) else {">of it FX"}
    shown = {heading: cell for heading, cell in columns.items() if heading not in unneeded}
    return table(
        "", list(shown), [[cell(h) for cell in shown.values()] for h in result.all_holdings]
    )


def _price(price: Decimal | None) -> str:
    """Two decimals, or four significant digits for a small price."""
    if price is None or price >= 10 or price == rounded(price):
        return money(price)
    return quantity(rounded(price, 3 - price.adjusted()))


def _day(holding: HoldingStatus) -> Text:
    if holding.source in (None, "last_trade"):
        return text("no price", "yellow")
    if holding.is_stale:
        return text(f"{holding.price_age_days}d old", "yellow")
    return change(holding.day_change_pct, "%")


def _cash(result: Status) -> Table:
    rows = [
        ("Cash", cash_text(amount, currency), money(result.cash.in_base.get(currency, 0)))
        for currency, amount in result.cash.all_currencies.items()
    ]
    rows += [
        (f"Order {o['order_id'][:8]} for {o['symbol']}", cash_text(o["amount"], o["currency"]), "")
        for o in result.pending_fund_orders
    ]
    return table("", ["", ">Balance", f">Value {result.base_currency}"], rows)


def _footnotes(result: Status) -> list[Text]:
    returns = result.performance
    figures = {"30 days": returns.twr_30d, "this year": returns.twr_ytd, "in all": returns.twr_all}
    parts = [
        change(value, "%") + text(f" {label}")
        for label, value in figures.items()
        if value is not None
    ]
    lines = [text("TWR ") + text(", ").join(parts)] if parts else []
    if returns.xirr is not None:
        lines[0] += text("; XIRR ") + change(returns.xirr, "%")
    lines.append(text(result.income_30d.line))
    days = sorted(
        {h.last_updated for h in result.all_holdings if h.last_updated and not h.is_stale}
    )
    if days:
        lines.append(
            text(f"Prices from {days[0]}" + (f" to {days[-1]}" if days[1:] else ""), "dim")
        )
    for h in result.all_holdings:
        if h.sell_value is not None and h.sell_value != h.market_value:
            lines.append(
                text(f"Selling {h.symbol} would fetch {cash_text(h.sell_value, h.cost_currency)}")
            )
        lines += [text(f"{h.symbol}: {a.text}", "yellow") for a in h.alerts if a.breached]
    return lines
