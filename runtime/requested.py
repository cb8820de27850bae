"""The calls that a model asks for in one step. Nothing is stored or run until the step ends."""

from collections.abc import Mapping
from typing import Any

from ..model import Call
from . import limits
from .job import Happening
from .journal import call_key, to_json
from .tools import Tool
from .values import Reasoning, ToolCall


class Requested:
    def __init__(self, tools: Mapping[str, Tool], turn_id: str, batch: int) -> None:
        self._tools, self._turn_id, self._batch = tools, turn_id, batch
        self.calls: list[Call] = []
        self._entries: list[dict[str, Any]] = []
        self._reasoning: list[dict[str, Any]] = []

    def add_reasoning(self, block: Reasoning) -> str:
        """Both this and `add_call` return what they keep, so that it counts towards the reply."""
        self._reasoning.append(entry := {"text": block.text, "metadata": block.metadata})
        return limits.plain_json("reasoning", entry)

    def add_call(self, call: ToolCall) -> str:
        key = call_key(self._turn_id, self._batch, len(self.calls))
        entry = {"key": key, "id": call.id or key, "name": call.name, "arguments": {}}
        try:
            limits.plain_json("the arguments", call.arguments)
            entry["arguments"] = call.arguments
            tool = self._checked(call)
            self.calls.append(Call(tool.idempotent, tool.needs_approval))
        except Exception as error:  # a validator of the user's may raise anything
            # Stored, so that no later deploy makes a call valid that nobody was asked to approve.
            entry["problem"] = str(error)
            self.calls.append(Call(idempotent=True))
        self._entries.append(entry)
        return to_json(entry)

    def happening(self, note: dict[str, Any]) -> Happening:
        step = to_json({"calls": self._entries, "reasoning": self._reasoning})
        return Happening("call_tools", {"text": step, "calls": tuple(self.calls)}, note)

    def _checked(self, call: ToolCall) -> Tool:
        if call.name not in self._tools:
            known = ", ".join(self._tools) or "none"
            raise ValueError(f"There is no tool named {call.name!r}. The tools are: {known}.")
        if not isinstance(call.arguments, dict):
            raise ValueError("Bad arguments. They must be a JSON object.")
        self._tools[call.name]._keywords(call.arguments)
        return self._tools[call.name]
