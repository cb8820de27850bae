"""How a step is written down, so that it can be taken again and compared."""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property, lru_cache
from itertools import compress
from json.encoder import encode_basestring_ascii as quoted
from operator import attrgetter, ne
from typing import NamedTuple

from ... import model
from ...model import Call, Design, Effect, Event, Policy, Transition, Turn
from ...vetting import code_digest
from ..logs import log
from ..store.rows import JournalRow, MessageRow, SetupRow, TurnRow
from ..text import encode, to_json
from ..transcript.calls import EncodedResult, call_key
from ..transcript.text import held_text, kept_length
from ..values import Frame

UNREAD = "unread"  # stands for the digest of code that could not be read
USAGE = '{"name":"usage"}'  # in the place of an event, for an entry that only notes tokens
_EVENT_FIELDS = [field.name for field in fields(Event)]
_EVENT_DEFAULTS = [field.default for field in fields(Event)]
_event_values = attrgetter(*_EVENT_FIELDS)


class StepTaken(NamedTuple):
    row: TurnRow
    event: Event
    turn: Turn
    effects: list[Effect]
    before: Turn


@dataclass(frozen=True)
class Setup:
    """The design and the policy that this process steps by."""

    design: Design
    policy: Policy

    @cached_property
    def row(self) -> SetupRow:
        parts = (self.design.name, fingerprint(self.design), to_json(asdict(self.policy)))
        return SetupRow(_digest(parts), *parts)


def fingerprint(design: Design) -> str:
    """`ROWS-CODE`: a digest of the tables' rows, and one of what their functions do."""
    try:
        code = code_digest(design)
    except Exception:  # a guard can refer to any object, and the design may run all the same
        log.warning("the code of the design %s could not be read", design.name, exc_info=True)
        code = UNREAD
    return f"{_rows_digest(design.transitions)}-{code}"


def same_rows(known: str, journalled: str) -> bool:
    return known.partition("-")[0] == journalled.partition("-")[0]


def same_design(known: str, journalled: str) -> bool:
    return journalled == known and not known.endswith(UNREAD)


def _rows_digest(rows: Iterable[Transition]) -> str:
    return _digest(
        [
            [row.name, row.on, row.source, row.dest, row.reason]
            + [[function.__name__ for function in part] for part in (row.when, row.unless, row.do)]
            for row in rows
        ]
    )


def encode_event(event: Event) -> str:
    return _encode(event) if event.text else _encode_usual(event)


@lru_cache(maxsize=256)
def _encode_usual(event: Event) -> str:
    """Most events without text are the same for every turn."""
    return _encode(event)


def _encode(event: Event) -> str:
    values = _event_values(event)
    given = dict(
        compress(zip(_EVENT_FIELDS, values, strict=True), map(ne, values, _EVENT_DEFAULTS))
    )
    if event.calls:
        given["calls"] = list(map(_kind_of, event.calls))
    return to_json(given)


def _kind_of(call: Call) -> tuple[int | str, ...]:
    return (
        call.idempotent,
        call.needs_approval,
        call.approval_timeout_ms,
        call.repeats,
        call.resumes,
    )


def _call_of(idempotent: bool, needs_approval: bool, timeout_ms: int = 0, *more: str) -> Call:
    return Call(idempotent, needs_approval, "requested", "", timeout_ms, *more)


def encode_chunk(event: Event) -> str:
    """Gives the same as `encode_event`, at a fifth of the cost."""
    newer = ',"newer_message":true' if event.newer_message else ""
    return f'{{"name":"chunk","lease":{event.lease},"text":{quoted(event.text)}{newer}}}'


def decode_event(text: str) -> Event:
    values = json.loads(text)
    return Event(**values | {"calls": tuple(_call_of(*kind) for kind in values.get("calls", ()))})


def first_checksum(row: TurnRow, message: MessageRow) -> int:
    parts = (row.id, row.conversation, row.position, row.key, message.context, message.text)
    return zlib.crc32(encode("\n".join(map(str, parts))))


def chained(checksum: int, entry: JournalRow) -> int:
    """Shows an edit that a replay would not, such as to a time or a note. It is no signature."""
    turn, step, at_ms, event, transitions, setup, note = entry
    text = f"{turn}\n{step}\n{at_ms}\n{event}\n{transitions}\n{setup}\n{note}"
    return zlib.crc32(text.encode(), checksum)


def numbered(
    frame: model.Frame, seq: int, taken: StepTaken, earlier: Callable[[], Sequence[Frame]]
) -> Frame:
    """Makes the frame to store for a step's effect."""
    turn = taken.turn
    if frame.kind in ("step", "part", "progress"):
        return Frame(seq, frame.kind, data=json.loads(frame.text))
    if frame.kind == "call":
        resumed = (taken.event.calls or taken.before.calls)[frame.position].resumes
        key = resumed or call_key(taken.row.id, turn.batches, frame.position)
        data = {"key": key, "status": frame.status, "reason": frame.reason or None}
        return Frame(seq, "call", data=data | EncodedResult.fields_in(frame.text))
    if frame.kind == "release":
        return Frame(seq, "text", "".join(held_text(earlier())))
    keep = kept_length(earlier()) if frame.kind == "reset" and turn.batches else 0
    return Frame(seq, frame.kind, frame.text, keep, frame.status or None, frame.reason or None)


def _digest(value: object) -> str:
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:12]
