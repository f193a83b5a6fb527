"""Plotly figures. A colour is named, as `--accent`, and the page's theme supplies it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from html import escape
from typing import Any

from openinvest.calc.judgments.calibration import Bucket
from openinvest.model.money import ZERO
from openinvest.services.dashboard.holding_page import HoldingPage
from openinvest.services.dashboard.overview import Curves, Slice
from openinvest.web.wording import day

Figure = dict[str, Any]

_MOST_SLICES = 8
_PERCENT = {"ticksuffix": "%", "zeroline": True}


def value(curves: Curves, currency: str) -> Figure:
    """Value against money put in."""
    label = f"%{{y:,.2f}} {_text(currency)}"
    shade = {"type": "vertical", "colorscale": [[0, "--accent-clear"], [1, "--accent-wash"]]}
    low = min(*curves.value, *curves.paid_in)
    high = max(*curves.value, *curves.paid_in)
    margin = (high - low) * 0.08 or abs(high) * 0.05 or 1
    bottom = max(low - margin, min(low, 0))
    area = {"fill": "tozeroy", "fillgradient": shade | {"start": bottom, "stop": high}}
    paid_in = _line("Money put in", curves.days, curves.paid_in, label, "--muted", dash="dot")
    paid_in["line"] |= {"shape": "hv"}
    lines = [_line("Value", curves.days, curves.value, label, "--accent") | area, paid_in]
    return _over_time(lines, {"range": [bottom, high + margin]})


def returns(curves: Curves, benchmark: str) -> Figure:
    """The time-weighted return against the benchmark's."""
    lines = [_line("You", curves.days, curves.twr, "%{y:,.2f}%", "--accent")]
    if curves.benchmark:
        lines += [_line(benchmark, curves.days, curves.benchmark, "%{y:,.2f}%", "--second")]
        lines[0]["line"]["width"], lines[1]["line"]["width"] = 2.4, 1.1
    return _over_time(lines, _PERCENT)


def drawdown(curves: Curves) -> Figure:
    line = _line("Below its peak", curves.days, curves.drawdown, "%{y:,.2f}%", "--down")
    line["line"]["width"] = 1.5
    bottom = min(min(curves.drawdown) * 1.08, -0.5)
    area = {"fill": "tozeroy", "fillcolor": "--down-wash"}
    return _over_time([line | area], _PERCENT | {"range": [bottom, -bottom / 50]})


def largest(slices: Sequence[Slice]) -> list[Slice]:
    """As many slices as there are colours, the smallest joined as one."""
    if len(slices) <= _MOST_SLICES:
        return list(slices)
    rest = slices[_MOST_SLICES - 1 :]
    weights = [each.weight_pct for each in rest if each.weight_pct is not None]
    others = replace(
        rest[0],
        label=f"{len(rest)} others",
        symbol=None,
        value=sum((each.value for each in rest), ZERO),
        weight_pct=sum(weights) if weights else None,
    )
    return [*slices[: _MOST_SLICES - 1], others]


def allocation(slices: Sequence[Slice]) -> Figure:
    ring = {
        "type": "pie",
        "labels": [_text(each.label) for each in slices],
        "values": [max(float(each.value), 0) for each in slices],
        "hole": 0.66,
        "sort": False,
        "direction": "clockwise",
        "textinfo": "none",
        "hovertemplate": "%{label}: %{value:,.2f}<extra></extra>",
        "marker": {
            "colors": [f"--slice-{at}" for at in range(len(slices))],
            "line": {"color": "--card", "width": 2},
        },
    }
    return {"data": [ring], "layout": _layout(margin={"l": 2, "r": 2, "t": 2, "b": 2})}


def price(page: HoldingPage) -> Figure:
    """Closes, with buys and sales marked by shape as well as colour."""
    label = f"%{{y:,.6~r}} {_text(page.currency)}"
    traces = [_line("Close", page.days, page.closes, label, "--accent")]
    if len(page.days) == 1:
        traces[0] |= {"mode": "markers", "marker": {"color": "--accent"}}
    for side, shape, colour in (
        ("buy", "triangle-up", "--up"),
        ("sell", "triangle-down", "--down"),
    ):
        marks = [mark for mark in page.trades if mark.side == side]
        edge = {"color": "--card", "width": 1.5}
        trace = {
            "name": side,
            "mode": "markers",
            "x": [mark.day.isoformat() for mark in marks],
            "y": [mark.price for mark in marks],
            "text": [_text(f"{day(mark.day)}: {mark.summary}") for mark in marks],
            "hovertemplate": "%{text}<extra></extra>",
            "cliponaxis": False,
            "marker": {
                "symbol": shape,
                "size": 15 if len(marks) < 30 else 10,
                "color": colour,
                "line": edge,
            },
        }
        traces += [trace] if marks else []
    figure = _over_time(traces, {"tickformat": ",~r"})
    figure["layout"]["hoverdistance"] = 8
    if page.holding and page.holding.avg_cost and not page.holding.is_tracking_only:
        cost = float(page.holding.avg_cost)
        line = {"color": "--muted", "width": 1.5, "dash": "dot"}
        across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
        figure["layout"]["shapes"] = [across | {"y0": cost, "y1": cost, "line": line}]
    return figure


