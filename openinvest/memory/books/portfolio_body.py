"""The tables in portfolio.md's body. They hold no market prices, so diffs stay quiet."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import TYPE_CHECKING

from openinvest.languages import every_wording, is_worded_from
from openinvest.memory.storage.markdown import BEGIN, END, heading, table_lines
from openinvest.model.errors import InvestError
from openinvest.model.messages import Joined, Message, Term, worded
from openinvest.model.money import amount_text, grouped, parse_number, round_cash
from openinvest.model.snapshot import Holding, Snapshot
from openinvest.model.state import FundOrder

if TYPE_CHECKING:
    from openinvest.calc.ledger.division import Division

_CASH = heading(Message("Cash"))
_HOLDINGS = heading(Message("Holdings"))
_ORDERS = heading(Message("Pending fund orders"))
_BY_ACCOUNT = heading(Message("By account"))
_TRACKING_ONLY = Message("(tracking only)")
_NOTHING = Message("Nothing yet.")
_NOTICE = Joined(
    "",
    [
        "_",
        Message("These tables are generated. To change a figure, edit it at the top of this file."),
        "_",
    ],
)
_OURS = ("", _CASH, _HOLDINGS, _BY_ACCOUNT, _ORDERS, _NOTHING, _NOTICE)
_CURRENCY = Message("Currency")
_COST = Message("Average cost")
# These are compiled on use, which only a 0.67 file needs.
_OLD_HEADING = r"# 当前持仓|## (现金|持仓|说明|(在途申购|追踪仓)(（.*）)?)"
_NUMBER = r"-?\d[\d,.]*(e[+-]\d+)?"
_OLD_LINE = (
    rf"- \*\*[A-Z]{{3,5}}( 现金)?\*\*: [¥$]?{_NUMBER}"
    rf"|- \*\*.*\*\* \(`[^`]+`\): {_NUMBER}( [^，（]{{0,8}})?"
    rf"(，均价 {_NUMBER} [A-Za-z]+/[^（]{{0,8}})?(（渠道 .*）)?"
    rf"|- \*\*.*\*\* \(\S+\): {_NUMBER} .{{0,8}} @ avg {_NUMBER} [A-Za-z]+ \[.*\]"
    r"|- 🔍 \*\*.*\*\* \(`[^`]+`\)"
    r"|- `FUND:\d+`: .*下单 .*确认"
    r"|- [(（]无[)）]|（暂无持仓）"
    r"|(_schema_version: 2_\s+)?此文件由 daily_report [\w /]+自动更新(。|；不要手动编辑。)"
    r"|不要手动编辑——如需调整，请走 GUI / NapCat /cmd 命令。"
    r"|(由 onboarding 写入。之后)?通过 .{1,40}调整，不要手动编辑 frontmatter。"
)


def rewritten_body(
    body: str, snapshot: Snapshot, newline: str, division: "Division | None" = None
) -> str:
    """Redraw the tables between the markers, keeping every line of the user's.

    They are drawn in the language that is spoken, and known again in any.
    A note typed between the markers moves to just below them. A body with no markers gets them
    at its top, in place of the sections that 0.67 generates.
    """
    block = newline.join([BEGIN, *_tables(snapshot, division), END])
    before, found, after = body.partition(END)
    above, begun, inside = before.rpartition(BEGIN)
    if not (found and begun):
        if own := _without_old_sections(body):
            return block + newline + newline + own
        return block + newline
    prose = [line for line in inside.splitlines() if not line.startswith("|")]
    notes = [line for line in prose if not is_worded_from(line.strip(), _OURS)]
    if notes:
        block = newline.join([block, "", *notes])
    return above + block + after


def table_figures(body: str) -> list[tuple[str, bool, Decimal]]:
    """Read the tables back: each name, whether it is cash, and its balance or units.

    A row is told by its shape, which every language shares. A fund order's has no figure there.
    """
    if BEGIN not in body or END not in body:
        return []
    inside = body.partition(END)[0].rpartition(BEGIN)[2]
    found = []
    for line in inside.splitlines():
        cells = _cells(line)
        if len(cells) in (2, 5) and not _is_tracked(cells[1], inside):
            with suppress(InvestError):
                name = _name(cells[0])
                found.append((name, len(cells) == 2, parse_number(cells[len(cells) // 2])))
    return found


def account_figures(body: str) -> list[tuple[str, Decimal]]:
    """Read the table of accounts back: each row's currency or symbol, and its balance or units."""
    inside = body.partition(END)[0].rpartition(BEGIN)[2]
    found = []
    for line in inside.splitlines():
        cells = _cells(line)
        if len(cells) == 4:
            with suppress(InvestError):
                found.append((_name(cells[1]), parse_number(cells[2])))
    return found


