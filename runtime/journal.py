"""How a step is written down, so that it can be taken again and compared."""

import hashlib
import json
import zlib
from dataclasses import asdict, dataclass, fields
from functools import cached_property

from .. import model
from ..model import Design, Event, Policy
from .store.rows import JournalRow, MessageRow, SetupRow, TurnRow
from .store.transaction import encode
from .values import Frame

_EVENT_DEFAULTS = [(field.name, field.default) for field in fields(Event)]
to_json = json.JSONEncoder(separators=(",", ":")).encode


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
    """Changes with the tables' rows, though not with the bodies of their functions."""
    return _digest(
        [
            [row.name, row.on, row.source, row.dest, row.reason]
            + [[function.__name__ for function in part] for part in (row.when, row.unless, row.do)]
            for row in design.transitions
        ]
    )


def encode_event(event: Event) -> str:
    values = ((name, getattr(event, name), default) for name, default in _EVENT_DEFAULTS)
    return to_json({name: value for name, value, default in values if value != default})


def decode_event(text: str) -> Event:
    return Event(**json.loads(text))


def first_checksum(row: TurnRow, message: MessageRow) -> int:
    parts = (row.id, row.conversation, row.position, row.key, message.context, message.text)
    return zlib.crc32(encode("\n".join(map(str, parts))))


def chained(checksum: int, entry: JournalRow) -> int:
    """Shows an edit that a replay would not, such as to a time or a note. It is no signature."""
    return zlib.crc32("\n".join(map(str, entry)).encode(), checksum)


def numbered(frame: model.Frame, seq: int) -> Frame:
    return Frame(seq, frame.kind, frame.text, 0, frame.status or None, frame.reason or None)


def _digest(value: object) -> str:
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:12]
