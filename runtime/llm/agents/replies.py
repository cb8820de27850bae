"""The model's side of an agent's run: each response, and what the user is shown of it."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import messages as ai
from pydantic_ai.exceptions import ModelConnectionError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_core import to_jsonable_python

from ...errors import Transient
from ...values import Finish, Output, ToolCall
from ..attempt import KEEP_ALIVE, Attempt, ProviderOptions
from ..endings import has_words
from ..messages import sendable
from ..quirks import innermost
from ..refusals import translated
from .cursor import RunCursor
from .steps import AgentHistory, AgentMessageFitter, Kind, split
from .transcript import run_blocks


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
        self._ids = past.call_ids
        self._failures: list[tuple[Model, Exception]] = []
        """Of this step. Only a recovery asks such a model again, within the budget."""
        self._has_shown = False
        self.latest: AgentReply | None = None
        """Until the step that it belongs to has been stored."""

    async def respond(
        self,
        model: Model,
        messages: list[ai.ModelMessage],
        settings: ModelSettings | None,
        parameters: ModelRequestParameters,
        *,
        passed: int = 0,
    ) -> ai.ModelResponse:
        """The first `passed` models that the agent turns to in a step fail without being asked."""
        if step := self._cursor.replayed:
            self.latest = AgentReply(step.response)
            self._ids.update(call.tool_call_id for call in self.latest.response.tool_calls)
            return self.latest.response
        for failed, error in self._failures:
            if failed is innermost(model):
                raise error
        if self._has_shown:  # only a recovery takes text back
            raise Transient("the agent asked again after a part of the reply had been shown")
        try:
            if len(self._failures) < passed:
                raise ModelConnectionError(model.model_name, "passed over, since it keeps failing")
            self.latest = await self._ask(model, messages, settings, parameters)
        except Exception as error:
            if isinstance(translated(error) or error, Transient):
                self._failures.append((innermost(model), error))
            raise
        return self.latest.response

    async def sleep(self, seconds: float) -> None:
        """Spares the agent its backoff before a retry that will not be made."""
        await asyncio.sleep(0 if self._failures else seconds)

    def end_step(self, kind: Kind, batch: Iterable[ToolCall]) -> None:
        reply, self._has_shown, self._failures = self.latest, False, []
        if reply and kind == "calls":
            self._cursor.tell(reply.held)
        self._cursor.end_step(kind, reply and reply.response, batch)

    def end_run(self, output: Any, messages: Sequence[ai.ModelMessage] = ()) -> None:
        """Later turns get the run's `messages` as their history."""
        reply, partial, is_text = self.latest, self._cursor.request.partial, isinstance(output, str)
        if is_text and not self._has_shown and output.startswith(partial):
            self._cursor.tell(output.removeprefix(partial))
        elif not (reply and is_text and output == reply.response.text):
            self._cursor.tell(Output(to_jsonable_python(output, bytes_mode="base64")))
        if reply and reply.was_cut:
            self._cursor.tell(Finish("length"))
        if messages:
            steps = split(self._cursor.request)[1]
            results = [result for step in steps for result in step.results]
            self._cursor.tell(*run_blocks(messages, len(steps), results))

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
        held = (response.text or "").removeprefix(request.partial) if holds else ""
        return AgentReply(sendable(response, request.turn_id, self._ids), held, attempt.was_cut)


def _is_empty(response: ai.ModelResponse) -> bool:
    return not (has_words(response) or response.tool_calls or response.files)
