"""What a write answered."""

from decimal import Decimal

from rich.console import Console

from openinvest.cli.tables import change, pairs, text
from openinvest.model.money import cash_text, grouped
from openinvest.services.books.receipt import Receipt

_MONEY = {
    "cost": "Cost",
    "proceeds": "Proceeds",
    "net_cash": "Net cash",
    "excess_over_cost": "Gain beyond cost",
    "new_balance": "Cash now",
}
_OTHER = {
    "rate": "Rate",
    "remaining_units": "Units left",
    "total_units": "Units now",
    "avg_cost": "Average cost",
    "cost_fraction": "Share of cost moved",
    "order_id": "Order",
    "nav_date": "Prices on",
    "expected_confirm_date": "Expected by",
}


def receipt(console: Console, result: Receipt) -> None:
    facts = result.facts
    if result.id and result.status == "ok":
        console.print(text("Booked: ", "bold green") + text(result.summary))
    elif result.status == "ok":
        console.print(
            text("Not written: " if result.dry_run else "", "bold") + text(result.summary)
        )
    else:
        console.print(text(result.summary, "bold red" if result.status == "refused" else "yellow"))
    rows: list[tuple[str, object]] = [("Date", result.trade_date)] if result.trade_date else []
    rows += [("Id", result.id)] if result.id else []
    if facts.get("realized_gain") is not None:
        rows.append(
            ("Realised gain", change(facts["realized_gain"], f" {facts.get('currency', '')}"))
        )
    shown = {key: value for key, value in facts.items() if value is not None}
    if "units_effect" in shown or "to_symbol" in shown:
        shown["total_units"] = shown["units"]
    rows += [(label, _figure(shown[key])) for key, label in _OTHER.items() if key in shown]
    rows += [
        (label, cash_text(shown[key], shown.get("currency", "")))
        for key, label in _MONEY.items()
        if key in shown
    ]
    rows += [("Replaced", line) for line in facts.get("replaced", ())]
    if rows and result.status != "refused":
        console.print(pairs(rows))
    if result.risk:
        from openinvest.cli.views.risk import verdict

        verdict(console, result.risk)
    if "hint" in facts:
        console.print(text(facts["hint"]))


def _figure(value: object) -> object:
    if isinstance(value, Decimal):
        return grouped(value)
    return value
