"""`/api`: the command line's JSON, over HTTP."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from openinvest.model.errors import FileError, InvestError
from openinvest.model.jsontext import dumps
from openinvest.services.dashboard.judgments import Invalidations, invalidations
from openinvest.services.judgments.calibration import JudgmentCalibration, calibration
from openinvest.services.judgments.records import JudgmentList, list_judgments
from openinvest.services.limits.standing import RiskStatus, risk_status
from openinvest.services.valuation.history import History, history
from openinvest.services.valuation.performance import Performance, performance
from openinvest.services.valuation.status import Status, status
from openinvest.web.dependencies import Fresh
from openinvest.web.schema import schema_of

router = APIRouter(prefix="/api", generate_unique_id_function=lambda route: route.path[5:])

AsOf = Annotated[str | None, Query(description="Read the books as of this day.")]
Start = Annotated[str | None, Query(alias="from", description="The first day.")]
End = Annotated[str | None, Query(alias="to", description="The last day.")]
Stage = Annotated[str | None, Query(description="Such as open or settled.")]


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    """`hint` is the remedy. `file` and `line` place a fault in one of the user's files."""

    status: str = "error"
    error: str
    hint: str
    file: str | None = None
    line: int | None = None


def failure(code: int, error: InvestError) -> Response:
    file, line = (error.file, error.line) if isinstance(error, FileError) else (None, None)
    return _json(Failure(error=error.message, hint=error.hint, file=file, line=line), code)


def _json(result: object, code: int = 200) -> Response:
    return Response(dumps(result), code, media_type="application/json")


def _answers(result: type) -> dict[int | str, dict[str, Any]]:
    def answer(words: str, kind: type) -> dict[str, Any]:
        return {"description": words, "content": {"application/json": {"schema": schema_of(kind)}}}

    return {200: answer("The result.", result), "default": answer("What went wrong.", Failure)}


@router.get("/status", summary="What is held and what it is worth", responses=_answers(Status))
def _status(workspace: Fresh, as_of: AsOf = None) -> Response:
    return _json(status(workspace, as_of))


@router.get("/performance", summary="The account's returns", responses=_answers(Performance))
def _performance(
    workspace: Fresh,
    start: Start = None,
    end: End = None,
    as_of: AsOf = None,
    by: Annotated[str | None, Query(description="holding, month or year.")] = None,
) -> Response:
    return _json(performance(workspace, start=start, end=end or as_of, by=by))


@router.get("/history", summary="The ledger's rows, newest first", responses=_answers(History))
def _history(
    workspace: Fresh,
    n: Annotated[int, Query(description="How many rows; 0 for all.")] = 10,
    offset: Annotated[int, Query(description="How many to skip.")] = 0,
    symbol: str | None = None,
    action: str | None = None,
    account: str | None = None,
    start: Start = None,
    end: End = None,
) -> Response:
    filters = {"symbol": symbol, "action": action, "account": account, "start": start, "end": end}
    return _json(history(workspace, n, offset=offset, **filters))


@router.get("/risk", summary="Each limit with its headroom", responses=_answers(RiskStatus))
def _risk(workspace: Fresh, as_of: AsOf = None, profile: str | None = None) -> Response:
    return _json(risk_status(workspace, as_of, profile=profile))


@router.get(
    "/judgments", summary="Judgments with frozen baselines", responses=_answers(JudgmentList)
)
def _judgments(
    workspace: Fresh,
    symbol: str | None = None,
    author: str | None = None,
    stage: Stage = None,
    limit: int | None = None,
) -> Response:
    return _json(list_judgments(workspace, symbol=symbol, author=author, stage=stage, limit=limit))


@router.get(
    "/invalidations", summary="Each rule at its last review", responses=_answers(Invalidations)
)
def _invalidations(workspace: Fresh, symbol: str | None = None, stage: Stage = None) -> Response:
    return _json(invalidations(workspace, symbol=symbol, stage=stage))


@router.get(
    "/calibration", summary="How judgments have scored", responses=_answers(JudgmentCalibration)
)
def _calibration(
    workspace: Fresh, symbol: str | None = None, author: str | None = None
) -> Response:
    return _json(calibration(workspace, symbol=symbol, author=author))
