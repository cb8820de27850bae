"""An agent's events. This is the only file that knows their fields."""

import json
import re
from typing import Any

from .clears import Activity, Chat, ChatEvent
from .incidents import VERDICT_OF_SKIP, IncidentKey, Kind, RecoveryEvent

Event = dict[str, Any]

_RECOVERY = "chat:recovery:"
_KINDS = {_RECOVERY + kind: kind for kind in Kind}
RECOVERY_TYPE = re.compile("|".join(_KINDS))
_RECOVERY_TRIGGERS = ("recovery-retry", "recovery-continue")
_YEAR_3000_MS = 32_503_680_000_000

# A reason can be an exception's text, which can quote the user. Only known words are kept.
_RECOVERY_KINDS = {word: word for word in ("retry", "continue")}
_REASONS = {word: word for word in VERDICT_OF_SKIP if word}
_OTHER_REASON = "other reason"


class Unusable(Exception):
    """Raised for a record that is skipped. The message says why, and never quotes the log."""


class Malformed(Unusable):
    """A recovery event that would have counted towards a verdict."""


def is_event(record: Any) -> bool:
    """Recognises an event of any type. A `type` alone is not enough, as much other JSON has one."""
    return (
        isinstance(record, dict)
        and isinstance(record.get("type"), str)
        and ("payload" in record or "agent" in record or is_recovery(record))
    )


def is_recovery(event: Event) -> bool:
    return event["type"].startswith(_RECOVERY)


def fingerprint(event: Event) -> int:
    """Returns a hash that two deliveries of one event share, whatever their layout or key order."""
    payload = event.get("payload")
    source = event["type"], event.get("agent"), event.get("name"), event.get("timestamp")
    try:
        return hash((source, frozenset(payload.items()) if isinstance(payload, dict) else payload))
    except TypeError:  # Something is nested. That is rare, and the general way is slow.
        return hash(json.dumps((source, payload), sort_keys=True))


def recovery_step(event: Event) -> tuple[IncidentKey, RecoveryEvent]:
    kind = _KINDS.get(event["type"])
    if kind is None:
        raise Unusable(f"skipped a {_RECOVERY}* event of an unknown type")

    def lacking(what: str) -> Malformed:
        return Malformed(f"skipped a {_RECOVERY}{kind} event: it needs {what}")

    payload, at_ms = event.get("payload"), event.get("timestamp")
    if not isinstance(payload, dict):
        raise lacking("an object as payload")
    if not _is_epoch_ms(at_ms):
        raise lacking("a number of epoch milliseconds as timestamp")
    key: list[str] = []
    for holder, field in (event, "agent"), (event, "name"), (payload, "incidentId"):
        if not isinstance(holder.get(field), str):
            raise lacking(f"a string as {field}")
        key.append(holder[field])
    recovery_kind = _known(payload.get("recoveryKind"), _RECOVERY_KINDS)
    return IncidentKey(*key), RecoveryEvent(
        event["timestamp"], kind, recovery_kind, _reason(payload)
    )


def is_about_a_chat(event: Event) -> bool:
    """Returns whether the event shows that its agent reports turns, and so recoveries too."""
    return event["type"].startswith("chat:")


def stores_a_message(event: Event) -> bool:
    return event["type"] == "session:message:appended"


def agent_of(event: Event) -> str:
    return agent if isinstance(agent := event.get("agent"), str) else ""


def chat_event(event: Event) -> tuple[Chat, ChatEvent] | None:
    """Reads an event that may explain a skip, or returns None for any other."""
    payload = event.get("payload")
    if not isinstance(payload, dict):
        return None
    is_recovering = payload.get("trigger") in _RECOVERY_TRIGGERS
    match event["type"]:
        case "session:cleared" if payload.get("sessionId") == "":  # the chat's own session
            activity = Activity.CLEARED
        case "chat:turn:start" if is_recovering:
            activity = Activity.RECOVERY_TURN_STARTED
        case "chat:turn:finish" if is_recovering and payload.get("status") != "error":
            activity = Activity.RECOVERY_TURN_FINISHED
        case _:
            return None
    if not (isinstance(name := event.get("name"), str) and _is_epoch_ms(event.get("timestamp"))):
        return None
    return (agent_of(event), name), ChatEvent(event["timestamp"], activity)


def _is_epoch_ms(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < _YEAR_3000_MS


def _reason(payload: dict[str, Any]) -> str | None:
    reason = payload.get("reason")
    return None if reason in (None, "") else _known(reason, _REASONS) or _OTHER_REASON


def _known(value: Any, words: dict[str, str]) -> str | None:
    """Returns our own copy of a known word, so that a million events share one string."""
    return words.get(value) if isinstance(value, str) else None
