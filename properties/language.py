"""What properties are written in. A rule is a plain function, and its docstring is its statement.

Both engines call the same function: the explorer with real values, the prover with z3's.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from inspect import getdoc
from typing import Any, Generic, Literal, overload

from ..model import CallModel, Effect, Event, Frame, Report
from ..model.table import PolicyT, TurnT
from .history import History

FAULTS = (
    "crash",
    "stall",
    "out_of_memory",
    "transient_error",
    "permanent_error",
    "handover",
    "new_message",
    "supersede",
    "cancel",
    "veto",
    "repeated_wake",
    "stale_write",
)


@dataclass(slots=True)
class State(Generic[TurnT, PolicyT]):
    """A turn between two steps."""

    turn: TurnT
    seen: History
    policy: PolicyT

    @property
    def unanswered(self) -> bool:
        """No answer, no visible failure, no cancel by the user and no turn that took over."""
        return not (
            self.seen.answered
            or self.seen.end_frame == "failed"
            or self.seen.cancelled
            or self.turn.superseded_by != ""
        )


@dataclass(slots=True)
class Change(Generic[TurnT, PolicyT]):
    """A step that was accepted. `seen` is the history before it."""

    before: TurnT
    event: Event
    after: TurnT
    effects: Sequence[Effect]
    seen: History
    policy: PolicyT
    now_ms: int

    @property
    def calls(self) -> list[CallModel]:
        return [effect for effect in self.effects if isinstance(effect, CallModel)]

    @property
    def frames(self) -> list[Frame]:
        return [effect for effect in self.effects if isinstance(effect, Frame)]

    @property
    def reports(self) -> list[Report]:
        return [effect for effect in self.effects if isinstance(effect, Report)]

    @property
    def interrupts(self) -> bool:
        return self.seen.is_interrupted_by(self.event.name)

    def keeps(self, *fields: str) -> bool:
        return all(getattr(self.before, name) == getattr(self.after, name) for name in fields)


Condition = Callable[[State[Any, Any]], bool]


@dataclass(frozen=True, eq=False)
class Rule:
    kind: Literal["state", "step", "conversation", "eventually"]
    holds: Callable[[Any], bool]
    given: Condition | None = None
    despite: frozenset[str] = frozenset(FAULTS)

    @property
    def name(self) -> str:
        return self.holds.__name__

    @property
    def statement(self) -> str:
        return " ".join((getdoc(self.holds) or self.name.replace("_", " ")).split())

    @property
    def provable(self) -> bool:
        """z3 takes the safety rules that concern one turn."""
        return self.kind in ("state", "step")


@dataclass(frozen=True)
class Property:
    name: str
    statement: str
    rules: tuple[Rule, ...]


def always(holds: Condition) -> Property:
    """True of every turn in every reachable state."""
    return _property(Rule("state", holds))


def on_each_step(holds: Callable[[Change[Any, Any]], bool]) -> Property:
    """True of every step that a turn accepts."""
    return _property(Rule("step", holds))


def across_turns(holds: Callable[[Sequence[State]], bool]) -> Property:
    """True of a conversation's turns together. The turn at index 0 has the id "1", and so on."""
    return _property(Rule("conversation", holds))


@overload
def eventually(goal: Condition, /) -> Property: ...
@overload
def eventually(
    *, given: Condition | None = None, despite: Iterable[str] = FAULTS
) -> Callable[[Condition], Property]: ...
def eventually(
    goal: Condition | None = None,
    /,
    *,
    given: Condition | None = None,
    despite: Iterable[str] = FAULTS,
) -> Any:
    """Becomes true on every fair run from a `given` state on which only `despite` can happen."""
    if goal:
        return eventually(given=given, despite=despite)(goal)
    if unknown := set(despite := frozenset(despite)).difference(FAULTS):
        raise ValueError(f"unknown fault {min(unknown)!r}; the faults are {', '.join(FAULTS)}")
    return lambda goal: _property(Rule("eventually", goal, given, despite))


def all_of(name: str, statement: str, *parts: Property) -> Property:
    return Property(name, statement, tuple(rule for part in parts for rule in part.rules))


def _property(rule: Rule) -> Property:
    return Property(rule.name, rule.statement, (rule,))
