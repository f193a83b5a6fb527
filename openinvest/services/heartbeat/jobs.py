"""The heartbeat's jobs, in the order in which they run."""

from datetime import timedelta

from openinvest.market.sources.provider import FAILED, RATE_LIMITED, TIMED_OUT
from openinvest.memory.logs.heartbeat_state import Letter
from openinvest.memory.pages.index import write_index
from openinvest.memory.preferences.macro_file import load_macro
from openinvest.memory.preferences.strategy_file import load_strategy
from openinvest.memory.storage.files import locked
from openinvest.model.errors import InvestError, Problem
from openinvest.model.options import WriteOptions
from openinvest.services import report
from openinvest.services.books.backups import backup
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.prices import refresh_stale
from openinvest.services.heartbeat.commentary import ModelRound
from openinvest.services.heartbeat.rounds import Job, Round
from openinvest.services.judgments.dream import dream
from openinvest.services.judgments.review import review_judgments
from openinvest.services.pricing.macro_refresh import refresh_macro
from openinvest.services.pricing.news import refresh_news
from openinvest.services.pricing.refreshing import refresh_prices
from openinvest.services.recording.fund_orders import confirm_fund_order
from openinvest.services.recording.recurring import book_recurring
from openinvest.services.report import notify
from openinvest.services.report.alerts import price_alerts
from openinvest.services.report.attention import judgment_news
from openinvest.services.report.gathering import watched

FETCH_SECONDS = 120.0
KEEP_UNSENT = timedelta(days=3)


def _prices(turn: Round) -> str | None:
    """Everything, with descriptions, in a day's first round; after that, what has gone stale."""
    workspace = turn.workspace
    today = turn.workspace.today()
    summary = "up to date"
    if turn.state.done.get("prices") != today:
        result = refresh_prices(workspace)
        if result.error and any(_is_passing(each) for each in result.problems):
            raise InvestError(result.error, result.hint or "")
        turn.state.done["prices"], summary = today, f"{result.refreshed} refreshed"
    wanted = PortfolioManager(workspace).read().wanted_prices(watched(workspace))
    problems = refresh_stale(workspace, *wanted, budget_seconds=FETCH_SECONDS)
    if failure := next(filter(_is_passing, problems), None):
        del turn.state.done["prices"]  # so that the next try asks again at once
        raise InvestError(failure.message, failure.hint)
    turn.problems += problems
    return summary


def _is_passing(problem: Problem) -> bool:
    """A symbol that no source knows is not worth another try."""
    return problem.code in (FAILED, RATE_LIMITED, TIMED_OUT)


def _news(turn: Round) -> str | None:
    """The report does without headlines, so their absence is a problem and not a failure."""
    result = refresh_news(turn.workspace)
    turn.problems += result.problems
    if result.symbols:
        return f"{result.stored} new headlines"
    return None


def _macro(turn: Round) -> str | None:
    """Only the series of a macro_series.yaml; the default ones come with the prices."""
    workspace = turn.workspace
    config = load_macro(turn.workspace.home)
    if not config.saved:
        return None
    turn.problems += refresh_macro(workspace, config, workspace.today(), force=True)
    return f"{len(config.series)} series"


def _fund_orders(turn: Round) -> str | None:
    workspace = turn.workspace
    confirmed = 0
    waiting = 0
    for order in PortfolioManager(workspace).read().state.pending_fund_orders():
        if str(order.details.get("expected_confirm_date") or "") > str(workspace.today()):
            continue
        receipt = confirm_fund_order(workspace, order.order_id, WriteOptions(source="heartbeat"))
        if receipt.id:
            turn.tell(f"{receipt.summary}. No fee was taken off; check it against your statement.")
        confirmed += bool(receipt.id)
        waiting += receipt.status == "pending_nav"
    if confirmed or waiting:
        return f"{confirmed} confirmed, {waiting} waiting for a NAV"
    return None


def _recurring(turn: Round) -> str | None:
    outcomes = []
    for each in book_recurring(turn.workspace, turn.state.recurring):
        outcomes.append(each.status)
        if each.status == "waiting":
            turn.problems.append(Problem("waiting_for_close", each.message, symbol=each.symbol))
        else:
            turn.state.recurring[each.plan] = each.due
            turn.tell(each.message)
    return ", ".join(f"{outcomes.count(word)} {word}" for word in dict.fromkeys(outcomes)) or None


def _alerts(turn: Round) -> str | None:
    """A price's line is raised again only after it has cleared; a day's move, on another day."""
    workspace = turn.workspace
    standing = dict[str, str | None]()
    strategy = load_strategy(workspace.home.strategy)
    alerts = price_alerts(PortfolioManager(workspace).read(), strategy)
    for each in alerts:
        key = f"{each.symbol} {each.alert.rule} {each.alert.threshold!r}"
        key += f" {each.day}" if each.alert.rule.startswith("day_") else ""
        if each.alert.breached is not False:
            standing[key] = f"Price alert: {each.message}." if each.alert.breached else None
    raised = turn.tell_once("alerts", standing)
    if alerts:
        return f"{len(alerts)} checked, {raised} raised"
    return None


