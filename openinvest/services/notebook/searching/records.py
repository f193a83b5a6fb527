"""The records that a search reads: trades, refusals, plans, judgments and verdicts."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from openinvest.calc.ledger.narration import narrate
from openinvest.memory.calls.committee_files import interventions, read_cuts
from openinvest.memory.calls.judgments import judgment_journal
from openinvest.memory.calls.planned import Plan, plan_journal, read_plans
from openinvest.memory.calls.verdicts import StoredVerdict, read_verdicts
from openinvest.memory.logs.audit import audit_files, audit_path
from openinvest.memory.pages.notes import CURRENT, Page
from openinvest.memory.storage.stamps import LastRead
from openinvest.model.activity import Activity
from openinvest.model.judgment import Cut, with_cut
from openinvest.model.labels import label
from openinvest.model.messages import Joined, Message
from openinvest.services.judgments.records import ListedJudgment, list_judgments
from openinvest.services.judgments.sharing import shareable
from openinvest.services.notebook import happenings
from openinvest.services.notebook.holding_trail import override_reason
from openinvest.services.notebook.searching.items import (
    LESSER,
    Asking,
    Found,
    Item,
    other_words,
    searched_text,
)
from openinvest.services.notebook.searching.securities import books_files, read_rows
from openinvest.services.plans.listing import in_words
from openinvest.services.plans.old_trades import old_store
from openinvest.services.plans.register import Register, has_plans, read_register

_IN_BULK = ("import:", "recurring", "drip")
"""How the sources start whose notes a broker or a schedule wrote."""
_TRADES = LastRead[Found]()
_REFUSALS = LastRead[Found]()
_PLANS = LastRead[Found]()
_JUDGMENTS = LastRead[Found]()
_VERDICTS = LastRead[Found]()


def trades(asking: Asking) -> Found:
    """List the transactions that stand and have a note, or a reason for overriding the gate."""
    home = asking.workspace.home

    def read() -> Found:
        rows, problems = read_rows(asking.workspace)
        said = dict[tuple[str, str], Item]()
        for row in rows:
            if row.line and (words := _reasons(row)):
                said.setdefault((row.transaction_id, words), _trade(row, words, home.ledger.name))
        return list(reversed(said.values())), problems

    return _TRADES.get(books_files(home), read, read_earlier=bool(asking.workspace.loaded))


def refusals(asking: Asking) -> Found:
    """List the purchases that the risk gate refused."""
    home = asking.workspace.home

    def read() -> Found:
        refused, problems = happenings.refusals(asking.workspace)
        items = []
        for each in reversed(refused):
            day = each.time.date()
            path = audit_path(home, day)
            if not path.exists():
                path = audit_path(home)
            inside = path.relative_to(home.memory).as_posix()
            page = _page(each.trace_id, inside, each.summary, day, each.symbol, each.summary)
            items.append(_item("refusal", page, "buy"))
        return items, problems

    return _REFUSALS.get(audit_files(home), read)


def plans(asking: Asking) -> Found:
    """List the planned trades. One is current until it is executed or cancelled."""
    home = asking.workspace.home
    journal = plan_journal(home).path

    def read() -> Found:
        if not has_plans(asking.workspace):
            return [], []
        register = read_register(asking.workspace)
        settled = _settling_days(asking, register)
        items = []
        for plan in reversed(register.plans.values()):
            state: str = register.status(plan)
            if state == "planned" or settled.get(plan.id, date.min) > asking.day:
                state = CURRENT
            items.append(_plan(plan, journal.name)._replace(state=state))
        return items, register.problems

    files = [journal, old_store(home), *books_files(home)]
    return _PLANS.get(files, read, asking.day, read_earlier=bool(asking.workspace.loaded))


def judgments(asking: Asking) -> Found:
    """List the confirmed calls, with how they ended if that may be told and was known."""
    journal = judgment_journal(asking.workspace.home).path

    def read() -> Found:
        listing = list_judgments(asking.workspace)
        known = [_as_known(each, asking) for each in listing.judgments]
        return [_judgment(each, journal.name) for each in known], listing.problems

    return _JUDGMENTS.get([journal], read, asking.withheld, asking.as_of)


def verdicts(asking: Asking) -> Found:
    """List the committee's verdicts, with what its members said."""
    home = asking.workspace.home

    def read() -> Found:
        stored, problems = read_verdicts(home)
        cuts = read_cuts(home)
        return [_verdict(each, cuts) for each in reversed(stored)], problems

    files = sorted(home.memory.glob(".committee/*/*"))
    return _VERDICTS.get([*files, interventions(home).path], read)


