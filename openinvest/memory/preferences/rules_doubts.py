"""Amounts in rules.yaml that may not mean what they are read as."""

from collections.abc import Iterator

from openinvest.memory.documents.document import Document, Place
from openinvest.memory.preferences.rules_places import RULES_BY_SECTION
from openinvest.model.errors import Problem, located
from openinvest.model.messages import Message
from openinvest.model.money import half_width, parse_number, plain, tidy
from openinvest.model.tables.numbers import EITHER_MARK, find_figure
from openinvest.risk.rules import RULES, Rule


def doubt_about(rule: Rule, typed: str) -> Problem | None:
    """Say how an amount such as `5.000` is read, since its point may be meant for thousands."""
    text = half_width(typed).strip()
    figure = find_figure(text)
    if rule.unit != "money" or not figure or figure.unit:
        return None
    if figure.mark != EITHER_MARK or "." not in text:
        return None
    amount = plain(tidy(parse_number(text)))
    message = Message(
        "{id} is {text}, which is read as {amount}: a point marks decimals",
        id=rule.id,
        text=text,
        amount=amount,
    )
    hint = Message("If it marks thousands, write {whole}.", whole=text.replace(".", ""))
    return Problem("doubtful_amount", message, hint)


def doubtful_amounts(document: Document) -> list[Problem]:
    """List such amounts, with their lines, in a file that `read_rules` has accepted."""
    file = str(document.path)
    found = []
    for rule, place in _levels(document):
        if doubt := doubt_about(rule, str(document.get(place))):
            line = document.line(place)
            message = located(file, line, doubt.message)
            found.append(Problem(doubt.code, message, doubt.hint, file, line))
    return found


def _levels(document: Document) -> Iterator[tuple[Rule, Place]]:
    """Yield the place of each level that the file states, with its rule."""
    for section in RULES_BY_SECTION:
        for name, table in (document.get([section]) or {}).items():
            for rule_id, stated in (table or {}).items():
                place = [section, name, rule_id]
                if isinstance(stated, dict):
                    yield from ((RULES[rule_id], [*place, level]) for level in stated)
                else:
                    yield RULES[rule_id], place
