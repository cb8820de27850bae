"""A request as pydantic-ai's messages, in a form that every model accepts."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from ..prompts.sendable import CARRY_ON, sendable_name, unused_id
from ..text import well_formed
from ..values import Attachment, Message, Request
from .parts import response_of
from .roles import alternating

BLANK = "(empty message)"
OUTCOMES: dict[str | None, Literal["success", "failed", "denied", "interrupted"]] = {
    "ok": "success",
    "error": "failed",
    "denied": "denied",
    "unknown": "interrupted",
}
APPROVED = "\n\nA person approved this call. Their reason: "
ANY_ID = re.compile(".+", re.DOTALL)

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


def history(request: Request, show: ShowFile, *, prefill: bool) -> list[ai.ModelMessage]:
    builder, start = HistoryBuilder(show, _as_text), start_of_turn(request)
    for at, message in enumerate(request.messages):
        builder.add(message, is_current=at >= start)
    return builder.finish(continuation(request.partial, prefill=prefill))


def continuation(partial: str, *, prefill: bool) -> list[ai.ModelMessage]:
    if not partial.strip():
        return []
    reply = ai.ModelResponse([ai.TextPart(well_formed(partial.rstrip() if prefill else partial))])
    return [reply] if prefill else [reply, ai.ModelRequest([ai.UserPromptPart([CARRY_ON])])]


class HistoryBuilder:
    """Turns stored messages into pydantic-ai's. `form` gives arguments and results their type."""

    def __init__(self, show: ShowFile, form: Callable[[Any], Any]) -> None:
        self._show, self._form = show, form
        self._ordered: list[ai.ModelMessage] = []
        self._added: list[ai.ModelMessage] = []
        self._unanswered: deque[ai.ToolCallPart] = deque()
        self._turn_id: str | None = None
        self.call_ids: set[str] = set()

    def add(self, message: Message, *, is_current: bool) -> None:
        self._turn_id = message.turn_id
        if message.role == "user":
            content = [self._show(file, is_current) for file in message.attachments]
            content += [message.text] if message.text.strip() else []
            content = [well_formed(item) if isinstance(item, str) else item for item in content]
            self._added.append(ai.ModelRequest([ai.UserPromptPart(content or BLANK)]))
        elif message.role == "tool":  # paired by place, since even one step may repeat an id
            if self._unanswered:
                self._added.append(self._result(self._unanswered.popleft(), message))
        elif message.role != "system":
            calls = [
                ai.ToolCallPart(call.name, self._form(call.arguments), call.id or "")
                for call in message.calls
            ]
            response = sendable(response_of(message, calls), message.turn_id, self.call_ids)
            self._unanswered = deque(response.tool_calls)
            if calls or message.text.strip():
                self._added.append(response)

    def add_run(self, messages: list[ai.ModelMessage]) -> None:
        """Adds an agent's own messages, whose roles stay in the order that it gave them."""
        self._ordered = self.finish()
        self._ordered += with_ids(
            messages, lambda call_id, _: unused_id(call_id, self._turn_id, self.call_ids, ANY_ID)
        )

    def finish(self, last: Iterable[ai.ModelMessage] = ()) -> list[ai.ModelMessage]:
        added, self._added = [*self._added, *last], []
        return [*self._ordered, *alternating(ai.repair_messages(added))]

    def _result(self, call: ai.ToolCallPart, message: Message) -> ai.ModelRequest:
        content, outcome = self._form(result_of(message)), OUTCOMES[message.status]
        part = ai.ToolReturnPart(call.tool_name, content, call.tool_call_id, outcome=outcome)
        return ai.ModelRequest([part])


def sendable(response: ai.ModelResponse, turn_id: str | None, used: set[str]) -> ai.ModelResponse:
    """Mends what a model can write but no provider takes back, the same way each time."""

    def mended(part: ai.ModelResponsePart) -> ai.ModelResponsePart:
        if isinstance(part, ai.TextPart | ai.ThinkingPart):
            return replace(part, content=well_formed(part.content))
        if not isinstance(part, ai.ToolCallPart):
            return part
        name, call_id = sendable_name(part.tool_name), part.tool_call_id
        call_id = unused_id(call_id, turn_id, used, ANY_ID)
        arguments = part.args and as_value(part.args)
        return replace(part, tool_name=name, args=arguments, tool_call_id=call_id)

    return replace(response, parts=list(map(mended, response.parts)))


def with_ids(
    messages: Iterable[ai.ModelMessage], new_id: Callable[[str, ai.ModelResponse], str]
) -> Iterator[ai.ModelMessage]:
    """Gives each call, and whatever answers it, the id that `new_id` returns."""
    changed: dict[str | None, str] = {}

    def renamed(part: Any) -> Any:
        new = changed.get(getattr(part, "tool_call_id", None))
        return replace(part, tool_call_id=new) if new else part

    for message in messages:
        if isinstance(message, ai.ModelResponse):
            old = (call.tool_call_id for call in message.tool_calls)
            changed = {each: new for each in old if (new := new_id(each, message)) != each}
        yield replace(message, parts=list(map(renamed, message.parts))) if changed else message


def result_of(message: Message) -> Any:
    if message.decision_reason and message.status != "denied":  # a denial's is in its result
        return _as_text(message.result) + APPROVED + well_formed(message.decision_reason)
    return message.result


def as_value(value: Any) -> Any:
    return _as_text(value) if isinstance(value, str) else json.loads(_as_text(value))


def _as_text(value: Any) -> str:
    readable = isinstance(value, str) and value.strip()
    return well_formed(value if readable else json.dumps(value, ensure_ascii=False))
