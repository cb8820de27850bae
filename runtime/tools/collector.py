"""The calls that a model asks for in one step. Nothing is stored or run until the step ends."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...model import Call
from .. import limits
from ..errors import DESCRIPTION_CHARACTERS, ToolError, for_the_model
from ..logs import counted_log
from ..text import to_json
from ..transcript.calls import StoredCall, call_key
from ..transcript.steps import StoredStep
from ..values import Reasoning, ToolCall
from .bridge import BridgedCall
from .repeats import digest_of, may_be_same, repeats
from .tool import Tool


class CallCollector:
    """It keeps copies, since the responder may use its values again."""

    def __init__(
        self,
        tools: Iterable[Tool],
        turn_id: str,
        batch: int,
        earlier: Sequence[list[StoredCall]],
        pending: Sequence[StoredCall] = (),
    ) -> None:
        """`pending` are the open calls of the turns that this one has overtaken."""
        self._pending = pending
        self._tools = {tool.name: tool for tool in tools}
        self._turn_id, self._batch, self._earlier = turn_id, batch, earlier
        self.reasoning: list[Reasoning] = []
        self._step = StoredStep([], self.reasoning)
        self.kinds: list[Call] = []
        """What the call machine knows of each call."""

    def add_reasoning(self, block: Reasoning) -> str:
        """Both this and `add_call` return what they keep, so that it counts towards the reply."""
        encoded = limits.plain_json("reasoning", [block.text, block.metadata])
        self.reasoning.append(Reasoning(*json.loads(encoded)))
        return encoded

    def add_call(self, asked: ToolCall) -> str:
        key = call_key(self._turn_id, self._batch, len(self.kinds))
        call, encoded = StoredCall(key, asked.id or key, limits.plain_str(asked.name), {}), ""
        if isinstance(asked, BridgedCall):
            call.parent, call.sub_agent = asked.parent, asked.sub_agent
        try:
            call.arguments = json.loads(encoded := _encoded(asked.arguments))
            self.kinds.append(self._examine(asked, call, encoded))
        except Exception as error:  # a validator of the user's may raise anything
            if not isinstance(error, ToolError):
                counted_log.warning("the call %s: checking its arguments", key, exc_info=error)
            call.problem = for_the_model(error)[:DESCRIPTION_CHARACTERS]
            self.kinds.append(Call(idempotent=True))
        self._step.calls.append(call)
        return call.id + call.name + encoded

    def add_resumed(self, kind: Call) -> None:
        self._step.resumes.append(kind.resumes)
        self.kinds.append(kind)

    def fields(self) -> dict[str, Any]:
        """Returns the fields of the `call_tools` event."""
        step, resumed = to_json(self._step.to_dict()), len(self._step.resumes)
        return {"text": step, "calls": tuple(self.kinds), "resumed": resumed}

    def _examine(self, asked: ToolCall, call: StoredCall, encoded: str) -> Call:
        if not isinstance(asked, BridgedCall):
            if not (tool := self._tools.get(call.name)):
                known = ", ".join(self._tools) or "none"
                raise ToolError(
                    f"There is no tool named {call.name!r:.80}. The tools are: {known}."
                )
            keywords = tool._parameters.keywords(call.arguments, encoded)
            kind, call.client = tool._kind_of_call(keywords), tool.client
            validated = tool._parameters.defaults | keywords
        elif asked.problem:
            raise ToolError(asked.problem)
        else:
            kind, call.client, validated = asked.kind, asked.client, asked.validated
            call.bridged = {"timeout_ms": asked.timeout_ms}
        if kind.idempotent and not kind.needs_approval:  # the work of comparing is saved
            return kind
        call.digest = digest_of(validated, len(encoded))
        if any(may_be_same(call, other) for other in self._pending):
            return replace(kind, repeats="pending")
        if kind.idempotent:
            return kind
        repeated = repeats(call, self._earlier, self._turn_id)
        call.repeats_unknown = repeated == "unknown"
        return replace(kind, repeats=repeated)


def _encoded(arguments: Any) -> str:
    try:
        return limits.plain_json("the arguments", arguments)
    except (TypeError, ValueError) as error:
        raise ToolError(str(error)) from None
