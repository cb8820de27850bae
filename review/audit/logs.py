"""Gathers the events of any number of logs into incidents."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from . import events
from .incidents import Audit, IncidentKey, Step, judge
from .records import TOO_DEEP, RecordTooLong, read_records
from .text import Warn, read_text


class LogError(Exception):
    """A log that cannot be audited at all."""


class LogWarning(NamedTuple):
    """A part of a log that was left out."""

    source: str
    line: int
    message: str


class LogReader:
    """Reads logs as one: an incident may span them, and an event in two of them counts once."""

    def __init__(self, on_warning: Callable[[LogWarning], None]) -> None:
        self._on_warning = on_warning
        self._seen = _DistinctCounter()
        self._malformed = False
        self._steps: defaultdict[IncidentKey, dict[int, Step]] = defaultdict(dict)

    def read(self, stream: IO[bytes], source: str) -> None:
        def warn(line: int, message: str) -> None:
            self._on_warning(LogWarning(source, line, message))

        usable = 0
        try:
            for line, candidate in _candidates(stream, warn):
                try:
                    self._add(candidate)
                    usable += 1
                except events.Unusable as problem:
                    self._malformed |= isinstance(problem, events.Malformed)
                    warn(line, str(problem))
                except RecursionError:
                    warn(line, f"{TOO_DEEP}; skipped the event")
        except RecordTooLong as problem:
            raise LogError(f"{source}: {problem}") from None
        if not usable:
            raise LogError(
                f"{source}: no events found; expected agent events or Tail Worker items"
                " as JSON in UTF-8, plain or gzip"
            )

    def audit(self) -> Audit:
        """Judge all that was read. Incidents are listed from the earliest."""
        if self._malformed and not self._steps:
            raise LogError("there are recovery events, but none can be read; see the warnings")
        incidents = [judge(key, steps.values()) for key, steps in self._steps.items()]
        incidents.sort(key=lambda incident: (incident.steps[0].at_ms, incident.key))
        return Audit(self._seen.count(), incidents)

    def _add(self, candidate: Any) -> None:
        if not events.is_event(candidate):
            raise events.Unusable("skipped JSON that is neither an event nor a Tail Worker item")
        fingerprint = events.fingerprint(candidate)
        if events.is_recovery(candidate):
            key, step = events.recovery_step(candidate)
            self._steps[key].setdefault(fingerprint, step)
        self._seen.add(fingerprint)


def _candidates(stream: IO[bytes], warn: Warn) -> Iterator[tuple[int, Any]]:
    for line, record in read_records(read_text(stream, warn), warn):
        if not events.is_tail_item(record):
            yield line, record
            continue
        try:
            for message in events.tail_messages(record):
                yield line, message
        except events.Unusable as problem:
            warn(line, str(problem))


class _DistinctCounter:
    """Counts distinct hashes in 8 bytes each, where a set would take about 80."""

    _BUCKETS = 256

    def __init__(self) -> None:
        self._buckets = [array("q") for _ in range(self._BUCKETS)]

    def add(self, fingerprint: int) -> None:
        self._buckets[fingerprint % self._BUCKETS].append(fingerprint)

    def count(self) -> int:
        return sum(len(set(bucket)) for bucket in self._buckets)
