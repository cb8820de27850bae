"""An incident, and the rule that gives it a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple


class IncidentVerdict(StrEnum):
    RECOVERED = "recovered"
    FAILED = "failed"
    OPEN = "open"
    DROPPED = "dropped"
    SUPERSEDED = "superseded"
    CANCELLED = "cancelled"
    UNCLEAR = "unclear"


class Flag(StrEnum):
    INCOMPLETE = "incomplete"
    REOPENED = "reopened"


class Kind(StrEnum):
    DETECTED = "detected"
    ATTEMPT = "attempt"
    SCHEDULED = "scheduled"
    COMPLETED = "completed"
    SKIPPED = "skipped"
    FAILED = "failed"
    EXHAUSTED = "exhausted"


ENDINGS = frozenset({Kind.COMPLETED, Kind.SKIPPED, Kind.FAILED, Kind.EXHAUSTED})

# Think's reasons that fit an answer as well as a loss. docs/audit.md says why.
UNCLEAR_SKIPS = {
    "stream_terminal": "the stream was closed, with a whole reply, a cut one or an error",
    "awaiting_client_interaction": "the turn waits for the client's tool result or approval",
    "submission_not_running": "the submission had ended in another way, or was deleted",
    "not_recoverable": "the turn was neither retried nor continued",
}

VERDICT_OF_SKIP: dict[str | None, IncidentVerdict] = {
    None: IncidentVerdict.DROPPED,
    "continue_disabled": IncidentVerdict.FAILED,
    "conversation_changed": IncidentVerdict.SUPERSEDED,
    "steered": IncidentVerdict.SUPERSEDED,
    "no_unanswered_user_message": IncidentVerdict.SUPERSEDED,
    "user_cancelled": IncidentVerdict.CANCELLED,
    **dict.fromkeys(UNCLEAR_SKIPS, IncidentVerdict.UNCLEAR),
}


class IncidentKey(NamedTuple):
    """Identifies an incident, whose id is unique only within one instance of one agent."""

    agent: str
    name: str
    incident_id: str


class RecoveryEvent(NamedTuple):
    """One recovery event. It holds no free text, so all of it is safe to print."""

    at_ms: float
    kind: Kind
    recovery_kind: str | None = None
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Incident:
    key: IncidentKey
    steps: tuple[RecoveryEvent, ...]
    verdict: IncidentVerdict
    flags: tuple[Flag, ...]


@dataclass(frozen=True, slots=True)
class Audit:
    events: int
    incidents: Sequence[Incident]
    unobserved: Sequence[str] = ()
    """The agents of which the log has no `chat:` event, and so could show no recovery."""

    @property
    def dropped(self) -> list[Incident]:
        return [
            incident for incident in self.incidents if incident.verdict is IncidentVerdict.DROPPED
        ]


def judge(key: IncidentKey, steps: Iterable[RecoveryEvent]) -> Incident:
    """Judge an incident from its steps in input order, which settles ties in time."""
    ordered = tuple(sorted(steps, key=attrgetter("at_ms")))
    return Incident(key, ordered, _verdict(ordered), _flags(ordered))


def _verdict(steps: Sequence[RecoveryEvent]) -> IncidentVerdict:
    # No ending is final: Think follows each of the other three with `completed` at times.
    endings = [step for step in steps if step.kind in ENDINGS]
    kinds = {ending.kind for ending in endings}
    if not endings:
        return IncidentVerdict.OPEN
    if Kind.COMPLETED in kinds:
        return IncidentVerdict.RECOVERED
    if Kind.EXHAUSTED in kinds or endings[-1].kind is Kind.FAILED:
        return IncidentVerdict.FAILED
    return VERDICT_OF_SKIP.get(endings[-1].reason, IncidentVerdict.UNCLEAR)


def _flags(steps: Sequence[RecoveryEvent]) -> tuple[Flag, ...]:
    kinds = [step.kind for step in steps]
    flags: list[Flag] = []
    if Kind.DETECTED not in kinds:
        flags.append(Flag.INCOMPLETE)
    if not ENDINGS.isdisjoint(kinds[:-1]):
        flags.append(Flag.REOPENED)
    return tuple(flags)
