"""The calls that a model asks for in one step. Nothing is stored or run until the step ends."""

import json
from collections.abc import Iterable
from typing import Any

from ...model import Call
from .. import limits
from ..errors import DESCRIPTION_CHARACTERS
from ..tools import Tool
from ..transcript import call_key
from ..values import Reasoning, ToolCall, to_json


class CallCollector:
    def __init__(self, tools: Iterable[Tool], turn_id: str, batch: int) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._turn_id, self._batch = turn_id, batch
        self.calls: list[Call] = []
        self._entries: list[dict[str, Any]] = []
        self._reasoning: list[dict[str, Any]] = []

    def add_reasoning(self, block: Reasoning) -> str:
        """Both this and `add_call` return what they keep, so that it counts towards the reply."""
        entry = limits.plain_json("reasoning", {"text": block.text, "metadata": block.metadata})
        self._reasoning.append(json.loads(entry))  # a copy: the responder may use its own again
        return entry

    def add_call(self, call: ToolCall) -> str:
        key = call_key(self._turn_id, self._batch, len(self.calls))
        entry = {"key": key, "id": call.id or key, "name": call.name, "arguments": {}}
        try:
            arguments = limits.plain_json("the arguments", call.arguments)
            entry["arguments"] = json.loads(arguments)
            tool = self._named(limits.plain_str(call.name))
            self.calls.append(tool._kind_of_call(entry["arguments"]))
            entry |= {"client": True} if tool.client else {}
        except Exception as error:  # a validator of the user's may raise anything
            # Stored, so that no later deploy makes a call valid that nobody was asked to approve.
            entry["problem"] = str(error)[:DESCRIPTION_CHARACTERS]
            self.calls.append(Call(idempotent=True))
        self._entries.append(entry)
        return to_json(entry)

    def fields(self) -> dict[str, Any]:
        """Of the `call_tools` event."""
        step = to_json({"calls": self._entries, "reasoning": self._reasoning})
        return {"text": step, "calls": tuple(self.calls)}

    def _named(self, name: str) -> Tool:
        if name not in self._tools:
            known = ", ".join(self._tools) or "none"
            raise ValueError(f"There is no tool named {name!r:.80}. The tools are: {known}.")
        return self._tools[name]
