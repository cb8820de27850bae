"""The plain values that a service sees."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..model.record import OUTCOMES
from . import limits
from .tools.tool import Tool


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens spent. A responder may yield these, and a turn adds them up over all its attempts."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    """The part of `input_tokens` that was read from the provider's cache."""
    cache_write_tokens: int = 0
    """The part of `input_tokens` that was written to it."""


@dataclass(frozen=True, slots=True)
class Reasoning:
    """Yielded by a responder while the model thinks. It shows life, and is no part of the reply."""

    text: str
    metadata: Any = None
    """Marks a finished block, which is stored with its step and comes back in later requests."""
    shown: bool = True
    """False for a mere sign of life, which no client sees even with `show_reasoning`."""


@dataclass(frozen=True, slots=True)
class Part:
    """Yielded by a responder, and shown beside the text: a source, or the application's data."""

    type: str
    """`source-url`, `source-document` or `data-NAME`. Clients also get `reasoning`."""
    data: Any
    step: int = 0
    """When it is read back: how many steps with calls came before it."""
    after_text: bool = field(default=False, compare=False)
    """When it is read back: whether its step's text had begun."""


@dataclass(frozen=True, slots=True)
class Finish:
    """Yielded by a responder whose reply has not ended by itself: `length` for the token limit."""

    reason: str


@dataclass(frozen=True, slots=True)
class Output:
    """Yielded by a responder: structured output. If its step has no text, its JSON is the text."""

    value: Any


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """Yielded by a responder: JSON that is stored if its step ends well, and that no client sees.

    Later requests of the conversation have the latest as their `checkpoint`.
    """

    value: Any
    steerable: bool = True
    """Once it is false, no message takes this turn over, since that would leave work half done."""


@dataclass(frozen=True, slots=True)
class Send:
    """An event of the design's own, which a responder yields or a duty's handler returns."""

    event: str
    delay_ms: int = 0
    text: str = ""

    def __post_init__(self) -> None:
        limits.check_count("delay_ms", self.delay_ms, 0)
        limits.check_text("text", self.text)


@dataclass(frozen=True, slots=True)
class Attachment:
    """An image or a file in a user's message."""

    data: bytes = field(repr=False)
    media_type: str
    name: str | None = None


@dataclass(frozen=True, slots=True)
class ToolCall:
    """Yielded by a responder. It runs once the responder has returned."""

    name: str
    arguments: Any = field(default_factory=dict)
    id: str | None = None
    """The provider's. It goes back to the model, and need not be unique."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not isinstance(self.id, str | None):
            raise TypeError("a ToolCall's name and id must be strings")


@dataclass(frozen=True, slots=True)
class CallInfo:
    """A tool call at one moment."""

    key: str
    """Unique and stable: the turn, the step and the position."""
    id: str
    name: str
    arguments: Any
    status: str
    """requested, awaiting_approval, running or delegated; then ok, error, denied or unknown."""
    reason: str | None
    result: Any
    """What the model is told."""
    approved: bool | None
    decision_reason: str | None = None
    client: bool = False
    """It waits for `Runtime.answer`, and not for an approval."""
    repeats_unknown: bool = False
    """The same tool has had the same arguments in a call whose outcome is `unknown`."""
    parent: str | None = None
    """The key of the call whose sub-agent has made this one."""
    progress: Any = None
    """What its tool has last reported."""
    decided_by: str | None = None
    """Who approved or denied it, if `decide` was told. Clients are not."""

    @property
    def settled(self) -> bool:
        return self.status in OUTCOMES


@dataclass(frozen=True, slots=True)
class TurnInfo:
    """A turn at one moment."""

    id: str
    conversation: str
    status: str
    reason: str | None
    text: str
    context: Any
    message: str | None
    """For a failed turn, what to tell the user. It never holds an exception's text."""
    usage: Usage
    calls: list[CallInfo]
    finish_reason: str | None = None
    """`stop` or what `Finish` said; or, if the provider refused it, what `Rejected` said."""
    parts: list[Part] = field(default_factory=list)
    tenant: str | None = None
    output: Any = None
    """Of a completed turn: its structured output, as plain JSON."""
    deleted: bool = False
    """Only for `on_outcome`: it has been deleted, and holds no text, arguments or results."""
    steered_by: str | None = None
    """The newer turn that has taken this one over between two steps, and gives its answer."""

    @property
    def pending(self) -> list[CallInfo]:
        """Returns the calls that wait for `Runtime.decide` or `Runtime.answer`."""
        return [call for call in self.calls if call.status == "awaiting_approval"]


