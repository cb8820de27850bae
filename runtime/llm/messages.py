"""A request as pydantic-ai's messages, in a form that every provider accepts.

One message that a provider refuses would fail every later turn of its conversation.
"""

import json
import re
from collections import deque
from typing import Any, Literal

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from ..values import Message, Request, ToolCall
from .parts import parts_of

BLANK = "(empty message)"
CARRY_ON = (
    "Your reply was cut off, and I have all of it so far. Write only the rest, starting exactly"
    " where it stops, even inside a word. Repeat nothing, and do not mention the cut."
)
NAME_CHARACTERS = 64
OUTCOMES: dict[str | None, Literal["success", "failed", "denied", "interrupted"]] = {
    "ok": "success",
    "error": "failed",
    "denied": "denied",
    "unknown": "interrupted",
}


def parameters(request: Request, instructions: str | None) -> ModelRequestParameters:
    return ModelRequestParameters(
        instruction_parts=[ai.InstructionPart(content=instructions)] if instructions else None,
        function_tools=[
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.schema)
            for t in request.tools
        ],
    )


def history(request: Request, *, prefill: bool) -> list[ai.ModelMessage]:
    built = _History()
    for message in request.messages:
        built.add(message)
    if request.partial.strip():
        built.add(Message("assistant", request.partial.rstrip() if prefill else request.partial))
        if not prefill:
            built.add(Message("user", CARRY_ON))
    return built.messages


class _History:
    def __init__(self) -> None:
        self.messages: list[ai.ModelMessage] = []
        self._ids: set[str] = set()
        self._unanswered: deque[ai.ToolCallPart] = deque()

    def add(self, message: Message) -> None:
        if message.role == "user":
            self._say(
                ai.UserPromptPart(_encodable(message.text) if message.text.strip() else BLANK)
            )
        elif message.role == "tool":  # paired by place, since even one step may repeat an id
            self._say(_result(self._unanswered.popleft(), message))
        else:
            calls = [self._call(call) for call in message.calls]
            self._unanswered += calls
            if parts := list(parts_of(message.text, calls, message.reasoning)):
                self.messages.append(ai.ModelResponse(parts))

    def _say(self, part: ai.ModelRequestPart) -> None:
        last = self.messages[-1] if self.messages else None
        if isinstance(last, ai.ModelRequest) and isinstance(part, ai.ToolReturnPart):
            last.parts = [*last.parts, part]
        else:
            self.messages.append(ai.ModelRequest([part]))

    def _call(self, call: ToolCall) -> ai.ToolCallPart:
        # A new id depends on earlier calls alone, so that prompt caches and signatures stay valid.
        call_id, number = call.id, len(self._ids)
        while not call_id or call_id in self._ids:
            call_id, number = f"call_{number}", number + 1
        self._ids.add(call_id)
        # A model can make up a name that its own provider refuses to be sent.
        name = re.sub(r"[^\w-]", "_", call.name[:NAME_CHARACTERS], flags=re.ASCII) or "_"
        return ai.ToolCallPart(name, _as_text(call.arguments), call_id)


def _result(call: ai.ToolCallPart, message: Message) -> ai.ToolReturnPart:
    content, outcome = _as_text(message.result), OUTCOMES[message.status]
    return ai.ToolReturnPart(call.tool_name, content, call.tool_call_id, outcome=outcome)


def _as_text(value: Any) -> str:
    readable = isinstance(value, str) and value.strip()
    return _encodable(value if readable else json.dumps(value, ensure_ascii=False))


def _encodable(text: str) -> str:
    """The store keeps a lone surrogate, but UTF-8 has no way to send one."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
