"""Tells a chat that was cleared during its recovery from a dropped message.

Think skips without a reason in both cases, so only the events around the skip show which it was.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from .incidents import ENDINGS, Incident, IncidentKey, IncidentVerdict, Kind, RecoveryEvent

Chat = tuple[str, str]
"""An agent's class and the name of its instance."""


class Activity(Enum):
    CLEARED = auto()
    RECOVERY_TURN_STARTED = auto()
    RECOVERY_TURN_FINISHED = auto()


class ChatEvent(NamedTuple):
    """An event of a chat that belongs to no incident, but may explain one."""

    at_ms: float
    activity: Activity


def with_clears(
    incidents: Sequence[Incident], events: Mapping[Chat, Iterable[ChatEvent]]
) -> Iterator[Incident]:
    """Yields the incidents, with `cancelled` in place of a `dropped` that a clear explains."""
    of_chat: dict[Chat, list[Incident]] = {}
    for incident in incidents:
        of_chat.setdefault(_chat(incident.key), []).append(incident)
    for incident in incidents:
        chat = _chat(incident.key)
        if incident.verdict is IncidentVerdict.DROPPED:
            around = list(events.get(chat, ()))
            others = [s for each in of_chat[chat] if each is not incident for s in each.steps]
            if _was_cleared(incident.steps, around) or _was_reset(incident.steps, others, around):
                incident = replace(incident, verdict=IncidentVerdict.CANCELLED)
        yield incident


def _chat(key: IncidentKey) -> Chat:
    return key.agent, key.name


def _times(events: Iterable[ChatEvent], activity: Activity) -> list[float]:
    return sorted(event.at_ms for event in events if event.activity is activity)


def _was_cleared(steps: Sequence[RecoveryEvent], events: Sequence[ChatEvent]) -> bool:
    """Returns whether the history was cleared while the incident was open.

    A clear after the first drop does not count, since a user may well clear a chat that is stuck.
    """
    drop = next(step for step in steps if step.kind is Kind.SKIPPED and not step.reason)
    return any(steps[0].at_ms <= at <= drop.at_ms for at in _times(events, Activity.CLEARED))


def _was_reset(
    steps: Sequence[RecoveryEvent], others: Sequence[RecoveryEvent], events: Sequence[ChatEvent]
) -> bool:
    """Returns whether the skip came from a recovery turn that had started.

    Think drops a message before it starts a turn, and skips a started one only on a reset. This
    serves a log of the `chat:` events alone. A turn's events do not name its incident, so a turn
    that may be another incident's does not count.
    """
    *earlier, skip = steps
    if not earlier or earlier[-1].kind is not Kind.SCHEDULED or skip.kind is not Kind.SKIPPED:
        return False
    if any(step.kind is Kind.SKIPPED for step in earlier):
        return False
    starts = _times(events, Activity.RECOVERY_TURN_STARTED)
    # A start in the millisecond of `scheduled` may be that of the turn which asked for it.
    start = max((at for at in starts if earlier[-1].at_ms < at <= skip.at_ms), default=None)
    if start is None:
        return False
    next_start = min((at for at in starts if at > skip.at_ms), default=float("inf"))
    is_shared = any(step.kind in ENDINGS and start < step.at_ms < next_start for step in others)
    finishes = _times(events, Activity.RECOVERY_TURN_FINISHED)
    return not is_shared and any(start <= at <= skip.at_ms for at in finishes)
