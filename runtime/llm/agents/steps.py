"""What an agent's run stores with each step, and how a request is read back for it.

A step's memo is the metadata of one `Reasoning` block:

    {"agent": 1, "turn": its id, "token": unique to the step, "kind": ..., "response": the model's,
     "units": what the agent must not work out a second time}

Its kind is `calls`; `deferred`, for calls that are made again because they asked for a person; or
`rejected`, for a response that the agent sent back to the model. A sub-agent's last step is an
`answer`. Its version is also that of the memos of its calls' results, each of which is a
`CallToolResult` in pydantic-ai's JSON.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters

from ...values import Attachment, Message, Reasoning, Request
from ..files import content_of
from ..fitter import MessageFitter
from ..messages import HistoryBuilder, ShowFile, as_value, continuation, system_text
from ..parts import dump_messages, load_messages, memos_of
from ..roles import in_strict_order
from .transcript import with_runs

FORMAT, VERSION = "agent", 1
Kind = Literal["calls", "deferred", "rejected", "answer"]


@dataclass
class AgentStep:
    memo: dict[str, Any]
    message: Message
    results: list[Message]

    @property
    def is_settled(self) -> bool:
        return len(self.results) == len(self.message.calls)

    @property
    def response(self) -> ai.ModelResponse:
        [response] = load_messages(self.memo["response"])
        assert isinstance(response, ai.ModelResponse)
        return response


def memo_block(response: ai.ModelResponse | None, **fields: Any) -> Reasoning:
    dumped = dump_messages([response] if response else [])
    return Reasoning("", {FORMAT: VERSION, "response": dumped, **fields})


def split(request: Request) -> tuple[list[Message], list[AgentStep]]:
    """Separates the steps of the agent's own run from the history before them."""
    steps: list[AgentStep] = []
    start = end = len(request.messages)
    for at in reversed(range(end)):
        if (message := request.messages[at]).role == "tool":
            continue
        if (memo := _memo_of(message)).get("turn") != request.turn_id:
            break
        steps.append(AgentStep(memo, message, request.messages[at + 1 : start]))
        start = at
    steps.reverse()
    if steps and steps[0].memo["kind"] == "deferred":  # its response did not fit into the request
        start += 1 + len(steps.pop(0).results)
    return request.messages[:start], steps


def last_token(request: Request) -> str | None:
    """That of the latest step with calls."""
    return next((_memo_of(m).get("token") for m in reversed(request.messages) if m.calls), None)


def _memo_of(message: Message) -> dict[str, Any]:
    return next((memo for memo in memos_of(message) if memo.get(FORMAT) == VERSION), {})


class AgentHistory:
    """What the agent is started with. Its files are fitted later, to each model that is asked."""

    def __init__(self, earlier: list[Message]) -> None:
        self._files: dict[int, tuple[Attachment, bool]] = {}
        builder = HistoryBuilder(self._keep, as_value)
        asked = next((each for each in reversed(earlier) if each.role == "user"), None)
        for each in with_runs(earlier):
            if isinstance(each, list):
                builder.add_run(each)
            elif _memo_of(each).get("kind") == "rejected":
                builder.add(replace(each, calls=[], reasoning=[]), is_current=False)
            else:
                builder.add(each, is_current=each is asked)
        self.messages, self.call_ids = builder.finish(), builder.call_ids
        self.prompt = None
        if isinstance(last := self.messages[-1].parts[-1], ai.UserPromptPart):
            self.prompt, self.messages = last.content, self.messages[:-1]

    def _keep(self, file: Attachment, is_current: bool) -> str | ai.BinaryContent:
        if isinstance(text := content_of(file, {}), str):
            return text
        self._files[id(file.data)] = file, is_current
        return ai.BinaryContent(file.data, media_type=file.media_type, identifier=file.name)

    def with_files(self, messages: list[ai.ModelMessage], show: ShowFile) -> list[ai.ModelMessage]:
        def shown(item: Any) -> Any:
            known = isinstance(item, ai.BinaryContent) and self._files.get(id(item.data))
            return show(*known) if known else item

        def fitted(part: Any) -> Any:
            has_items = isinstance(part, ai.UserPromptPart) and not isinstance(part.content, str)
            return replace(part, content=list(map(shown, part.content))) if has_items else part

        if not self._files:
            return messages
        return [replace(message, parts=list(map(fitted, message.parts))) for message in messages]


class AgentMessageFitter(MessageFitter):
    """For the messages that the agent has put together."""

    instrument = False  # the agent has its own span for the request

    def __init__(
        self,
        request: Request,
        parameters: ModelRequestParameters,
        past: AgentHistory,
        messages: list[ai.ModelMessage],
        *,
        prefill: bool,
    ) -> None:
        if system := system_text(request):
            *parts, last = parameters.instruction_parts or [ai.InstructionPart(content="")]
            parts.append(replace(last, content=f"{last.content}\n\n{system}".lstrip()))
            parameters = replace(parameters, instruction_parts=parts)
        super().__init__(request, parameters, prefill=prefill)
        self._past = past
        self._is_strict = False
        self._sent: list[list[ai.ModelMessage]] = []
        self._messages = [*messages, *continuation(request.partial, prefill=prefill)]

    def make_plainer(self) -> bool:
        changes = any(_kinds(each) != _kinds(in_strict_order(each)) for each in self._sent)
        self._is_strict, self._sent = True, []
        return super().make_plainer() or changes

    def _history(self, show: ShowFile) -> list[ai.ModelMessage]:
        return self._past.with_files(self._messages, show)

    def _tidied(self, prepared: list[ai.ModelMessage]) -> list[ai.ModelMessage]:
        """Leaves the messages as the agent would send them, until a server refuses that."""
        if self._is_strict:
            return in_strict_order(prepared)
        self._sent.append(prepared)
        return prepared


def _kinds(messages: list[ai.ModelMessage]) -> list[str]:
    return [part.part_kind for message in messages for part in message.parts]
