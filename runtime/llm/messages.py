"""A request as pydantic-ai's messages, in a form that the model which gets them accepts."""

import json
import re
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from ..prompts.sendable import CARRY_ON, OWN_ID, sendable_name, unused_id
from ..text import well_formed
from ..values import Attachment, Message, Request, ToolCall
from .parts import PORTABLE_ID, is_by, parts_of
from .roles import alternating

BLANK = "(empty message)"
OUTCOMES: dict[str | None, Literal["success", "failed", "denied", "interrupted"]] = {
    "ok": "success",
    "error": "failed",
    "denied": "denied",
    "unknown": "interrupted",
}
APPROVED = "\n\nA person approved this call. Their reason: "
# pydantic-ai fits ids to these models only where it knows the server.
MISTRAL = re.compile(r"(mi[sx]|minis|magis|codes|devs|pix)tral", re.IGNORECASE)
MISTRAL_ID = re.compile(r"[a-zA-Z0-9]{9}")
ANTHROPIC = re.compile("anthropic|claude", re.IGNORECASE)

ShowFile = Callable[[Attachment, bool], str | ai.BinaryContent]
"""Its second argument says whether the file belongs to the turn that is being answered."""


def parameters(request: Request, instructions: str | None) -> ModelRequestParameters:
    system = system_text(request, instructions)
    return ModelRequestParameters(
        instruction_parts=[ai.InstructionPart(content=system)] if system else None,
        function_tools=definitions(request),
    )


def system_text(request: Request, instructions: str | None = None) -> str:
    """System messages join the instructions: some providers take only one, at the start."""
    texts = [instructions or "", *(m.text for m in request.messages if m.role == "system")]
    return well_formed("\n\n".join(filter(str.strip, texts)))


def definitions(request: Request) -> list[ToolDefinition]:
    return [
        ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.schema)
        for t in request.tools
    ]


def start_of_turn(request: Request) -> int:
    return max((at for at, m in enumerate(request.messages) if m.role == "user"), default=0)


def history(
    request: Request, model: str, show: ShowFile, *, prefill: bool, as_values: bool = False
) -> list[ai.ModelMessage]:
    """Arguments and results are JSON text, or `as_values` what an agent has in its own run."""
    built, start = (
        _History(model, show, as_value if as_values else _as_text),
        start_of_turn(request),
    )
    for at, message in enumerate(request.messages):
        built.add(message, is_current=at >= start)
    messages = [*built.messages, *continuation(request.partial, prefill=prefill)]
    return list(alternating(ai.repair_messages(messages)))


def continuation(partial: str, *, prefill: bool) -> list[ai.ModelMessage]:
    if not partial.strip():
        return []
    reply = ai.ModelResponse([ai.TextPart(well_formed(partial.rstrip() if prefill else partial))])
    return [reply] if prefill else [reply, ai.ModelRequest([ai.UserPromptPart([CARRY_ON])])]


class _History:
    def __init__(self, model: str, show: ShowFile, form: Callable[[Any], Any]) -> None:
        self._form = form
        self.messages: list[ai.ModelMessage] = []
        self._model, self._show = model, show
        self._ids: set[str] = set()
        self._unanswered: deque[ai.ToolCallPart] = deque()

    def add(self, message: Message, *, is_current: bool = True) -> None:
        if message.role == "user":
            content = [self._show(file, is_current) for file in message.attachments]
            content += [message.text] if message.text.strip() else []
            content = [well_formed(item) if isinstance(item, str) else item for item in content]
            self.messages.append(ai.ModelRequest([ai.UserPromptPart(content or BLANK)]))
        elif message.role == "tool":  # paired by place, since even one step may repeat an id
            if self._unanswered:
                result = self._result(self._unanswered.popleft(), message)
                self.messages.append(ai.ModelRequest([result]))
        elif message.role != "system":
            calls = [self._call(call, message) for call in message.calls]
            self._unanswered = deque(calls)
            blocks = [replace(block, text=well_formed(block.text)) for block in message.reasoning]
            if parts := list(parts_of(well_formed(message.text), calls, blocks, self._model)):
                self.messages.append(ai.ModelResponse(parts))

    def _result(self, call: ai.ToolCallPart, message: Message) -> ai.ToolReturnPart:
        content, outcome = self._form(result_of(message)), OUTCOMES[message.status]
        return ai.ToolReturnPart(call.tool_name, content, call.tool_call_id, outcome=outcome)

    def _call(self, call: ToolCall, message: Message) -> ai.ToolCallPart:
        pattern = id_pattern(self._model, is_own=is_by(message.reasoning, self._model))
        call_id = unused_id(call.id or "", message.turn_id, self._ids, pattern)
        return ai.ToolCallPart(sendable_name(call.name), self._form(call.arguments), call_id)


def id_pattern(model: str, *, is_own: bool) -> re.Pattern[str]:
    if MISTRAL.search(model):
        return MISTRAL_ID
    # An odd id goes back to the model that made it: Kimi reads a tool's name from it.
    return OWN_ID if is_own and not ANTHROPIC.search(model) else PORTABLE_ID


def result_of(message: Message) -> Any:
    if message.decision_reason and message.status != "denied":  # a denial's is in its result
        return _as_text(message.result) + APPROVED + well_formed(message.decision_reason)
    return message.result


def as_value(value: Any) -> Any:
    return _as_text(value) if isinstance(value, str) else json.loads(_as_text(value))


def _as_text(value: Any) -> str:
    readable = isinstance(value, str) and value.strip()
    return well_formed(value if readable else json.dumps(value, ensure_ascii=False))