def reliability(buckets: Sequence[Bucket]) -> Figure:
    """Each conviction's hit rate and its interval, against the diagonal of perfect calibration."""
    scored = [
        (b, float(b.hit_rate), b.interval) for b in buckets if b.hit_rate is not None and b.interval
    ]
    ideal: Figure = {"mode": "lines", "x": [0, 1], "y": [0, 1], "hoverinfo": "skip"}
    ideal["line"] = {"color": "--muted", "width": 1.5, "dash": "3px,3px"}
    found = {
        "mode": "lines+markers",
        "x": [bucket.probability for bucket, _, _ in scored],
        "y": [rate for _, rate, _ in scored],
        "text": [f"{bucket.conviction}, n = {bucket.n}" for bucket, _, _ in scored],
        "hovertemplate": "%{text}: right %{y:.0%} of the time<extra></extra>",
        "cliponaxis": False,
        "line": {"color": "--accent", "width": 2},
        "marker": {"size": 11, "color": "--accent", "line": {"color": "--card", "width": 2}},
        "error_y": {
            "array": [float(high) - rate for _, rate, (_, high) in scored],
            "arrayminus": [rate - float(low) for _, rate, (low, _) in scored],
            "color": "--accent-wash",
            "thickness": 8,
            "width": 0,
        },
    }
    claimed = {
        "range": [0.2, 0.8],
        "tickvals": [bucket.probability for bucket in buckets],
        "ticktext": [f"{b.conviction.title()}, {b.probability:.0%}" for b in buckets],
        "showgrid": False,
    }
    happened = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.25}
    return {"data": [ideal, found], "layout": _layout(xaxis=_axis(claimed), yaxis=_axis(happened))}


def _line(
    name: str,
    days: Sequence[date],
    values: Sequence[float],
    label: str,
    colour: str,
    dash: str = "",
) -> Figure:
    return {
        "name": _text(name),
        "mode": "lines",
        "x": [each.isoformat() for each in days],
        "y": values,
        "hovertemplate": f"%{{fullData.name}}: {label}<extra></extra>",
        "line": {
            "color": colour,
            "width": 1.6 if dash else 2,
            "dash": "3px,3px" if dash else "solid",
        },
    }


def _over_time(traces: list[Figure], vertical: Figure) -> Figure:
    steps = [
        {"dtickrange": [None, 28 * 86_400_000], "value": "%-d %b"},
        {"dtickrange": ["M1", "M11"], "value": "%b %Y"},
        {"dtickrange": ["M12", None], "value": "%Y"},
    ]
    horizontal = {
        "type": "date",
        "showgrid": False,
        "tickangle": 0,
        "tickformatstops": steps,
        "hoverformat": "%a %-d %b %Y",
        "spikecolor": "--muted",
        "spikethickness": -1,
        "spikedash": "solid",
    }
    layout = _layout(xaxis=_axis(horizontal), yaxis=_axis(vertical), hovermode="x unified")
    return {"data": traces, "layout": layout}


def _axis(own: Figure) -> Figure:
    colours = {"gridcolor": "--line", "zerolinecolor": "--line-strong", "zeroline": False}
    return (
        colours
        | {"fixedrange": True, "automargin": True, "nticks": 6, "ticklabelstandoff": 8}
        | own
    )


def _layout(**own: Any) -> Figure:
    return {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"color": "--muted", "size": 12},
        "margin": {"l": 4, "r": 4, "t": 8, "b": 26},
        "showlegend": False,
        "dragmode": False,
        "hoverlabel": {
            "bgcolor": "--card",
            "bordercolor": "--line-strong",
            "font": {"color": "--ink"},
        },
        **own,
    }


def _text(text: str) -> str:
    """Plotly reads some HTML tags in its labels."""
    return escape(text, quote=False)
