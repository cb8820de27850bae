"""What can happen next to a Spec's model, and what is kept of a trigger that is under way."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ..machine.firing import Arguments
from ..machine.trace import spelt_arguments
from .patches import StatefulStub
from .values import Atom


@dataclass(frozen=True, eq=False)
class TriggerCall:
    kind: Literal["trigger", "timeout", "resume", "crash", "wait"]
    trigger: str
    """For the other kinds, a name that no trigger has."""
    at: int = 0
    """Which member is fired, which caller goes on, or which stored time a wait is counted from."""
    arguments: Arguments = ()
    who: str = ""
    ms: int = 0
    """Of a wait: how long after that stored time it ends."""

    @property
    def name(self) -> str:
        """Names the trigger, with its model's name if there are several models."""
        return f"{self.who}.{self.trigger}" if self.who else self.trigger

    def __str__(self) -> str:
        if self.kind != "trigger":
            return self.trigger
        return f"{self.name}({spelt_arguments(self.arguments)})"


TIMEOUT, CRASH = TriggerCall("timeout", "(timeout)"), TriggerCall("crash", "(crash)")


class Segment(NamedTuple):
    """A stretch of one trigger, from one point at which callers may switch to the next."""

    state: int
    """As it found it, but only the fields that it must read again."""
    is_cancelled: bool = False
    arrivals: tuple[TriggerCall, ...] = ()
    """What other callers had put into the machine's queue meanwhile."""


@dataclass(frozen=True)
class Caller(Atom):
    """A trigger that has paused. Python cannot copy a stack, so it goes on by being run again.

    A callback that has returned is not, so what that read is no part of the state.
    """

    call: TriggerCall
    segments: tuple[Segment, ...]
    choices: tuple[str, ...]
    results: tuple[tuple[int, bool | None], ...]
    """Of those callbacks, each by its place among all that the trigger has called."""
    queues: frozenset[Any]
    """Those that it is working through."""
    is_cancelled: bool = False
    is_blocked: bool = False
    """It has found a lock taken, and nobody has run since."""


class SchedulerState(StatefulStub):
    """The part of the state that the checker keeps, outside the model."""

    def __init__(self) -> None:
        self.callers: tuple[Caller, ...] = ()
        self.timers: tuple[Any, ...] = ()
        self.crashes = 0
