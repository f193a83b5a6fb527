"""Asking a source about many symbols within a deadline, in threads that nobody waits for."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from openinvest.market.fetching import WORKERS
from openinvest.market.sources.provider import TIMED_OUT, FetchError
from openinvest.model.messages import Message

Answer = TypeVar("Answer")


def ask_each(
    symbols: Sequence[str], ask: Callable[[str], Answer], deadline: float
) -> dict[str, Answer | FetchError]:
    """Collect every symbol's answer or error, by `deadline` on the monotonic clock."""
    waiting = list(reversed(symbols))
    done: SimpleQueue[tuple[str, Answer | FetchError]] = SimpleQueue()

    def work() -> None:
        while time.monotonic() < deadline:
            try:
                symbol = waiting.pop()
            except IndexError:
                return
            try:
                done.put((symbol, ask(symbol)))
            except FetchError as error:
                done.put((symbol, error))

    for _ in range(min(WORKERS, len(symbols))):
        threading.Thread(target=work, name="news", daemon=True).start()
    answers: dict[str, Answer | FetchError]
    answers = dict.fromkeys(symbols, FetchError(TIMED_OUT, Message("no answer came in time")))
    with suppress(Empty):
        for _ in symbols:
            symbol, answer = done.get(timeout=max(deadline - time.monotonic(), 0))
            answers[symbol] = answer
    return answers
