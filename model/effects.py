"""What `step` asks of its caller. Commit the record with its frames first, then do the rest.

Work that must survive a crash is not an effect: it is the record's `duty`.
"""

from dataclasses import dataclass

FRAME_KINDS = ("text", "status", "end", "step", "reset", "call", "part", "reset_parts")
FRAME_KINDS += ("held", "release", "progress")
ATTEMPT_KINDS = ("first", "retry", "continue")


@dataclass(frozen=True, slots=True)
class Frame:
    """Store this for the client: `text` appends, `status` reports and `end` closes.

    `step` ends a model step that asked for tools, and `reset` drops the text since the last one.
    `call` gives the new state of the call at `position`, with its result as `text`.
    `part` is shown beside the text, and `reset_parts` drops those since the last `step`.
    `held` is text that no client sees until `release` shows all of it.
    `progress` is what a running tool has reported.
    """

    kind: str
    text: str = ""
    status: str = ""
    reason: str = ""
    position: int = 0


@dataclass(frozen=True, slots=True)
class CallModel:
    """Call the model, and send what it does as events that carry this lease."""

    kind: str
    lease: int


@dataclass(frozen=True, slots=True)
class RunBatch:
    """Look after the turn's calls, and send their results as events that carry this lease."""

    lease: int


@dataclass(frozen=True, slots=True)
class RunTool:
    """Run the call at this position in the batch."""

    position: int


@dataclass(frozen=True, slots=True)
class StopModel:
    """Abandon the model call or the tools. Whatever they send from now on is refused."""


@dataclass(frozen=True, slots=True)
class Report:
    """Log this recovery event. The types and their order are those of `@cloudflare/think`."""

    type: str
    attempt: int
    kind: str
    reason: str


@dataclass(frozen=True, slots=True)
class Fired:
    """This transition was taken: a line for the journal."""

    transition: str


Effect = Frame | CallModel | RunBatch | RunTool | StopModel | Report | Fired