def _judgments(turn: Round) -> str | None:
    review = review_judgments(turn.workspace)
    today = turn.workspace.today()
    turn.problems += review.problems
    standing = {
        f"{each.judgment.judgment_id} {each.verification_status}": f"{line}."
        for each in review.judgments
        if each.judgment.judgment_id in review.attention and (line := judgment_news(each, today))
    }
    turn.tell_once("judgments", standing)
    count = len(review.judgments)
    if count:
        return f"{count} reviewed, {len(review.attention)} to look at"
    return None


def _model(turn: Round) -> str | None:
    """A model's failure is a problem and not the job's, so the job is not paid for twice."""
    if not turn.workspace.settings.heartbeat_uses_model:
        return None
    model = ModelRound(turn.workspace)
    notes = model.note_judgments()
    for note in notes:
        turn.tell(note.line)
    graded = model.grade_headlines()
    turn.problems += model.problems
    if notes or graded:
        return f"{len(notes)} notes, {graded} headlines graded"
    return None


def _dream(turn: Round) -> str | None:
    result = dream(turn.workspace)
    turn.problems += result.problems
    changed = len(result.promoted) + len(result.updated) + len(result.retired)
    if changed:
        return f"{changed} insights changed"
    return None


def _report(turn: Round) -> str | None:
    """It is written once; `send` keeps trying until it is delivered."""
    workspace = turn.workspace
    result = report.build_report(workspace, opening=turn.opening)
    if workspace.settings.heartbeat_uses_model:
        model = ModelRound(workspace)
        result = model.open_report(result)
        turn.problems += model.problems
    result = report.save(workspace, result)
    if unsaved := next((each for each in result.problems if each.code == "not_saved"), None):
        raise InvestError(unsaved.message, unsaved.hint)
    if notify.has_address(workspace):
        message = report.report_message(result)
        turn.state.outbox.append(Letter(result.as_of, message.title, message.text, message.html))
    return f"saved as {result.saved_to}"


def _index(turn: Round) -> str | None:
    home = turn.workspace.home
    with locked(home.index):
        if write_index(home):
            return "MEMORY.md brought up to date"
        return None


def _backup(turn: Round) -> str | None:
    result = backup(turn.workspace)
    turn.problems += result.problems
    if result.created:
        return f"saved as {result.rev[:10]}"
    return None


def _send(turn: Round) -> str | None:
    """Each letter reaches each address once. What cannot be sent waits for the next round."""
    workspace = turn.workspace
    state = turn.state
    today = turn.workspace.today()
    if not notify.has_address(workspace):
        state.unsent = []
        state.outbox = []
        return None
    if state.unsent:
        name = workspace.settings.display_name
        title = f"openinvest{f' for {name}' if name else ''}, {today}"
        state.outbox.append(Letter(today, title, "\n".join(state.unsent)))
        state.unsent = []
    for letter in [each for each in state.outbox if today - each.day > KEEP_UNSENT]:
        state.outbox.remove(letter)
        turn.problems.append(Problem("not_sent", f'Gave up on sending "{letter.title}"'))
    if workspace.offline and state.outbox:
        turn.problems.append(Problem("not_sent", f"Offline: {len(state.outbox)} not sent yet"))
        return None
    sent = _empty_outbox(turn)
    if sent:
        return f"{sent} sent"
    return None


def _empty_outbox(turn: Round) -> int:
    waiting = len(turn.state.outbox)
    failure = None
    for letter in list(turn.state.outbox):
        message = notify.Message(letter.title, letter.text, letter.html)
        deliveries = notify.send(turn.workspace, message, skip=letter.delivered)
        letter.delivered += [each.address for each in deliveries if each.delivered]
        if error := notify.undelivered(turn.workspace, deliveries):
            failure = error
        else:
            turn.state.outbox.remove(letter)
    if failure:
        raise failure
    return waiting


JOBS = (
    Job("prices", _prices, needs_network=True),
    Job("news", _news, daily=True, needs_network=True),
    Job("macro", _macro, daily=True, needs_network=True),
    Job("fund_orders", _fund_orders),
    Job("recurring", _recurring),
    Job("alerts", _alerts),
    Job("judgments", _judgments, daily=True),
    Job("model", _model, daily=True, needs_network=True),
    Job("dream", _dream, daily=True),
    Job("report", _report, daily=True),
    Job("index", _index),
    Job("backup", _backup, daily=True),
    Job("send", _send),
)
"""A job with something to tell goes before `send`; one with opening lines, before `report`."""
