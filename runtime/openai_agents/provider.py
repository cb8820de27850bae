"""Sorts how a model request ends: worth another attempt, caused by what was sent, or hopeless."""

import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from typing import Any

import agents
import openai
from agents import Agent, Model, ModelProvider, ModelRetrySettings, ModelSettings, RunConfig

from ..errors import Rejected, Transient, describe
from ..tools.lost_contact import leaves_doubt

PASSING_CLIENT_ERRORS = 408, 409, 429
TOO_LARGE = "context_length|context window|maximum context|string_above_max_length"
FILTERED = "content_filter|content_policy|invalid_prompt"
ABOUT_A_FILE = "image|pdf|file"
TRIPWIRES = agents.InputGuardrailTripwireTriggered, agents.OutputGuardrailTripwireTriggered
NO_RETRIES = ModelSettings(retry=ModelRetrySettings(max_retries=0))


class TokenLimit(Exception):
    """The model has reached its limit on output."""


@contextmanager
def translating(*, has_files: bool) -> Iterator[None]:
    try:
        yield
    except TRIPWIRES as error:
        raise Rejected("guardrail", error.guardrail_result.guardrail.get_name()) from error
    except agents.ModelRefusalError as error:
        raise Rejected("content_filter", describe(error)) from error
    except (agents.ModelBehaviorError, agents.ModelTimeoutError, json.JSONDecodeError) as error:
        raise Transient(describe(error)) from error
    except openai.APIError as error:
        if ours := _translated(error, has_files):
            raise ours from error
        raise
    except Exception as error:
        if leaves_doubt(error):  # a connection that breaks in mid-stream
            raise Transient(describe(error)) from error
        raise


def ended_early(reason: str) -> Exception:
    """Returns the error for a stream that the provider itself has ended, for this reason."""
    if reason in ("length", "max_output_tokens"):
        return TokenLimit("the model reached its token limit")
    return _rejection(reason) or Transient(f"the stream ended early: {reason}")


def for_one_request(config: RunConfig, agent: Agent) -> RunConfig:
    """The recovery budget bounds the bill only if one attempt is one request."""
    model = config.model or agent.model
    return replace(
        config,
        model=_watched(model) if isinstance(model, Model) else config.model,
        model_provider=WatchedProvider(config.model_provider),
        model_settings=(config.model_settings or ModelSettings()).resolve(NO_RETRIES),
    )


class WatchedProvider(ModelProvider):
    def __init__(self, provider: ModelProvider) -> None:
        self._provider = provider

    def get_model(self, model_name: str | None) -> Model:
        return _watched(self._provider.get_model(model_name))


def _watched(model: Model) -> Model:
    """The SDK takes a Chat Completions stream that was cut short for a whole one."""
    if not isinstance(model, agents.OpenAIChatCompletionsModel):
        return model

    async def fetch(*arguments: Any, **keywords: Any) -> Any:
        response, stream = await model._fetch_response(*arguments, **keywords)
        return response, _to_its_end(stream)

    watched: Any = copy(model)
    watched._fetch_response = fetch
    return watched


async def _to_its_end(stream: Any) -> AsyncIterator[Any]:
    """A server that sends no finish reason shows its end by reporting the usage."""
    reason, is_counted = None, False
    async with stream:
        async for chunk in stream:
            reason = next((c.finish_reason for c in chunk.choices or ()), None) or reason
            is_counted = bool(chunk.usage and not chunk.choices)
            yield chunk
    if reason in ("length", "content_filter", "error") or not (reason or is_counted):
        raise ended_early(reason or "no finish reason")


def _translated(error: openai.APIError, has_files: bool) -> Exception | None:
    status, words = getattr(error, "status_code", 0), f"{error.code} {describe(error)}"
    if status == 413:
        return Rejected("too_large", words)
    if status in (400, 422):
        is_about_a_file = has_files and re.search(ABOUT_A_FILE, words)
        return _rejection(words) or Rejected(
            "malformed" if is_about_a_file else "unexplained", words
        )
    if error.code == "insufficient_quota":
        return None
    if 400 <= status < 500 and status not in PASSING_CLIENT_ERRORS:
        return None
    return (not status and _rejection(words)) or Transient(words, _retry_after_ms(error))


def _rejection(words: str) -> Rejected | None:
    if re.search(TOO_LARGE, words):
        return Rejected("too_large", words)
    return Rejected("content_filter", words) if re.search(FILTERED, words) else None


def _retry_after_ms(error: openai.APIError) -> int | None:
    if isinstance(error, openai.APIStatusError):
        for header, unit_ms in ("retry-after-ms", 1), ("retry-after", 1_000):
            with suppress(KeyError, ValueError, OverflowError):
                return round(float(error.response.headers[header]) * unit_ms)
    return None
