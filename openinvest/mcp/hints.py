"""Rewording remedies that were written for the command line, so that a model can act on them."""

import re
from collections.abc import Collection
from typing import Any

_COMMAND = re.compile(r"`openinvest ([a-z_]+)(?: ([a-z]+)\b)?([^`]*)`")
_FLAG = re.compile(r"(?<![\w-])(--[a-z][a-z-]*|-[ca])\b")
_SPELT = {"-c": "currency", "-a": "amount", "--from": "start", "--target-pct": "target_pcts"}
_TOOLS = {
    "judgment_propose": "propose_judgment",
    "judgment_confirm": "confirm_judgment",
    "judgment_discard": "discard_judgment",
    "judgment_list": "list_judgments",
    "judgment_show": "show_judgment",
    "judgment_review": "review_judgments",
    "judgment_outcome": "record_outcome",
}
_FOR_THE_USER = "Commands that start with `openinvest` are for the user to run."


def reworded(hint: str, tools: Collection[str], arguments: Collection[str]) -> str:
    """Name `tools` in place of their commands, and the tool's `arguments` in place of flags."""

    def flag(match: re.Match[str]) -> str:
        names = (match[0].lstrip("-").replace("-", "_"), _SPELT.get(match[0]))
        return next((f"`{name}`" for name in names if name in arguments), match[0])

    def command(match: re.Match[str]) -> str:
        words = "_".join(filter(None, match.group(1, 2)))
        name = _TOOLS.get(words, words)
        if name not in tools:
            return match[0]
        rest = _FLAG.sub(lambda each: _SPELT.get(each[0], each[0][2:].replace("-", "_")), match[3])
        return f"the `{name}` tool" + (f" ({rest.strip()})" if rest else "")

    parts = re.split(r"(`[^`]*`)", hint)
    text = "".join(
        _COMMAND.sub(command, part) if part.startswith("`") else _FLAG.sub(flag, part)
        for part in parts
    )
    text = re.sub(r"(^|\. )the `", r"\1The `", text)
    if "`openinvest " in text:
        return f"{text} {_FOR_THE_USER}"
    return text


def with_hints_reworded(value: Any, tools: Collection[str], arguments: Collection[str]) -> Any:
    """A result with its own `hint` reworded, and those of the records that it lists."""
    if isinstance(value, list):
        return [with_hints_reworded(each, tools, arguments) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        key: reworded(each, tools, arguments)
        if key == "hint" and isinstance(each, str)
        else with_hints_reworded(each, tools, arguments)
        for key, each in value.items()
    }
