"""`doctor`'s checks of the declared accounts against the books."""

from dataclasses import replace

from openinvest.memory.documents.document import Document
from openinvest.model.accounts import UNDECLARED
from openinvest.model.errors import Problem
from openinvest.model.messages import Command, Message
from openinvest.services.accounts.listing import contents, undeclared_labels, undeclared_money
from openinvest.services.books.loading import Books
from openinvest.services.upkeep.doctor_findings import Examination


def check_accounts(exam: Examination, books: Books, document: Document) -> None:
    """Find money in no declared account, and in one that is closed."""
    file = str(document.path)
    states = books.replay.states
    labels = undeclared_labels(books.activities, books.accounts)
    for problem in undeclared_money(states[UNDECLARED], labels):
        exam.add("accounts", "warning", replace(problem, file=file))
    for index, account in enumerate(books.accounts):
        held = contents(states[account.name])
        if not (account.closed and held):
            continue
        message = Message("{name} is closed, but holds {held}", name=account.name, held=held)
        hint = Message(
            "Remove its `closed` line, and move it all with {command} if you mean to close it.",
            command=Command("transfer", all=True, account=account.name, to_account="NAME"),
        )
        line = document.line(["accounts", index, "closed"])
        exam.add("accounts", "warning", Problem("closed_account", message, hint, file, line))
