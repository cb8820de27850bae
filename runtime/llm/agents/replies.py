"""The model's side of an agent's run: each response, and what the user is shown of it."""

import asyncio
import re
from collections.abc import Collection, Iterable
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import messages as ai
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_core import to_jsonable_python

from ...errors import Transient
from ...prompts.sendable import sendable_name, unused_id
from ...values import Finish, Output, ToolCall
from ..attempt import KEEP_ALIVE, Attempt, ProviderOptions
from ..endings import has_words
from ..fitter import label_of
from ..messages import as_value, id_pattern
from ..parts import blocks_of, call_of
from .cursor import RunCursor
from .steps import AgentHistory, AgentMessageFitter, Kind, author_of, signed


@dataclass
class AgentReply:
    response: ai.ModelResponse
    held: str = ""
    """Its text, if the agent may yet send it back or make something else of it."""
    was_cut: bool = False


class Replies:
    def __init__(
        self, cursor: RunCursor, past: AgentHistory, options: ProviderOptions, *, is_validated: bool
    ) -> None:
        self._cursor, self._past, self._options = cursor, past, options
        self._is_validated = is_validated
        self._ids = past.call_ids()
        self._has_shown = False
        self.latest: AgentReply | None = None
        """Until the step that it belongs to has been stored."""

    async def respond(
        self,
        model: Model,
        messages: list[ai.ModelMessage],
        settings: ModelSettings | None,
        parameters: ModelRequestParameters,
    ) -> ai.ModelResponse:
        if step := self._cursor.replayed:
            self.latest = AgentReply(step.response)
            self._ids.update(call.tool_call_id for call in self.latest.response.tool_calls)
        elif self._has_shown:  # only a recovery takes text back
            raise Transient("the agent asked again after a part of the reply had been shown")
        else:
            self.latest = await self._ask(model, messages, settings, parameters)
        return self.latest.response

    def end_step(self, kind: Kind, batch: Iterable[ToolCall], final: Collection[str] = ()) -> None:
        """`final` has the ids of the response's calls that only give its output."""
        reply, self._has_shown = self.latest, False
        if reply and kind == "calls":
            response = reply.response
            parts = [p for p in response.parts if getattr(p, "tool_call_id", None) not in final]
            blocks = blocks_of(replace(response, parts=parts), author_of(response))
            self._cursor.tell(reply.held, *blocks)
        self._cursor.end_step(kind, reply and reply.response, batch)

    def end_run(self, output: Any) -> None:
        reply, partial, is_text = self.latest, self._cursor.request.partial, isinstance(output, str)
        if is_text and not self._has_shown and output.startswith(partial):
            self._cursor.tell(output.removeprefix(partial))
        elif not (reply and is_text and output == reply.response.text):
            self._cursor.tell(Output(to_jsonable_python(output, bytes_mode="base64")))
        if reply and reply.was_cut:
            self._cursor.tell(Finish("length"))

    async def _ask(
        self,
        model: Model,
        messages: list[ai.ModelMessage],
        settings: ModelSettings | None,
        parameters: ModelRequestParameters,
    ) -> AgentReply:
        text_answers = parameters.allow_text_output and parameters.output_mode in ("text", "tool")
        holds, prefill = self._is_validated or not text_answers, self._options.prefill
        request = (
            self._cursor.request if text_answers else replace(self._cursor.request, partial="")
        )
        fitter = AgentMessageFitter(request, parameters, self._past, messages, prefill=prefill)
        attempt = Attempt(request, self._options, fitter)
        async with aclosing(attempt.items(model, settings)) as items:
            async for item in items:
                if isinstance(item, str) and not holds:
                    self._has_shown |= bool(item.strip())
                self._cursor.tell(KEEP_ALIVE if holds and isinstance(item, str) else item)
        response = attempt.response
        # If an output is owed the agent judges, since the machines would settle for earlier text.
        if text_answers and not request.partial and _is_empty(response):
            attempt.ended_empty()
            self._cursor.tell(None)  # which the machines recover, within their budget
            await asyncio.Event().wait()
        self._has_shown |= bool(request.partial) and not holds
        ids = id_pattern(author := fitter.last_model, is_own=author == label_of(model))
        parts = [self._sendable(part, ids) for part in response.parts]
        response = signed(replace(response, parts=parts), author)
        shown = request.partial.rstrip() if prefill else request.partial
        held = (response.text or "") if holds else ""
        return AgentReply(_continued(response, shown), held, was_cut=attempt.was_cut)

    def _sendable(self, part: ai.ModelResponsePart, ids: re.Pattern[str]) -> ai.ModelResponsePart:
        """Gives a call the form that it will have in later turns, which keeps caches valid."""
        if not isinstance(part, ai.ToolCallPart):
            return part
        call_id = unused_id(part.tool_call_id, self._cursor.request.turn_id, self._ids, ids)
        name, arguments = sendable_name(part.tool_name), as_value(call_of(part).arguments)
        return replace(part, tool_name=name, args=arguments, tool_call_id=call_id)


def _is_empty(response: ai.ModelResponse) -> bool:
    return not (has_words(response) or response.tool_calls or response.files)


def _continued(response: ai.ModelResponse, partial: str) -> ai.ModelResponse:
    """The agent is to see the whole reply, and not only what the last attempt added."""
    if not partial:
        return response
    parts = list(response.parts)
    at = next((at for at, p in enumerate(parts) if not isinstance(p, ai.ThinkingPart)), len(parts))
    if at < len(parts) and isinstance(first := parts[at], ai.TextPart):
        parts[at] = replace(first, content=partial + first.content)
    else:
        parts.insert(at, ai.TextPart(partial))
    return replace(response, parts=parts)
