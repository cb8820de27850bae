"""What is stored about a turn. Its text is not here: that is the fold of its frames."""

import json
from dataclasses import dataclass, fields
from functools import cache
from operator import attrgetter
from typing import Any, ClassVar, Self

from .vocabulary import ANSWERING, ENDINGS, IDLE, RUNNING, UNENDED, Vocabulary

# Designs build their rows from these.
__all__ = ["ANSWERING", "ENDINGS", "RUNNING", "SETTLED", "UNENDED", "Call", "Turn"]

FORMAT_VERSION = 3
NEW_IN_VERSION_3 = frozenset(("delegated", "tokens"))
# Version 1 also left these out while they were 0 or false. Older calls have fewer values.
OPTIONAL_IN_VERSION_1 = frozenset(
    ("free_restarts", "has_parts", "asked_at_ms", "notice_owed", "on_hold", "held_ms")
)

OUTCOMES = ("ok", "error", "denied", "unknown")
SETTLED = (*OUTCOMES, "delegated")  # its batch need not wait for it


@dataclass(slots=True, unsafe_hash=True)  # only a fresh copy is ever changed
class Call:
    """One tool call. Its name, arguments and result are in the frames."""

    idempotent: bool = False
    needs_approval: bool = False
    state: str = "requested"
    reason: str = ""
    approval_timeout_ms: int = 0  # with 0, it waits for ever
    repeats: str = ""
    """What became of the same tool with the same arguments before: its outcome is `unknown`, it has
    given the `same_result` three times in a row, or it is `pending` in another turn."""
    resumes: str = ""
    """The key of the `delegated` call that this one goes on with, if any."""

    def copy(self) -> "Call":
        return Call(*_values_of_call(self))


_values_of_call = attrgetter(*(field.name for field in fields(Call)))


@dataclass(slots=True, kw_only=True)
class Turn:
    """One user message and its reply. `Turn(accepted_at_ms=now_ms)` is a newly accepted one.

    Every field but `calls` is a bool, an int or a str, and none is optional, so that z3 can follow.
    A name that ends in `_at_ms` is a clock reading, and any other `_ms` is a duration.
    """

    vocabulary: ClassVar[Vocabulary] = Vocabulary()  # a design gives its own to its `turn_type`

    state: str = "queued"
    incident: str = "none"
    reason: str = ""
    """Why the turn or its incident ended as it did."""
    superseded_by: str = ""
    """The newer turn that took this one over."""
    accepted_at_ms: int = 0

    # What drives the turn: a worker that holds its lease, or a duty that any worker may take.
    leased: bool = False
    """Whether a worker is working on it."""
    lease: int = 0
    duty: str = "start"
    """Work owed: start, review (ask the application), expire (deny a call) or announce its end."""
    due_at_ms: int = 0

    # The reply.
    kind: str = "first"
    """Which model call this is: the first, a retry from scratch, or a continue of stored text."""
    has_text: bool = False
    """Whether any text of the reply is stored."""
    has_parts: bool = False
    """Whether parts such as reasoning and sources are stored, since the latest step."""
    added_text: bool = False
    """Whether text has come that the budget has not seen yet."""
    progress: int = 0
    """Units of kept work: attempts whose text is built on, and results of tools."""
    started_at_ms: int = 0

    # Tools.
    batches: int = 0
    """Model steps that ended in tool calls."""
    calls: tuple[Call, ...] = ()  # of the latest batch, until the model is called with its results
    delegated: int = 0
    """Calls that wait for their sub-agents, whose steps are the turn's own meanwhile."""
    asked_at_ms: int = 0  # for that batch, if an approval in it can time out
    notice_owed: bool = False
    """Whether `on_waiting` is to be called, once the turn waits."""

    # An outage of the provider.
    on_hold: bool = False
    """Whether it is waiting out an outage of the provider."""
    held_ms: int = 0
    """Time in the waits and probes of an outage, in this model step."""

    # The budget.
    attempt: int = 0
    """Interruptions in a row without progress."""
    recoveries: int = 0
    """Interruptions in all."""
    oom_attempts: int = 0
    """Interruptions for lack of memory."""
    crashes: int = 0
    """Crashes in a row. Two make the turn a suspect."""
    free_restarts: int = 0
    """Handovers that no deploy asked for."""
    progress_seen: int = 0
    """`progress` at the latest interruption."""
    work_baseline: int = 0
    """`progress` at the first interruption."""
    idle_ms: int = 0
    """Time spent on attempts and backoff since the last progress."""
    tokens: int = 0
    """Used by its requests, as far as that is known. It is kept only under `max_tokens`."""
    first_seen_at_ms: int = 0
    last_attempt_at_ms: int = 0

    @property
    def status(self) -> str:
        """Returns the state as a client knows it."""
        if self.state in self.vocabulary.running:
            return "running"
        return "on_hold" if self.state in IDLE and self.on_hold else self.state

    @property
    def ended(self) -> bool:
        return self.state in self.vocabulary.endings

    @property
    def holds_up_others(self) -> bool:
        """A turn that waits for a person lets the later ones of its conversation go ahead."""
        return not self.ended and self.state != "waiting"

    def copy(self) -> Self:
        names, values_of = _layout(type(self))
        twin = object.__new__(type(self))
        any(map(setattr, [twin] * len(names), names, values_of(self)))  # twice as fast as a loop
        return twin

    def to_json(self) -> str:
        names, values_of = _layout(type(self))
        values = dict(zip(names, values_of(self), strict=True))
        values["calls"] = list(map(_values_of_call, self.calls))
        return _encode({"version": FORMAT_VERSION, **values})

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read a record back. A field that a subclass added since takes its default."""
        values = json.loads(text)
        if not isinstance(values, dict) or "version" not in values:
            raise ValueError("not a turn record: expected a JSON object with a version")
        if (version := values.pop("version")) not in (1, 2, FORMAT_VERSION):
            raise ValueError(
                f"the turn record has version {version!r}; this release reads 1 to {FORMAT_VERSION}"
            )
        types = _types(cls)
        if isinstance(values.get("calls"), list):
            values["calls"] = tuple(map(_call, values["calls"]))
        for name, value in values.items():
            if name not in types:
                raise ValueError(f"the turn record has a field {name!r} that {cls.__name__} lacks")
            if type(value) is not types[name]:
                raise ValueError(f"{name} must be {types[name].__name__}, not {value!r}")
        optional = {1: NEW_IN_VERSION_3 | OPTIONAL_IN_VERSION_1, 2: NEW_IN_VERSION_3}
        if missing := _types(Turn).keys() - values.keys() - optional.get(version, set()):
            raise ValueError(f"the turn record lacks {', '.join(sorted(missing))}")
        return cls(**values)


_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def _call(values: Any) -> Call:
    types = [bool, bool, str, str, int, str, str]
    if not isinstance(values, list) or list(map(type, values)) != types[: max(len(values), 4)]:
        raise ValueError(f"a call is [{', '.join(Call.__slots__)}], not {values!r}")
    return Call(*values)


@cache
def _types(record: type[Turn]) -> dict[str, type]:
    return {field.name: type(field.default) for field in fields(record)}


@cache
def _layout(record: type[Turn]) -> tuple[tuple[str, ...], "attrgetter[Any]"]:
    names = tuple(_types(record))
    return names, attrgetter(*names)
