"""What can happen to a turn."""

from dataclasses import dataclass, field
from types import MappingProxyType

from .record import Call

INTERRUPTIONS = ("crash", "stall", "out_of_memory", "transient_error")
FATAL_ERRORS = ("permanent_error", "reply_too_long", "request_refused")
VERDICTS = ("allow", "veto")  # the application's answer to "may this turn be recovered?"
HOLDS = ("outage", "hold")  # the provider is down: a call has failed, or none is to be made

RESULTS = ("tool_ok", "tool_error", "tool_timeout", "tool_delegate")
TOOL_NEWS = ("tool_progress", "tool_checkpoint")  # from a tool that goes on running
DECISIONS = ("approve", "deny")  # a person's answer to "may this call run?"
FOR_ONE_CALL = (*RESULTS, *DECISIONS)
SIGNALS = ("start", "interrupt", "close")  # from the turn machine to its calls
CALL_EVENTS = ("call_tools", *FOR_ONE_CALL, "expire", *SIGNALS)
TOOL_EVENTS = ("call_tools", "dispatch", *TOOL_NEWS, *FOR_ONE_CALL)

FENCED = (
    *("open", "chunk", "part", "finish", *INTERRUPTIONS, *FATAL_ERRORS, "handover", *VERDICTS),
    *("call_tools", "dispatch", *RESULTS, *TOOL_NEWS, "outage"),
)
EVENTS = (
    *("inherit", "defer", "wake", "hold", *FENCED, "spend", "overspent", *DECISIONS),
    *("cancel", "supersede", "notice_delivered", "outcome_delivered"),
)

DESIGN_ERROR = "design_error"  # no design hears it: see last_resort.py

DUTY_ANSWERED_BY = MappingProxyType(
    {"wake": "start", "allow": "review", "veto": "review", "outcome_delivered": "announce"}
    | {"hold": "start", "overspent": "start"}
)


@dataclass(frozen=True, slots=True)
class Event:
    """An event with all that `step` cannot work out: what is random, and what lies elsewhere."""

    name: str
    lease: int = field(default=0, kw_only=True)
    """For a fenced event: `turn.lease` as its sender knew it."""
    text: str = field(default="", kw_only=True)
    """For `chunk`: the new text. For `cancel`: the step's text as the user had read it, if a retry
    has replaced that. For any other that brings something: that, in any encoding."""
    earlier_text: bool = field(default=False, kw_only=True)
    """For `finish`: an earlier step of this turn has shown text."""
    delay_ms: int = field(default=0, kw_only=True)
    """For `allow`, `defer`, `outage` and `hold`: the wait. A design's own event may bring one."""
    by: str = field(default="", kw_only=True)
    """For `supersede`: the id of the stored turn that takes the message over."""
    if_waiting: bool = field(default=False, kw_only=True)
    """For `supersede`: the newer message will queue, unless this turn waits for a person."""
    steered: bool = field(default=False, kw_only=True)
    """For `wake` and a result: the next message asks to be read before another model step. For
    `supersede`: it is that message which takes over."""
    tokens: int = field(default=0, kw_only=True)
    """For `spend`: all that the turn's requests have used so far."""
    unasked: bool = field(default=False, kw_only=True)
    """For `handover`: no deploy is the cause. The worker would like an interruption excused."""
    blocked: bool = field(default=False, kw_only=True)
    """For `wake`: another turn of the conversation has to go first."""
    crowded: bool = field(default=False, kw_only=True)
    """For the `wake` of a turn that has crashed twice: this process runs another such turn, and
    that one must run alone."""
    grouped: bool = field(default=False, kw_only=True)
    """Likewise, but each of the others that it runs can afford one more crash."""
    newer_message: bool = field(default=False, kw_only=True)
    """The conversation holds a later user message. The default design does not care."""
    calls: tuple[Call, ...] = field(default=(), kw_only=True)
    """For `call_tools`: the batch."""
    resumed: int = field(default=0, kw_only=True)
    """For `call_tools`: how many of its calls go on with one whose sub-agents have ended."""
    batch: int = field(default=0, kw_only=True)
    """For a result or a decision: `turn.batches` once its call had been requested."""
    position: int = field(default=0, kw_only=True)
    """For a result or a decision: its call's place in that batch, from 0."""
    approval_timeout_ms: int = field(default=0, kw_only=True)
    """For `approve`: that of its call."""
    notify: bool = field(default=False, kw_only=True)
    """For `call_tools`: the service wants to be told if the turn comes to wait for a person."""
    expired: bool = field(default=False, kw_only=True)
    """For `deny`: no person says so, but the timer. It is meant for the calls whose time is up."""
    own: bool = field(default=False, kw_only=True)
    """It is one that the design has declared, under a name of its own."""
    outlook: str = field(default="settled", kw_only=True)
    """Set by `step`: whether the batch is now busy, undecided or settled."""
    timeout_ms: int = field(default=0, kw_only=True)
    """Set by `step`: the shortest timeout of a call that now awaits a decision, or 0."""

    def __post_init__(self) -> None:
        if self.name not in EVENTS and self.name != DESIGN_ERROR and not self.own:
            raise ValueError(f"unknown event {self.name!r}; the events are {', '.join(EVENTS)}")
        if self.name == "chunk" and not self.text:
            raise ValueError("a chunk needs text")
        if self.name == "supersede" and not self.by:
            raise ValueError("supersede needs `by`, the id of the newer turn")
        if self.name == "call_tools" and {call.state for call in self.calls} != {"requested"}:
            raise ValueError("call_tools needs `calls`, each of them new")
        if self.delay_ms < 0:
            raise ValueError(f"delay_ms must not be negative, got {self.delay_ms}")
