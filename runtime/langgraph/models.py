"""Watches the model requests that a graph makes: their text, their tokens and how they end."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import (
    ContextOverflowError,
    ModelError,
    ModelInvalidRequestError,
    ModelRefusalError,
)
from langchain_core.messages import AIMessage
from langchain_core.outputs import LLMResult
from langgraph.constants import TAG_NOSTREAM

from ..errors import Rejected, Transient, describe
from ..tools.lost_contact import leaves_doubt
from ..values import Finish, Reasoning, ToolCall, Usage

ALIVE = Reasoning(".", shown=False)
FINISH_FIELDS = "finish_reason", "normalized_finish_reason", "finish_state", "stop_reason"
CONTENT = "messages", "input", "prompt", "contents"  # the parameters that a user's message is in


@dataclass
class NodeActivity:
    speaks: bool
    asked_a_model: bool = False


running_node: ContextVar[NodeActivity] = ContextVar("running_node")


class ModelWatcher(BaseCallbackHandler):
    """Its methods may be called in the thread of a plain node."""

    raise_error = run_inline = True

    def __init__(self, emit: Callable[[Any], None], check: Callable[[ToolCall], None]) -> None:
        """`check` raises for a tool that must not start."""
        self._check = check
        loop = asyncio.get_running_loop()
        self._emit = lambda item: loop.call_soon_threadsafe(emit, item)
        self._speakers: set[UUID] = set()
        self._streaming: set[UUID] = set()
        self._spoken_by: UUID | None = None
        self.has_lost_text = False
        """A reply broke off after some of it was shown, so nothing may follow it in this step."""
        self.broken_streams: list[BaseException] = []
        self._model_errors: list[BaseException] = []
        self.tool_errors: list[BaseException] = []
        self.is_closed = False

    def on_chat_model_start(self, *_: Any, run_id: UUID, tags: Any = None, **__: Any) -> None:
        self._stop_if_closed()
        if node := running_node.get(None):
            node.asked_a_model = True
            if node.speaks and TAG_NOSTREAM not in (tags or ()):
                self._speakers.add(run_id)

    def on_llm_new_token(self, *_: Any, run_id: UUID, chunk: Any = None, **__: Any) -> None:
        self._stop_if_closed()
        self._streaming.add(run_id)
        if message := getattr(chunk, "message", None):
            if run_id in self._speakers and message.text and self._spoken_by in (None, run_id):
                self._spoken_by = run_id
                self._emit(str(message.text))
            elif message.content or message.tool_call_chunks or message.additional_kwargs:
                self._emit(ALIVE)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        self._stop_if_closed()
        for generation, *_others in filter(None, response.generations):
            if isinstance(reply := getattr(generation, "message", None), AIMessage):
                self._emit(_usage_of(reply))
                self._check_ending(reply, run_id)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self.has_lost_text |= run_id == self._spoken_by
        self._model_errors.append(error)
        if run_id in self._streaming:
            self.broken_streams.append(error)

    def on_tool_start(self, serialized: Any, *_: Any, inputs: Any = None, **__: Any) -> None:
        self._check(ToolCall(serialized["name"], inputs or {}))

    def on_tool_error(self, error: BaseException, **_: Any) -> None:
        self.tool_errors.append(error)

    def raise_quoted_error(self, writes: list[Any]) -> None:
        """Middleware that gives up makes a reply of the provider's words, which are for the log."""
        written = (each for _, value in writes if isinstance(value, list) for each in value)
        for reply in (each.text for each in written if isinstance(each, AIMessage)):
            for error in reversed(self._model_errors):
                if str(error) and str(error) in reply:
                    raise error

    def translated(self, error: Exception) -> Exception:
        """Returns the error that tells the runtime whether another attempt may help."""
        if isinstance(error, ContextOverflowError):
            return Rejected("too_large", describe(error))
        if isinstance(error, ModelRefusalError):
            return Rejected("content_filter", describe(error))
        if isinstance(error, ModelInvalidRequestError):
            is_setting = not str(getattr(error, "param", None) or "input").startswith(CONTENT)
            return error if is_setting else Rejected("malformed", describe(error))
        if isinstance(error, ModelError):
            passes = error.is_retryable
        else:
            passes = leaves_doubt(error) or error in self.broken_streams
        return Transient(describe(error), _retry_after_ms(error)) if passes else error

    def _check_ending(self, reply: AIMessage, run_id: UUID) -> None:
        """LangChain mends a call that was cut, and so would refund order 12 for order 123."""
        about = reply.response_metadata
        reasons = {str(about[name]).lower() for name in FINISH_FIELDS if about.get(name)}
        is_long = bool(reasons & {"length", "max_tokens"})
        is_open = not reasons and run_id in self._streaming and "model_provider" in about
        if is_open or (is_long and (reply.tool_calls or reply.invalid_tool_calls)):
            self.on_llm_error(error := Transient("the model's reply was cut"), run_id=run_id)
            raise error
        if is_long and run_id in self._speakers:
            self._emit(Finish("length"))

    def _stop_if_closed(self) -> None:
        """No cancellation reaches a thread, which would read its reply to the end."""
        if self.is_closed:
            raise asyncio.CancelledError


def _usage_of(reply: AIMessage) -> Usage:
    if not (usage := reply.usage_metadata):
        return Usage()
    cache = usage.get("input_token_details", {})
    cached = cache.get("cache_read") or 0, cache.get("cache_creation") or 0
    return Usage(usage["input_tokens"], usage["output_tokens"], *cached)


def _retry_after_ms(error: Any) -> int | None:
    with suppress(AttributeError, KeyError, ValueError, OverflowError):
        return round(float(error.response.headers["retry-after"]) * 1000)
    return None
