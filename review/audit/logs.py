"""Gathers the events of any number of logs into incidents."""

from array import array
from collections import defaultdict
from collections.abc import Callable
from typing import IO, Any, NamedTuple

from . import envelopes, events
from .clears import Chat, ChatEvent, with_clears
from .incidents import Audit, IncidentKey, Kind, RecoveryEvent, judge
from .records import TOO_DEEP, RecordTooLong, read_records
from .text import Warn, read_text

_NO_EVENTS = "no events found"
_EXPECTED = (
    "expected an agent's events as JSON in UTF-8, plain or gzip. Logpush and Workers Logs hold"
    " them only if the agent prints them: see docs/audit.md"
)


class LogError(Exception):
    """A log that cannot be audited at all."""


class LogWarning(NamedTuple):
    """A part of a log that was left out."""

    source: str
    line: int | None
    message: str


class _Found(NamedTuple):
    key: IncidentKey
    step: RecoveryEvent
    fingerprint: int


class LogReader:
    """Reads logs as one: an incident may span them, and an event in two of them counts once."""

    def __init__(self, on_warning: Callable[[LogWarning], None]) -> None:
        self._on_warning = on_warning
        self._seen = _DistinctCounter()
        self._malformed = False
        self._usable = 0
        self._without_events: list[str] = []
        self._chat_events: defaultdict[Chat, list[ChatEvent]] = defaultdict(list)
        self._agents: set[str] = set()
        self._with_messages: set[str] = set()
        self._with_chat_events: set[str] = set()
        self._steps: defaultdict[IncidentKey, dict[int, RecoveryEvent]] = defaultdict(dict)

    def read(self, stream: IO[bytes], source: str) -> None:
        def warn(line: int, message: str) -> None:
            self._on_warning(LogWarning(source, line, message))

        usable_before = self._usable
        exported: list[_Found] = []
        try:
            for line, record in read_records(read_text(stream, warn), warn):
                for found in self._take(record, line, warn):
                    if envelopes.is_from_workers_logs(record):
                        exported.append(found)
                    else:
                        self._keep(found)
        except RecordTooLong as problem:
            raise LogError(f"{source}: {problem}") from None
        for found in _oldest_first(exported):
            self._keep(found)
        if self._usable == usable_before:
            self._without_events.append(source)

    def audit(self) -> Audit:
        """Judge all that was read. Incidents are listed from the earliest."""
        if self._without_events and not self._usable:
            first, *others = self._without_events
            where = f"{first} and {len(others):,} more" if others else first
            raise LogError(f"{where}: {_NO_EVENTS}; {_EXPECTED}")
        for source in self._without_events:
            self._on_warning(LogWarning(source, None, _NO_EVENTS))
        if self._malformed and not self._steps:
            raise LogError("there are recovery events, but none can be read; see the warnings")
        incidents = [judge(key, steps.values()) for key, steps in self._steps.items()]
        incidents.sort(key=lambda incident: (incident.steps[0].at_ms, incident.key))
        incidents = list(with_clears(incidents, self._chat_events))
        return Audit(self._seen.count(), incidents, self._unobserved())

    def _unobserved(self) -> list[str]:
        """Lists the agents whose recoveries this log could not have shown.

        Beside an agent that reports its turns, one that stores no messages is taken for no chat.
        """
        agents = self._with_messages if self._with_chat_events else self._agents
        return sorted(agents - self._with_chat_events)

    def _take(self, record: Any, line: int, warn: Warn) -> list[_Found]:
        """Count the events in a record, and return its recovery events."""
        found: list[_Found] = []
        try:
            for candidate in envelopes.unwrap(record):
                try:
                    self._count(candidate, found)
                except events.Unusable as problem:
                    self._malformed |= isinstance(problem, events.Malformed)
                    warn(line, str(problem))
        except RecursionError:
            warn(line, f"{TOO_DEEP}; skipped the rest of the record")
        return found

    def _count(self, candidate: Any, found: list[_Found]) -> None:
        if isinstance(candidate, events.Unusable):
            raise candidate
        fingerprint = events.fingerprint(candidate)
        if events.is_recovery(candidate):
            found.append(_Found(*events.recovery_step(candidate), fingerprint))
        elif beside := events.chat_event(candidate):
            self._chat_events[beside[0]].append(beside[1])
        self._agents.add(agent := events.agent_of(candidate))
        if events.is_about_a_chat(candidate):
            self._with_chat_events.add(agent)
        elif events.stores_a_message(candidate):
            self._with_messages.add(agent)
        self._seen.add(fingerprint)
        self._usable += 1

    def _keep(self, found: _Found) -> None:
        self._steps[found.key].setdefault(found.fingerprint, found.step)


def _oldest_first(rows: list[_Found]) -> list[_Found]:
    """Reverses an export that lists the newest first, since order settles the many ties in time."""

    def age(found: _Found) -> tuple[float, bool]:
        return found.step.at_ms, found.step.kind is not Kind.DETECTED

    return rows[::-1] if rows and age(rows[0]) > age(rows[-1]) else rows


class _DistinctCounter:
    """Counts distinct hashes in 8 bytes each, where a set would take about 80."""

    _BUCKETS = 256

    def __init__(self) -> None:
        self._buckets = [array("q") for _ in range(self._BUCKETS)]

    def add(self, fingerprint: int) -> None:
        self._buckets[fingerprint % self._BUCKETS].append(fingerprint)

    def count(self) -> int:
        return sum(len(set(bucket)) for bucket in self._buckets)
