"""The pages of income, gains, the plan and the memory, and the CSV of the first two."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BeforeValidator

from openinvest.services.dashboard.memory import memory_page
from openinvest.services.dashboard.plan import plan_page
from openinvest.services.dashboard.tax_year import TaxYear, gains_page, income_page
from openinvest.services.valuation.gains import gains
from openinvest.services.valuation.income import income
from openinvest.services.valuation.tax_csv import gains_csv, income_csv
from openinvest.web.dependencies import Fresh, Picked
from openinvest.web.pages import show, show_filtered

router = APIRouter(include_in_schema=False)


def _tax_year(
    picked: Picked,
    year: Annotated[int | None, BeforeValidator(lambda typed: typed or None)] = None,
    start: Annotated[str, Query(alias="from")] = "",
    end: Annotated[str, Query(alias="to")] = "",
    taxable: bool = False,
) -> TaxYear:
    """Read the period and the accounts from the address. An empty field asks for nothing."""
    return {"year": year, "start": start or None, "end": end or None, "taxable": taxable, **picked}


Asked = Annotated[TaxYear, Depends(_tax_year)]


@router.get("/income")
def _income(request: Request, workspace: Fresh, picked: Picked, asked: Asked) -> HTMLResponse:
    filtered = partial(income_page, workspace, asked)
    unfiltered = partial(income_page, workspace, _tax_year(picked))
    return show_filtered(request, "income", filtered, unfiltered, asked=asked)


@router.get("/income.csv")
def _income_csv(workspace: Fresh, asked: Asked) -> Response:
    result = income(workspace, **asked)
    return _download(income_csv(result), "income", result.year, result.start, result.end)


@router.get("/gains")
def _gains(
    request: Request,
    workspace: Fresh,
    picked: Picked,
    asked: Asked,
    method: str = "",
    held: bool = False,
    page: int = 1,
) -> HTMLResponse:
    filtered = partial(gains_page, workspace, asked, method=method or None, held=held, page=page)
    unfiltered = partial(gains_page, workspace, _tax_year(picked))
    return show_filtered(
        request, "gains", filtered, unfiltered, asked=asked, method=method.lower(), held=held
    )


@router.get("/gains.csv")
def _gains_csv(workspace: Fresh, asked: Asked, method: str = "", held: bool = False) -> Response:
    result = gains(workspace, method=method or None, **asked)
    text = gains_csv(result, unrealized=held)
    return _download(text, "gains", result.year, result.start, result.end)


@router.get("/plan")
def _plan(request: Request, workspace: Fresh, picked: Picked) -> HTMLResponse:
    return show(request, "plan", page=plan_page(workspace, **picked))


@router.get("/memory")
def _memory(
    request: Request,
    workspace: Fresh,
    picked: Picked,
    query: str = "",
    kind: str = "",
    tag: str = "",
    everything: bool = False,
    page: int = 1,
) -> HTMLResponse:
    unfiltered = partial(memory_page, workspace, **picked)
    filtered = partial(unfiltered, query, kind=kind, tag=tag, everything=everything, page=page)
    asked = {"query": query.strip(), "kind": kind, "tag": tag, "everything": everything}
    return show_filtered(request, "memory", filtered, unfiltered, asked=asked)


def _download(text: str, *name_parts: object) -> Response:
    """Send CSV as a file, named by those of the parts that are given."""
    name = "_".join(str(part) for part in name_parts if part)
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(text, media_type="text/csv", headers=headers)
