"""The compliance agent: a proposal held to the user's own documents, in their own words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from openinvest.agents.client import ModelClient
from openinvest.agents.dossier import Dossier, Outcome
from openinvest.agents.endpoint import ModelError
from openinvest.agents.retrieval import PassageIndex
from openinvest.agents.runtime import Answer, Tool, parameters, run_skill
from openinvest.memory.preferences.policies import Passage
from openinvest.model.errors import locate
from openinvest.model.listings import standard_key
from openinvest.model.messages import Message, listed, sentences
from openinvest.risk.case import Asset, Evidence, Finding, ToolCall

_RESULTS = 4
_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--", "*_`")


def has_data(dossier: Dossier) -> bool:
    """Tell whether there are policies, and a purchase to hold to them."""
    return bool(dossier.passages and dossier.bought)


def run(client: ModelClient, dossier: Dossier) -> Outcome:
    """Have the model hold the proposal to the policies.

    An answer with no search behind it, or one invented quote, is discarded whole.
    """
    index = PassageIndex(client, dossier.passages)
    documents = sorted({passage.file for passage in dossier.passages})[:100]
    inputs = {"proposal": dossier.proposal(), "documents": documents}
    done = run_skill(client, "compliance", inputs, _tools(dossier, index))
    try:
        findings = list(_findings(dossier, done.result(), done.tool_calls))
    except ModelError as error:
        done.error = error
        findings = []
    return Outcome("compliance", done, findings, index.problems)


def _findings(dossier: Dossier, answer: Answer, calls: Sequence[ToolCall]) -> Iterator[Finding]:
    searches = [call for call in calls if call.tool == "policy_search" and not call.error]
    if not searches:
        raise ModelError("no_policy_search", Message("it answered without searching the policies"))
    if answer["severity"] and not answer["quotes"]:
        raise ModelError("invented_citation", Message("it objected without quoting a policy"))
    quoted = [*answer["quotes"], *(entry["quote"] for entry in answer["soft_blocklist"])]
    cited = _located(quoted, dossier.passages)
    evidence = tuple(Evidence(f"tools.{call.id}") for call in searches)
    bought = dossier.bought
    said = sentences(
        " ".join(answer["summary"].split()), *(cited[quote] for quote in answer["quotes"])
    )
    summary = Message("The model says: {said}", said=said)
    symbols = tuple(asset.symbol for asset in bought)
    severity = int(answer["severity"])
    yield Finding("compliance", severity, summary, evidence=evidence, symbols=symbols)
    for entry in answer["soft_blocklist"]:
        if named := tuple(asset.symbol for asset in bought if _is_named(asset, entry)):
            words = {"symbols": listed(named), "quote": cited[entry["quote"]]}
            if entry["by"] == "symbol":
                summary = Message(
                    "The model reads your policy as barring {symbols} (by symbol): {quote}", **words
                )
            else:
                summary = Message(
                    "The model reads your policy as barring {symbols} (by industry): {quote}",
                    **words,
                )
            yield Finding("soft_blocklist", 2, summary, evidence=evidence, symbols=named)


def _located(quotes: Sequence[str], passages: Sequence[Passage]) -> dict[str, str]:
    """Give each quote with its place. Case, spacing, emphasis and quotation marks may differ."""
    if not quotes:
        return {}
    files = defaultdict(list)
    for passage in passages:
        files[passage.file].append((passage.line, _plain(passage.text)))
    found: dict[str, str] = {}
    for quote in quotes:
        place = _place_of(_plain(quote).strip("\"'.。… "), files)
        if place is None:
            message = Message("it quoted a passage that is not in the policies")
            raise ModelError("invented_citation", message)
        found[quote] = Message('"{quote}" ({place})', quote=" ".join(quote.split()), place=place)
    return found


def _place_of(wanted: str, files: Mapping[str, list[tuple[int, str]]]) -> str | None:
    """Name the file that holds some words, and the line if one passage has them all."""
    if not wanted:
        return None
    for file, passages in files.items():
        if wanted in " ".join(text for _, text in passages):
            line = next((line for line, text in passages if wanted in text), None)
            return locate(f"policies/{file}", line)
    return None


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).casefold().split())


def _is_named(asset: Asset, entry: Mapping[str, str]) -> bool:
    """Tell whether an entry bars an asset. The industry `banks` covers `Banks - Regional`."""
    if entry["by"] == "symbol":
        names = {standard_key(name) for name in (asset.symbol, asset.proxy) if name}
        return standard_key(entry["name"]) in names
    wanted = _words(entry["name"])
    own = _words(asset.industry)
    return bool(wanted) and wanted <= own


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.casefold())} - {"and"}


def _tools(dossier: Dossier, index: PassageIndex) -> list[Tool]:
    query = parameters(["query"], query={"type": "string", "minLength": 1, "maxLength": 300})
    symbol = parameters(["symbol"], symbol={"type": "string", "minLength": 1, "maxLength": 32})
    about_search = "The passages of the investor's policy documents that best match a query."
    about_lists = "Whether a symbol is on the investor's blocklist, watchlist or universe."
    return [
        Tool("policy_search", about_search, query, partial(_search, dossier, index)),
        Tool("allowlist_check", about_lists, symbol, partial(_lists, dossier)),
    ]


def _search(dossier: Dossier, index: PassageIndex, query: str) -> tuple[Any, Any]:
    found = index.search(query, _RESULTS)
    sources = [f"policies/{passage.file}:{passage.line}" for passage in found]
    return found, {"sources": sources, "method": index.method, "as_of": dossier.day}


def _lists(dossier: Dossier, symbol: str) -> tuple[Any, Any]:
    case = dossier.risk.case
    key = standard_key(symbol)
    proxy = next((asset.proxy for asset in case.assets if standard_key(asset.symbol) == key), None)
    blocked = case.rules.is_blocked(symbol, proxy)
    within = None
    if case.universe:
        within = key in map(standard_key, case.universe)
    answer = {
        "symbol": symbol,
        "allowed": not blocked and within is not False,
        "blocklisted": blocked,
        "watchlisted": case.rules.is_watched(symbol, proxy),
        "in_universe": within,
    }
    return answer, {"sources": ["rules.yaml"], "profile": case.rules.profile}