@dataclass(frozen=True, slots=True)
class ConversationInfo:
    """A conversation in a list."""

    id: str
    title: str
    """The beginning of its first message, on one line."""
    turn_id: str
    """Of its latest turn. Pass it as `after` for the next page."""
    status: str
    """Of that turn."""
    active_at_ms: int
    """When that turn was accepted."""


@dataclass(frozen=True, slots=True)
class ModelStep:
    """A step that ended in calls. What follows the last of them is the turn's final step."""

    text: str
    reasoning: list[Reasoning]
    calls: list[CallInfo]


@dataclass(frozen=True, slots=True)
class Exchange:
    """A message and its reply as a client may see them, as of the frame `seq`."""

    turn_id: str
    key: str | None
    question: str
    status: str = "queued"
    reason: str | None = None
    failure: str | None = None
    """For a failed turn, what to tell the user."""
    steps: Sequence[ModelStep] = ()
    text: str = ""
    """What was written after the last of `steps`."""
    seq: int = 0
    replaced: bool = False
    attachments: Sequence[Attachment] = ()
    metadata: Any = None
    parts: Sequence[Part] = ()
    finish_reason: str | None = None
    usage: Usage = Usage()
    imported: bool = False


@dataclass(frozen=True, slots=True)
class TurnOutline:
    """A turn without its contents, which tells whether to read it and what that costs."""

    turn_id: str
    key: str | None
    seq: int
    """It grows with each change that a client can see."""
    ended: bool
    size: int
    """About how many bytes its message, its files and its finished reply have."""
    imported: bool


@dataclass(frozen=True, slots=True)
class HistoryUpdate:
    """What a follower of a conversation needs to bring its copy up to date."""

    turn_ids: list[str]
    """The history, oldest first. A turn that is no longer here was replaced or deleted."""
    changed: list[Exchange]
    """Those that are new or different since the last update."""


@dataclass(frozen=True, slots=True)
class Frame:
    """`text` appends, `reset` keeps the first `keep` characters, `status` reports, `end` closes.

    With tools, `step` lists the calls of a model step and `call` reports on one, both in `data`.
    So have `progress` and `part`, and `reset_parts` drops the parts since the last `step`.
    """

    seq: int
    kind: str
    text: str = ""
    keep: int = 0
    status: str | None = None
    reason: str | None = None
    message: str | None = None
    data: Any = None


@dataclass(frozen=True, slots=True)
class Message:
    """Each of an assistant message's `calls` is answered by one `tool` message, in order."""

    role: str
    text: str
    calls: list[ToolCall] = field(default_factory=list)
    reasoning: list[Reasoning] = field(default_factory=list)
    call_id: str | None = None
    name: str | None = None
    result: Any = None
    status: str | None = None
    attachments: list[Attachment] = field(default_factory=list)
    metadata: Any = None
    decision_reason: str | None = None
    turn_id: str | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Request:
    """What a responder is asked to answer."""

    turn_id: str
    conversation: str
    messages: list[Message]
    context: Any = None
    kind: str = "first"
    partial: str = ""
    """When `kind` is `continue`: the text that the user has already, to carry on from."""
    tools: tuple[Tool, ...] = ()
    tenant: str | None = None
    allowed_tools: frozenset[str] | None = None
    """The names to which the turn is limited, if it is."""
    call: ToolCall | None = None
    """For a `Bridge`: no model step is wanted, but this call of its own is to be run."""
    checkpoint: Any = None
    """The latest `Checkpoint` of this turn, or else of the last to run that is not replaced."""
    steps: Sequence[Message] = ()
    """The turn's steps and results, inherited ones included. Unlike `messages`, never clipped."""
    parent: str | None = None
    """For a sub-agent: an id of its run. `messages` are then its prompt and its own steps."""
    recoveries: int = 0
    """How often the turn has been recovered so far."""
    steered: frozenset[str] = frozenset()
    """The ids of the turns that this one has taken over, and answers too."""
    overtaken: frozenset[str] = frozenset()
    """The ids of the turns that have waited for a person, and will go on after this one."""


@dataclass(frozen=True, slots=True)
class Recovery:
    """A recovery that the budget allows and `on_recovery` may still refuse."""

    turn_id: str
    conversation: str
    context: Any
    cause: str
    kind: str
    attempt: int
    age_ms: int
    """Since the message was accepted."""
    text: str
