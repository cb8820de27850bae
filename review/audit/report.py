"""Formats an audit as text for people and as JSON for programs."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from .incidents import UNCLEAR_SKIPS, Audit, Incident, IncidentVerdict, Kind, RecoveryEvent

_MEANINGS = {
    IncidentVerdict.RECOVERED: "the recovery completed",
    IncidentVerdict.FAILED: "the recovery gave up or was turned off",
    IncidentVerdict.OPEN: "no ending in the log",
    IncidentVerdict.DROPPED: "skipped without a reason: no answer and no error",
    IncidentVerdict.SUPERSEDED: "the conversation moved on",
    IncidentVerdict.CANCELLED: "the user cancelled",
    IncidentVerdict.UNCLEAR: "the log cannot tell whether the user was answered",
}
_ADVICE = (
    "A dropped message would not show. Collect the `chat:` events over a time in which turns ran."
    "\nAn agent that is built on ThinkHarness emits none, and cannot be audited."
)
_EPOCH = datetime.fromtimestamp(0, UTC)


def as_json(audit: Audit) -> str:
    incidents = [
        {**incident.key._asdict(), "verdict": incident.verdict, "flags": incident.flags}
        for incident in audit.incidents
    ]
    unobserved = {"unobserved": audit.unobserved} if audit.unobserved else {}
    return json.dumps({"events": audit.events, "incidents": incidents, **unobserved})


def as_text(audit: Audit) -> str:
    lines = [f"{_count(audit.events, 'event')}, {_count(len(audit.incidents), 'incident')}", ""]
    lines += _verdict_table(audit)
    if reasons := list(_unclear_reasons(audit)):
        lines += ["", "Unclear, by the reason for the skip:", "", *reasons]
    if dropped := audit.dropped:
        lines += ["", f"{_count(len(dropped), 'dropped incident')}:"]
        for incident in dropped:
            lines += ["", *_story(incident)]
    if audit.unobserved:
        agents = ", ".join(printable(agent) or "an unnamed agent" for agent in audit.unobserved)
        lines += ["", f"No verdict on {agents}: the log has no `chat:` event from there.", _ADVICE]
    return "\n".join(lines)


def printable(text: str) -> str:
    """Spell out control and invisible characters, so that a name cannot drive the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _verdict_table(audit: Audit) -> Iterator[str]:
    counts = Counter(incident.verdict for incident in audit.incidents)
    width = len(f"{len(audit.incidents):,}")
    for verdict in IncidentVerdict:
        yield f"  {verdict:<10}  {counts[verdict]:>{width},}  {_MEANINGS[verdict]}"


def _unclear_reasons(audit: Audit) -> Iterator[str]:
    counts = Counter(
        next(step.reason for step in reversed(incident.steps) if step.kind is Kind.SKIPPED)
        for incident in audit.incidents
        if incident.verdict is IncidentVerdict.UNCLEAR
    )
    for reason, count in counts.most_common():
        meaning = UNCLEAR_SKIPS.get(reason or "", "not shown, since it may quote a user")
        yield f"  {count:,} {reason}: {meaning}"


def _story(incident: Incident) -> Iterator[str]:
    agent, name, incident_id = map(printable, incident.key)
    flags = f" ({', '.join(incident.flags)})" if incident.flags else ""
    yield f"  {agent}/{name}, incident {incident_id}{flags}"
    for step in incident.steps:
        yield f"    {_time(step.at_ms)}  {_describe(step)}"


def _describe(step: RecoveryEvent) -> str:
    if step.kind is Kind.SKIPPED:
        return f"{step.kind} ({step.reason or 'no reason'})"
    if step.kind is Kind.SCHEDULED and step.recovery_kind:
        return f"{step.kind} ({step.recovery_kind})"
    return step.kind


def _time(at_ms: float) -> str:
    moment = _EPOCH + timedelta(milliseconds=at_ms)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