def _page(name: str, path: str, title: str, day: date, symbol: str, text: str) -> Page:
    symbols = (symbol,) if symbol else ()
    return Page(name, path, title, day, symbols, (), text or title)


def _item(kind: str, page: Page, *codes: str) -> Item:
    return Item(kind, page, searched_text(page, other_words([kind, *codes])))


def _reasons(row: Activity) -> str:
    lines = [row.note]
    if reason := override_reason(row):
        lines.append(Message("The risk gate was overridden: {reason}", reason=reason))
    return Joined("\n", lines)


def _trade(row: Activity, words: str, path: str) -> Item:
    page = _page(row.transaction_id, path, narrate(row), row.day, row.symbol, words)
    if row.account:
        page = replace(page, accounts=(row.account,))
    codes = [row.action.value]
    if override_reason(row):
        codes.append("override")
    item = _item("trade", page, *codes)
    if row.source.startswith(_IN_BULK):
        return item._replace(weight=LESSER)
    return item._replace(said=words)


def _plan(plan: Plan, path: str) -> Item:
    title = Message("plan to {trade}", trade=in_words(plan))
    page = _page(plan.id, path, title, plan.ts.date(), plan.symbol, plan.note)
    if plan.account:
        page = replace(page, accounts=(plan.account,))
    return _item("plan", page, plan.direction)._replace(said=plan.note)


def _settling_days(asking: Asking, register: Register) -> dict[str, date]:
    """Give the day on which each plan was executed, or else last changed, by its id."""
    changes = read_plans(asking.workspace.home).changes
    days = {key: change.ts.date() for key, change in changes.items()}
    return days | {key: rows[0].day for key, rows in register.executions.items()}


def _as_known(item: ListedJudgment, asking: Asking) -> ListedJudgment:
    if asking.as_of and item.reviewed_at and item.reviewed_at.date() > asking.as_of:
        return ListedJudgment(judgment=item.judgment, stage="open")
    if asking.withheld:
        return shareable(asking.workspace, item)
    return item


def _judgment(item: ListedJudgment, path: str) -> Item:
    call = item.judgment
    title = Message(
        "{rating} {symbol}, {conviction} conviction, until {horizon} ({stage})",
        rating=label(call.rating),
        symbol=call.symbol,
        conviction=label(call.conviction),
        horizon=call.horizon,
        stage=label(item.stage),
    )
    text = Joined("\n", _judgment_lines(item))
    page = _page(call.judgment_id, path, with_cut(title, call.cut), call.day, call.symbol, text)
    searched = searched_text(page, page.id, other_words(["judgment", call.rating]))
    return Item("judgment", page, searched, said=call.thesis)


def _judgment_lines(item: ListedJudgment) -> Iterator[str]:
    yield item.judgment.thesis
    rules = [shown.text for shown in item.shown_rules]
    if conditions := Joined("; ", [item.judgment.invalidation, *rules]):
        yield Message("Wrong if: {conditions}", conditions=conditions)
    if item.outcome and item.verdict:
        verdict = label(item.verdict)
        yield Message("Outcome: {verdict}. {note}", verdict=verdict, note=item.outcome.note)


def _verdict(stored: StoredVerdict, cuts: dict[str, Cut]) -> Item:
    said = Message(
        "the committee said {verdict} on {symbol}", verdict=stored.verdict, symbol=stored.symbol
    )
    title = with_cut(said, cuts.get(stored.staged_as or stored.decision_id))
    page = _page(stored.decision_id, stored.path, title, stored.day, stored.symbol, stored.views)
    return _item("verdict", page, stored.verdict.lower())._replace(weight=LESSER)
