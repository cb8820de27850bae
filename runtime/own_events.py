"""Who may send which of a design's own events."""

from typing import Any

from ..model.policy import LARGEST_VALUE
from ..model.vocabulary import OwnEvent, Vocabulary
from .values import Send


def declared(vocabulary: Vocabulary, name: object, sender: str) -> OwnEvent:
    events = {event.name: event for event in vocabulary.events if event.sender == sender}
    if not isinstance(name, str) or name not in events:
        known = ", ".join(events) or "none"
        raise ValueError(f"the design has no event {name!r:.80} of the {sender}'s; it has {known}")
    return events[name]


def fields_of(send: Send) -> dict[str, Any]:
    return {"own": True, "delay_ms": min(send.delay_ms, LARGEST_VALUE), "text": send.text}
