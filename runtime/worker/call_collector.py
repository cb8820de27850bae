"""The calls that a model asks for in one step. Nothing is stored or run until the step ends."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...model import Call
from .. import limits
from ..bridge import BridgedCall
from ..errors import DESCRIPTION_CHARACTERS, ToolError, for_the_model
from ..read.own_steps import Entry
from ..repeats import log
from ..tools import Tool
from ..transcript import call_key
from ..values import Reasoning, ToolCall, to_json
from .sameness import digest_of, repeats


class CallCollector:
    def __init__(
        self, tools: Iterable[Tool], turn_id: str, batch: int, earlier: Sequence[list[Entry]]
    ) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._turn_id, self._batch, self._earlier = turn_id, batch, earlier
        self.calls: list[Call] = []
        # As JSON, which is made once: it may be long, and the responder may use its values again.
        self._entries: list[str] = []
        self._reasoning: list[str] = []

    def add_reasoning(self, block: Reasoning) -> str:
        """Both this and `add_call` return what they keep, so that it counts towards the reply."""
        entry = limits.plain_json("reasoning", {"text": block.text, "metadata": block.metadata})
        self._reasoning.append(entry)
        return entry

    def add_call(self, call: ToolCall) -> str:
        key = call_key(self._turn_id, self._batch, len(self.calls))
        about: Entry = {"key": key, "id": call.id or key, "name": call.name}
        arguments = "{}"
        try:
            arguments = _encoded(call.arguments)
            self.calls.append(self._examine(call, arguments, about))
        except Exception as error:  # a validator of the user's may raise anything
            if not isinstance(error, ToolError):
                log.warning("turn %s: checking a call's arguments", self._turn_id, exc_info=error)
            # Stored, so that no later deploy makes a call valid that nobody was asked to approve.
            about["problem"] = for_the_model(error)[:DESCRIPTION_CHARACTERS]
            self.calls.append(Call(idempotent=True))
        self._entries.append(entry := f'{to_json(about)[:-1]},"arguments":{arguments}}}')
        return entry

    def fields(self) -> dict[str, Any]:
        """Of the `call_tools` event."""
        step = f'{{"calls":[{",".join(self._entries)}],"reasoning":[{",".join(self._reasoning)}]}}'
        return {"text": step, "calls": tuple(self.calls)}

    def _examine(self, call: ToolCall, arguments: str, about: Entry) -> Call:
        """Adds to `about` what is stored with the call."""
        if not isinstance(call, BridgedCall):
            tool = self._named(limits.plain_str(call.name))
            keywords = tool._parameters.keywords(call.arguments, arguments)
            kind, client = tool._kind_of_call(keywords), tool.client
            validated = tool._parameters.defaults | keywords
        elif call.problem:
            raise ToolError(call.problem)
        else:
            kind, client, validated = call.kind, call.client, call.validated
            about["bridged"] = {"timeout_ms": call.timeout_ms}
        about |= {"client": True} if client else {}
        if kind.idempotent:  # it may repeat anything, so the work of comparing is saved
            return kind
        about |= {"digest": digest} if (digest := digest_of(validated, len(arguments))) else {}
        repeated = repeats(about | {"arguments": call.arguments}, self._earlier, self._turn_id)
        about |= {"repeats_unknown": True} if repeated == "unknown" else {}
        return replace(kind, repeats=repeated)

    def _named(self, name: str) -> Tool:
        if name not in self._tools:
            known = ", ".join(self._tools) or "none"
            raise ToolError(f"There is no tool named {name!r:.80}. The tools are: {known}.")
        return self._tools[name]


def _encoded(arguments: Any) -> str:
    try:
        return limits.plain_json("the arguments", arguments)
    except (TypeError, ValueError) as error:
        raise ToolError(str(error)) from None
