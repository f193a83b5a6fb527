"""The two routes that write, as 0.67 names them: planning a trade, and settling a plan."""

from dataclasses import replace
from decimal import Decimal
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, Depends, Request, Response

from openinvest.model.activity import PLAN_ID
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Command, Message, listed, speaking
from openinvest.model.options import WriteOptions
from openinvest.operations.http_access import is_from_another_origin
from openinvest.operations.reminding import with_reminders
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.workspace import Workspace
from openinvest.services.plans.adding import PlanChange, PlanRequest, add_plan
from openinvest.services.plans.cancelling import cancel_plan, reopen_plan
from openinvest.services.plans.executing import Fill, execute_plan
from openinvest.services.plans.old_api import Recorded, as_changed, as_executed
from openinvest.web.api import json_answer
from openinvest.web.dependencies import Fresh
from openinvest.web.hints import PlanWording, WebWording, body_wording

SOURCE = "web_api"
MAX_BODY_BYTES = 64 * 1024

_RECORD = "/api/trades/record"
_STATUS = "/api/trades/{id}/status"
_FIELDS_HINT = Message("/openapi.json lists its fields.")

Fields = TypeVar("Fields")


class TurnedAway(InvestError):
    """A write that is refused before it is read, with its HTTP `status`."""

    def __init__(self, status: int, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.status = status


class NewTrade(msgspec.Struct):
    """A trade to plan. `direction` is buy or sell, in any case."""

    symbol: str
    direction: str
    units: Decimal
    price: Decimal | None = None
    cost_currency: str | None = None
    verdict_id: str | None = None
    note: str | None = None
    intended_date: str | None = None
    account: str | None = None
    idempotency_key: str | None = None


class NewStatus(msgspec.Struct, forbid_unknown_fields=True):
    """A plan's new status: planned, executed or cancelled. The rest is for executed."""

    status: str | None = None
    price: Decimal | None = None
    fee: Decimal = Decimal(0)
    units: Decimal | None = None
    trade_date: str | None = None
    account: str | None = None


def routes(*, allow_writes: bool) -> APIRouter:
    """Make the routes, or else ones that say how to allow them."""
    router = APIRouter()
    if not allow_writes:
        router.add_api_route(_RECORD, _not_allowed, methods=["POST"], include_in_schema=False)
        router.add_api_route(_STATUS, _not_allowed, methods=["PATCH"], include_in_schema=False)
        return router
    router.add_api_route(
        _RECORD,
        _record,
        methods=["POST"],
        operation_id="record_trade",
        summary="Plan a trade.",
        openapi_extra=_taking(NewTrade),
    )
    router.add_api_route(
        _STATUS,
        _set_status,
        methods=["PATCH"],
        operation_id="set_trade_status",
        summary="Execute, cancel or reopen a planned trade.",
        openapi_extra=_taking(NewStatus),
    )
    return router


def wording_for(request: Request) -> WebWording | None:
    """Give the wording of a request to one of these routes, which names its body's fields."""
    endpoint = request.scope.get("endpoint")
    if endpoint is _record:
        return _recording()
    if endpoint is _set_status:
        return _settling(request.path_params["id"])
    return None


def _recording() -> WebWording:
    return body_wording(NewTrade.__struct_fields__)


def _settling(plan_id: str) -> WebWording:
    return PlanWording(NewStatus.__struct_fields__, plan_id)


def _taking(kind: type) -> dict[str, Any]:
    _, schemas = msgspec.json.schema_components([kind])
    return {"requestBody": {"content": {"application/json": {"schema": schemas[kind.__name__]}}}}


def _not_allowed() -> None:
    hint = Message("Start it with {command}.", command=Command("serve", allow_writes=True))
    raise TurnedAway(405, Message("the dashboard is read-only"), hint)


async def _body(request: Request) -> bytes:
    """Read the body of a request that no other site's page made."""
    _require_same_origin(request)
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            message = Message("the request is over {size} KiB", size=MAX_BODY_BYTES // 1024)
            raise TurnedAway(413, message, Message("Shorten it."))
    media_type = request.headers.get("content-type", "").partition(";")[0]
    if body and media_type.strip().lower() != "application/json":
        hint = Message("Send it with `Content-Type: application/json`.")
        raise TurnedAway(415, Message("the request is not marked as JSON"), hint)
    return body or b"{}"


Body = Annotated[bytes, Depends(_body)]


def _require_same_origin(request: Request) -> None:
    """Refuse another origin's page."""
    if is_from_another_origin(request):
        message = Message("a page from another origin may not write")
        raise TurnedAway(403, message, Message("Send it from a script, with no Origin header."))


def _read(body: bytes, kind: type[Fields]) -> Fields:
    try:
        return msgspec.json.decode(body, type=kind)
    except (ValueError, RecursionError) as error:
        message = Message("the request cannot be read ({reason})", reason=str(error)[:200])
        raise InvestError(message, _FIELDS_HINT) from None


def _record(body: Body, workspace: Fresh) -> Response:
    with speaking(_recording()):
        return _recorded(workspace, body)


def _recorded(workspace: Workspace, body: bytes) -> Response:
    trade = _read(body, NewTrade)
    request = PlanRequest(
        direction=trade.direction,
        symbol=trade.symbol,
        units=trade.units,
        price=trade.price,
        currency=trade.cost_currency,
        intended_date=trade.intended_date,
        account=trade.account or "",
        note=trade.note or "",
        verdict_id=trade.verdict_id,
    )
    options = WriteOptions(source=SOURCE, idempotency_key=trade.idempotency_key or "")
    unknown = _unknown_fields(body)
    added = add_plan(workspace, request, options)
    added = replace(added, problems=[*unknown, *added.problems])
    return json_answer(Recorded(result=with_reminders(workspace, "plan add", {}, added)))


def _unknown_fields(body: bytes) -> list[Problem]:
    """Name what a new trade has besides its fields. 0.67 lets that pass, so it is no error."""
    unknown = [name[:40] for name in _read(body, dict) if name not in NewTrade.__struct_fields__]
    if not unknown:
        return []
    message = Message("These fields were not read: {names}", names=listed(unknown))
    return [Problem("unknown_field", message, _FIELDS_HINT)]


def _set_status(id: str, body: Body, workspace: Fresh, status: str = "") -> Response:
    with speaking(_settling(id)):
        return _settled(workspace, id, body, status)


def _settled(workspace: Workspace, id: str, body: bytes, status: str) -> Response:
    change = _read(body, NewStatus)
    wanted = (change.status or status).strip().lower()
    options = WriteOptions(
        source=SOURCE, trade_date=change.trade_date, account=change.account or ""
    )
    if wanted == "cancelled":
        return _changed(workspace, cancel_plan(workspace, id, options))
    if wanted == "planned":
        return _changed(workspace, reopen_plan(workspace, id, options))
    if wanted != "executed":
        raise InvestError(
            Message("{status!r} is not the status of a planned trade", status=wanted[:40]),
            Message("Use planned, executed or cancelled."),
        )
    receipt = execute_plan(workspace, id, Fill(change.price, change.fee, change.units), options)
    if receipt.status == "refused":
        return _refused(workspace, id, receipt)
    shown = with_reminders(workspace, "plan execute", {}, receipt)
    return json_answer(as_executed(workspace, receipt, shown))


def _changed(workspace: Workspace, change: PlanChange) -> Response:
    shown = with_reminders(workspace, "plan cancel", {}, change)
    return json_answer(as_changed(change, shown))


def _refused(workspace: Workspace, plan_id: str, receipt: Receipt) -> Response:
    command = Command("plan execute", plan_id, override="REASON")
    hint = Message("Nothing was booked. If it really happened, run {command}.", command=command)
    refusal = replace(
        receipt.with_hint(hint), facts={PLAN_ID: receipt.facts[PLAN_ID], "detail": receipt.summary}
    )
    return json_answer(with_reminders(workspace, "plan execute", {}, refusal), 409)
