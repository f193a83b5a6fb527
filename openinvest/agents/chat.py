"""One request to an OpenAI-compatible endpoint. Importing this module loads LangChain."""

import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context
from typing import Any, TypeVar

import openai
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langsmith import tracing_context

from openinvest.agents.endpoint import SETUP, Endpoint, ModelError
from openinvest.agents.messages import PassingError, Reply, Request, ToolRequest, estimate_tokens
from openinvest.model.messages import Message

Result = TypeVar("Result")


def untraced(work: Callable[[], Result]) -> Result:
    """Run `work` with LangSmith off, whatever the environment or the calling program has on."""

    def run() -> Result:
        with tracing_context(enabled=False, parent=False):
            return work()

    for obsolete in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):
        os.environ.pop(obsolete, None)  # with one of these set, LangChain refuses to run untraced
    return Context().run(run)


def complete(endpoint: Endpoint, request: Request) -> Reply:
    """Ask for one chat completion, without retrying. Raises `ModelError`."""
    options: dict[str, Any] = {}
    if request.tools:
        options["tools"] = list(request.tools)
    if request.must_call:
        options["tool_choice"] = "required"
    with _translated(endpoint):
        model = ChatOpenAI(
            model=endpoint.model,
            temperature=endpoint.temperature,
            max_completion_tokens=request.max_output_tokens,
            use_responses_api=False,
            cache=False,
            extra_body=_response_format(endpoint, request),
            **_connection(endpoint),
        )
        messages = [dict(message) for message in request.messages]
        return _reply(endpoint, request, untraced(lambda: model.invoke(messages, **options)))


def embed(endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
    """Ask for one vector for each text, in one request. Raises `ModelError`."""
    with _translated(endpoint):
        model = OpenAIEmbeddings(
            model=endpoint.embedding_model,
            check_embedding_ctx_length=False,  # else it downloads a tokenizer
            model_kwargs={"encoding_format": "float"},
            **_connection(endpoint),
        )
        vectors = untraced(lambda: model.embed_documents(list(texts)))
        finite = all(vector and all(map(math.isfinite, vector)) for vector in vectors)
        if len(vectors) != len(texts) or not finite:
            raise ValueError("there is not one vector for each text")
        return vectors


def _connection(endpoint: Endpoint) -> dict[str, Any]:
    return {
        "api_key": endpoint.api_key,
        "base_url": endpoint.base_url,
        "timeout": endpoint.timeout_seconds,
        "max_retries": 0,
    }


def _response_format(endpoint: Endpoint, request: Request) -> dict[str, Any] | None:
    """Ask for the answer in JSON, unless tools are offered: a schema would let it call none."""
    if endpoint.response_format == "text" or request.tools or not request.schema:
        return None
    wanted: dict[str, Any] = {"type": endpoint.response_format}
    if endpoint.response_format == "json_schema":
        wanted["json_schema"] = {"name": "answer", "schema": request.schema}
    return {"response_format": wanted}


def _reply(endpoint: Endpoint, request: Request, message: AIMessage) -> Reply:
    asked = [(c["id"], c["name"], json.dumps(c["args"])) for c in message.tool_calls]
    asked += [(c["id"], c["name"] or "", c["args"] or "") for c in message.invalid_tool_calls]
    clean = endpoint.redact
    text = str(message.text)
    counts = (0, 0)
    if usage := message.usage_metadata:
        counts = (usage["input_tokens"], usage["output_tokens"])
    estimated = min(counts) <= 0
    if estimated:
        counts = (estimate_tokens(str(request.messages)), estimate_tokens(f"{text}{asked}"))
    requests = [
        ToolRequest(clean(id_ or f"call_{n}"), clean(name), clean(arguments))
        for n, (id_, name, arguments) in enumerate(asked)
    ]
    truncated = message.response_metadata.get("finish_reason") == "length"
    return Reply(clean(text), requests, truncated, *counts, estimated)


@contextmanager
def _translated(endpoint: Endpoint) -> Iterator[None]:
    try:
        yield
    except openai.APITimeoutError:
        raise TimeoutError from None
    except openai.APIConnectionError:
        message = Message("the model could not be reached")
        hint = Message("Check LLM_BASE_URL, and that the server is running.")
        raise PassingError("model_unreachable", message, hint) from None
    except openai.APIStatusError as error:
        raise _refusal(endpoint, error) from None
    except (openai.OpenAIError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        message = Message("the server's reply could not be read")
        hint = Message("Check that LLM_BASE_URL is an OpenAI-compatible address; most end in /v1.")
        raise ModelError("model_bad_reply", message, hint) from None


def _refusal(endpoint: Endpoint, error: openai.APIStatusError) -> ModelError:
    status = error.status_code
    if status in (401, 403):
        message = Message("the server refused the key ({status})", status=status)
        return ModelError("model_key_refused", message, SETUP)
    message = Message("the server answered {status}", status=status)
    if detail := _detail(endpoint, error):
        message = Message("the server answered {status} ({detail})", status=status, detail=detail)
    if status != 429 and status < 500:
        hint = Message("Check LLM_MODEL and LLM_RESPONSE_FORMAT.")
        return ModelError("model_refused", message, hint)
    code = "model_rate_limited" if status == 429 else "model_server_error"
    passing = PassingError(code, message, Message("Try again later."))
    after = error.response.headers.get("retry-after", "")
    if after.isdecimal():
        passing.wait = float(after)
    return passing


def _detail(endpoint: Endpoint, error: openai.APIStatusError) -> str:
    """Give the server's own words on one short line, without the key."""
    if not isinstance(error.body, dict):
        return ""
    said = endpoint.redact(str(error.body.get("message", "")))
    return " ".join(said.split())[:200]
