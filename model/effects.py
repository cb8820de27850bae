"""What `step` asks of its caller. Commit the record with its frames first, then do the rest.

Work that must survive a crash is not an effect: it is the record's `duty`.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Frame:
    """Store this for the client: `text` appends, `reset` clears, `status` reports, `end` closes."""

    kind: str
    text: str = ""
    status: str = ""
    reason: str = ""


@dataclass(frozen=True, slots=True)
class CallModel:
    """Call the model, and send what it does as events that carry this lease."""

    kind: str
    lease: int


@dataclass(frozen=True, slots=True)
class StopModel:
    """Abandon the model call, if it still runs. Whatever it sends from now on is refused."""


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


Effect = Frame | CallModel | StopModel | Report | Fired