def _is_tracked(name: str, tables: str) -> bool:
    """Tell whether a holding's name is marked as only tracked. English tables load no catalogue."""
    if _NOTICE in tables:
        return _TRACKING_ONLY in name
    return any(worded(_TRACKING_ONLY, wording) in name for wording in every_wording())


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]


def _name(cell: str) -> str:
    from html import unescape

    return unescape(cell.replace("\\", "")).upper()


def _tables(snapshot: Snapshot, division: "Division | None") -> list[str]:
    cash = [(code, _money(amount, code)) for code, amount in snapshot.cash.items()]
    held = [_row(each) for each in snapshot.holdings if each.units or each.is_tracking_only]
    orders = [_order_row(order) for order in snapshot.pending_fund_orders()]
    lines: list[str] = [_NOTICE]
    lines += _section(_CASH, [_CURRENCY, _right(Message("Balance"))], cash)
    headings: list[str] = [
        Message("Symbol"),
        Message("Name"),
        _right(Message("Units")),
        _right(_COST),
        _CURRENCY,
    ]
    lines += _section(_HOLDINGS, headings, held)
    if division is not None:
        size = _right(Message("Balance or units"))
        headings = [Message("Account"), Message("Cash or holding"), size, _right(_COST)]
        lines += _section(_BY_ACCOUNT, headings, _account_rows(division))
    if orders:
        amount = _right(Message("Amount"))
        expected = Term("the day that a fund order should be confirmed", "Expected")
        headings = [Message("Fund"), amount, _CURRENCY, expected, Message("Order")]
        lines += _section(_ORDERS, headings, orders)
    return [*map(worded, lines), ""]


def _right(column: str) -> str:
    return f">{worded(column)}"


def _account_rows(division: "Division") -> list[tuple[object, ...]]:
    """List each account's cash and then its holdings."""
    rows: dict[str, list[tuple[object, ...]]] = {}
    for subject, parts in division.items():
        for account, part in parts.items():
            size = grouped(part.size)
            if not subject.symbol:
                size = _money(part.size, subject.currency)
            cost = None
            if part.avg_cost is not None:
                cost = grouped(part.avg_cost)
            rows.setdefault(account, []).append((account, subject.name, size, cost))
    return [row for account in sorted(rows, key=str.casefold) for row in rows[account]]


def _section(title: str, headings: list[str], rows: Sequence[Sequence[object]]) -> list[str]:
    if not rows:
        return ["", title, "", _NOTHING]
    return ["", title, "", *table_lines(list(map(worded, headings)), rows)]


def _money(amount: Decimal, currency: str) -> str:
    """Show money as everywhere else, but lose no digit: the table is compared with the books."""
    if round_cash(amount, currency) == amount:
        return amount_text(amount, currency)
    return grouped(amount)


def _order_row(order: FundOrder) -> tuple[object, ...]:
    amount = _money(order.amount, order.currency)
    expected = order.details.get("expected_confirm_date")
    return order.symbol, amount, order.currency, expected, order.order_id


def _row(holding: Holding) -> tuple[object, ...]:
    name = holding.display_name or ""
    if holding.is_tracking_only:
        name = f"{name} {worded(_TRACKING_ONLY)}"
    cost = None
    if holding.avg_cost is not None:
        cost = grouped(holding.avg_cost)
    return holding.symbol, name, grouped(holding.units), cost, holding.cost_currency


def _without_old_sections(body: str) -> str:
    """Drop the lines of the very shape that 0.67 writes, and the gaps that they leave."""
    kept: list[str] = []
    generated = False
    just_dropped = False
    for line in body.splitlines(keepends=True):
        text = line.strip()
        if text.startswith("#"):
            generated = bool(re.fullmatch(_OLD_HEADING, text))
        if generated and (text.startswith("#") or re.fullmatch(_OLD_LINE, text)):
            just_dropped = True
        elif text or not just_dropped or (kept and kept[-1].strip()):
            kept.append(line)
            just_dropped = just_dropped and not text
    return "".join(kept).lstrip("\r\n")
