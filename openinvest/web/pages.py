"""The pages. Each calls its services and fills one template."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import HTMLResponse

from openinvest.model.errors import FileError, InvestError
from openinvest.model.messages import speaking
from openinvest.services.dashboard.accounts import accounts_page
from openinvest.services.dashboard.activity import activity_page
from openinvest.services.dashboard.holding_page import holding_list, holding_page
from openinvest.services.dashboard.judgments import judgments_page
from openinvest.services.dashboard.naming import LeadingNames
from openinvest.services.dashboard.overview import overview
from openinvest.services.dashboard.risk import risk_page
from openinvest.services.report.archive import list_reports, read_report
from openinvest.web.dependencies import Fresh, Picked, workspace_of
from openinvest.web.hints import page_wording
from openinvest.web.rendering import render

router = APIRouter(include_in_schema=False)


def failure(request: Request, status: int, error: InvestError) -> HTMLResponse:
    """Show an error as a page."""
    broken = isinstance(error, FileError)
    return show(request, "error", status, error=error, broken=broken, code=status)


def show(request: Request, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    """Fill a page's template, with its links and the home's look."""

    def link(**changes: object) -> str:
        """Give this page's address, with some parameters changed; back at page 1 by default."""
        asked = request.query_params
        return _query({**asked, "account": asked.getlist("account"), "page": None, **changes})

    section = request.url.path.split("/")[1]
    picker = getattr(context.get("page"), "picker", None)
    if picker and (picker.accounts or picker.owner):
        context["kept"] = _query({"account": picker.accounts, "owner": picker.owner})
    workspace = workspace_of(request)
    context |= {"red_rises": workspace.red_rises, "names": LeadingNames(workspace)}
    context["signed_in"] = request.app.state.needs_token
    return HTMLResponse(render(template, section=section, link=link, **context), status)


def show_filtered(
    request: Request,
    template: str,
    filtered: Callable[[], object],
    unfiltered: Callable[[], object],
    **context: Any,
) -> HTMLResponse:
    """Show a page that has a form. If what the form asks is refused, show it as typed, and why.

    Its choices then come from the `unfiltered` page. If that fails too, the form is not at fault.
    """
    try:
        page = filtered()
    except FileError:
        raise
    except InvestError as error:
        context |= {"page": unfiltered(), "page_with_form": f"{template}.html", "error": error}
        with speaking(page_wording()):
            return show(request, "refused", 400, **context)
    return show(request, template, page=page, **context)


def _query(parameters: Mapping[str, object]) -> str:
    given = {key: value for key, value in parameters.items() if value}
    return f"?{urlencode(given, doseq=True)}"


@router.get("/")
def _overview(
    request: Request, workspace: Fresh, picked: Picked, period: str = "all"
) -> HTMLResponse:
    return show(request, "overview", page=overview(workspace, period, **picked))


@router.get("/holdings")
def _holdings(request: Request, workspace: Fresh, picked: Picked) -> HTMLResponse:
    return show(request, "holdings", page=holding_list(workspace, **picked))


@router.get("/holdings/{symbol:path}")
def _holding(
    request: Request,
    workspace: Fresh,
    picked: Picked,
    symbol: str,
    period: str = "all",
    method: str = "",
) -> HTMLResponse:
    page = holding_page(workspace, symbol, period=period, method=method or None, **picked)
    return show(request, "holding", page=page)


@router.get("/activity")
def _activity(
    request: Request,
    workspace: Fresh,
    picked: Picked,
    symbol: str = "",
    action: str = "",
    start: Annotated[str, Query(alias="from")] = "",
    end: Annotated[str, Query(alias="to")] = "",
    text: str = "",
    page: int = 1,
) -> HTMLResponse:
    asked = {"symbol": symbol, "action": action, "start": start, "end": end}
    filters = {name: value or None for name, value in asked.items()}
    unfiltered = partial(activity_page, workspace, **picked)
    filtered = partial(unfiltered, **filters, text=text, page=page)
    label = request.query_params.get("account", "")
    return show_filtered(
        request, "activity", filtered, unfiltered, asked=asked | {"text": text, "account": label}
    )


@router.get("/accounts")
def _accounts(request: Request, workspace: Fresh) -> HTMLResponse:
    return show(request, "accounts", page=accounts_page(workspace))


@router.get("/risk")
def _risk(request: Request, workspace: Fresh, page: int = 1) -> HTMLResponse:
    return show(request, "risk", page=risk_page(workspace, page))


@router.get("/judgments")
def _judgments(
    request: Request, workspace: Fresh, stage: str = "all", page: int = 1
) -> HTMLResponse:
    return show(request, "judgments", page=judgments_page(workspace, stage, page))


@router.get("/reports")
@router.get("/reports/{name:path}")
def _reports(request: Request, workspace: Fresh, name: str = "") -> HTMLResponse:
    """Show a saved report. Its name is looked up among them, and never made into a path."""
    saved = list_reports(workspace)
    if name and not any(name in (each.id, str(each.day)) for each in saved):
        raise HTTPException(404)
    shown = None
    if saved:
        shown = read_report(workspace, name or None)
    return show(request, "reports", saved=saved, shown=shown)
