"""All that the runtime asks of a database, as typed calls over named SQL."""

import json
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from itertools import product
from operator import attrgetter
from pathlib import Path
from typing import Any

from ..errors import REJECTIONS
from ..text import decode, encode, to_json
from ..values import Frame, TurnOutline
from .rows import SET_ASIDE, JournalRow, MessageRow, SetupRow, TurnRow, accepted_at_ms

EVERYTHING = 2**62
KINDS_WITH_DATA = ("step", "call", "part", "progress")

FrameRange = tuple[str, int, int]
"""A turn, a `seq` to start after, and one to stop at."""

Bounds = tuple[bytes, bytes]
"""The conversations from the first id up to, and without, the second."""

_TURN_COLUMNS = [field.name for field in fields(TurnRow)]
_CONVERSATION, _KEY, _REPLY, _TENANT = map(
    _TURN_COLUMNS.index, ("conversation", "key", "reply", "tenant")
)
_turn_values = attrgetter(*_TURN_COLUMNS)
_progress = attrgetter("id", "steps", "last_seq", "checksum", "last_write")


def statements(own: str) -> dict[str, str]:
    """Reads the shared statements, and a store's `own`, which win. `{name}` is another one."""
    folder = Path(__file__).parent
    files = *folder.glob("*.sql"), *folder.glob(f"{own}/*.sql")
    text = "".join(file.read_text(encoding="utf-8") for file in files)
    parts = re.split(r"^-- name: (\S+)$", text, flags=re.MULTILINE)
    bodies = (re.sub(r"^--.*$", "", body, flags=re.MULTILINE).strip() for body in parts[2::2])
    named = dict(zip(parts[1::2], bodies, strict=True))

    def filled(name: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda mark: filled(mark[1]), named[name])

    return {name: filled(name) for name in named}


class Transaction(ABC):
    now_ms: int
    """The store's clock, read once."""
    server: int = 0
    """It changes when another server takes the store over, which may lack the last commits."""

    @abstractmethod
    def run(self, name: str, *arguments: Any) -> list[Any]:
        """Run a statement and return its rows."""

    @abstractmethod
    def run_over(self, name: str, items: Sequence[Any]) -> list[Any]:
        """Run a statement that takes `?list` or `?rows`. With no items it does nothing."""

    @abstractmethod
    def lock(self, conversations: Collection[str]) -> None:
        """Keep other writers out of these conversations. Called once, before all else."""

    def try_lock(self, name: str) -> bool:
        """Take one more lock, if it is free. Where writers go one at a time, all are."""
        return True

    def turns(self, ids: Iterable[str]) -> list[TurnRow]:
        return _turns(self.run_over("turns", list(ids)))

    def changed(self, rows: Iterable[TurnRow]) -> list[str]:
        """Returns which of these running turns somebody else has changed, or deleted."""
        known = [(row.id, row.steps, bool(row.followed), row.owner) for row in rows]
        return [turn for (turn,) in self.run_over("changed", known)]

    def latest(self, conversations: Iterable[str]) -> list[TurnRow]:
        return _turns(self.run_over("latest", [(encode(name),) for name in conversations]))

    def latest_ids(self, conversations: Iterable[str]) -> dict[str, str | None]:
        rows = self.run_over("latest_ids", [(encode(name),) for name in conversations])
        return {decode(name): turn for name, turn in rows}

    def by_key(self, conversation: str, key: str) -> list[TurnRow]:
        return _turns(self.run("by_key", encode(conversation), encode(key)))

    def unended(self, conversation: str, limit: int = EVERYTHING) -> list[TurnRow]:
        return _turns(self.run("unended", encode(conversation), limit))

    def last_started(self, conversation: str, after: int) -> int | None:
        """Returns the position of the last turn after this one that a worker has taken up."""
        return self.run("last_started", encode(conversation), after)[0][0]

    def overtaken(self, row: TurnRow) -> list[TurnRow]:
        """Returns the other turns of its conversation that have started and not ended."""
        return _turns(self.run("overtaken", encode(row.conversation), row.id))

    def extras_named(self, conversation: str, name: str) -> dict[str, Any]:
        """Returns the value of each unreplaced turn that has one."""
        rows = self.run("extras_named", encode(conversation), name)
        return {turn: json.loads(value) for turn, value in rows}

    def oldest_turns(self, conversation: str, limit: int) -> list[TurnRow]:
        return _turns(self.run("oldest_turns", encode(conversation), limit))

    def history(
        self, conversation: str, before: int = EVERYTHING, limit: int | None = None, after: int = 0
    ) -> list[TurnRow]:
        """Returns the last unreplaced turns between two positions, oldest first."""
        most = EVERYTHING if limit is None else min(limit, EVERYTHING)
        return _turns(self.run("history", encode(conversation), after, before, most))[::-1]

    def outline(
        self, conversation: str, before: int = EVERYTHING, limit: int | None = None, after: int = 0
    ) -> list[TurnOutline]:
        """Returns the turns of `history` without their text, and without an imported preamble."""
        most = EVERYTHING if limit is None else min(limit, EVERYTHING)
        return _outlines(self.run("outline", encode(conversation), after, before, most))[::-1]

    def outline_of(self, ids: Iterable[str]) -> list[TurnOutline]:
        return _outlines(self.run_over("outline_of", list(ids)))

    def first_owed(self, conversations: Iterable[str]) -> list[TurnRow]:
        """Returns each conversation's earliest turn that `on_outcome` has yet to hear of."""
        return _turns(self.run_over("first_owed", [(encode(name),) for name in conversations]))

    def last_seqs(self, ids: Iterable[str]) -> dict[str, int]:
        return dict(self.run_over("last_seqs", list(ids)))

    def page(self, after_id: str, limit: int) -> list[TurnRow]:
        """Returns some of all the turns, oldest first."""
        return _turns(self.run("page", after_id, limit))

    def save_turns(self, rows: Iterable[TurnRow]) -> None:
        values = []
        # Those that stop running go first, or the index would see two turns run at once.
        for row in sorted(rows, key=attrgetter("running")):
            columns = list(_turn_values(row))
            for at in _CONVERSATION, _KEY, _REPLY:
                columns[at] = None if columns[at] is None else encode(columns[at])
            columns[_TENANT] = to_json(row.tenant) if row.tenant else ""
            values.append(tuple(columns))
        self.run_over("save_turns", values)

    def save_latest(self, new: Iterable[TurnRow]) -> None:
        latest = {row.conversation: (encode(row.conversation), row.position, row.id) for row in new}
        self.run_over("save_latest", list(latest.values()))

    def save_progress(self, rows: Iterable[TurnRow]) -> None:
        """Saves turns whose steps have left their record as it was."""
        self.run_over("save_progress", list(map(_progress, rows)))

    def messages(self, ids: Iterable[str]) -> dict[str, MessageRow]:
        rows = self.run_over("messages", list(ids))
        return {turn: MessageRow(turn, decode(text), context) for turn, text, context in rows}

    def orphans(self) -> list[str]:
        """Returns the turns of which only the message is left, which nothing here would do."""
        return [turn for (turn,) in self.run("orphans")]

    def add_messages(self, rows: Iterable[MessageRow]) -> None:
        self.run_over("add_messages", [(m.turn, encode(m.text), m.context) for m in rows])

    def extras(self, ids: Iterable[str], *names: str) -> dict[str, dict[str, Any]]:
        """Returns each turn's values by these names."""
        extras: dict[str, dict[str, Any]] = defaultdict(dict)
        for turn, name, value in self.run_over("extras", list(product(ids, names))):
            extras[turn][name] = json.loads(value)
        return extras

    def latest_extra(self, row: TurnRow, name: str, *, spoken: bool = False) -> tuple[int, Any]:
        """Returns the position and value of the last up to this turn, or 0 and None.

        With `spoken`, those of turns that ended without text, or were rejected, do not count.
        """
        found = self.run(
            "latest_extra", encode(row.conversation), name, row.position, spoken, *REJECTIONS
        )
        return (found[0][0], json.loads(found[0][1])) if found else (0, None)

    def save_extras(self, extras: Iterable[tuple[TurnRow, str, str]]) -> None:
        rows = [
            (r.id, name, encode(r.conversation), r.position, value) for r, name, value in extras
        ]
        self.run_over("save_extras", rows)

    def frames(self, ids: Iterable[str]) -> dict[str, list[Frame]]:
        return self.frames_in([(turn, 0, EVERYTHING) for turn in ids])

    def frames_in(self, spans: Sequence[FrameRange]) -> dict[str, list[Frame]]:
        frames: dict[str, list[Frame]] = defaultdict(list)
        for turn, *values in self.run_over("frames", spans):
            frames[turn].append(frame_from(*values))
        return frames

    def frames_after(self, turn_id: str, after: int, limit: int) -> list[Frame]:
        """Returns the next frames. A store whose `server` changes must look past gaps in `seq`."""
        return self.frames_in([(turn_id, after, after + limit)])[turn_id]

    def add_frames(self, frames: Iterable[tuple[str, Frame]]) -> None:
        rows = [(t, f.seq, f.kind, _content(f), f.keep, f.status, f.reason) for t, f in frames]
        self.run_over("add_frames", rows)

    def journal(self, ids: Iterable[str]) -> dict[str, list[JournalRow]]:
        entries: dict[str, list[JournalRow]] = defaultdict(list)
        for values in self.run_over("journal", list(ids)):
            entries[values[0]].append(JournalRow(*values))
        return entries

    def add_journal(self, rows: Sequence[JournalRow]) -> None:
        self.run_over("add_journal", rows)

    def add_chunks(self, chunks: Sequence[tuple[JournalRow, Frame]]) -> None:
        """Steps whose one frame is their event's text. Most are, so a store may pack them."""
        self.add_journal([entry for entry, _ in chunks])
        self.add_frames((entry.turn, frame) for entry, frame in chunks)

    def setups(self) -> dict[str, SetupRow]:
        return {values[0]: SetupRow(*values) for values in self.run("setups")}

    def add_setup(self, setup: SetupRow) -> None:
        self.run("add_setup", *setup)

    def claim_due(self, lane: str, limit: int, by_ms: int = 0) -> list[TurnRow]:
        """Claims the turns that are due now, or `by_ms`."""
        return _turns(self.run("claim_due", lane, by_ms or self.now_ms, limit))

    def claim_first(self, lane: str, limit: int) -> list[TurnRow]:
        """Claims the first turns of a lane that has no timers."""
        return _turns(self.run("claim_due", lane, EVERYTHING, limit))

    def claim(self, ids: Iterable[str]) -> list[TurnRow]:
        return _turns(self.run_over("claim", list(ids)))

    def claim_prunable(self, ended_by_ms: int, limit: int) -> list[TurnRow]:
        return _turns(self.run("claim_prunable", ended_by_ms, limit))

    def next_due(self, lane: str) -> int | None:
        return self.run("next_due", lane, self.now_ms)[0][0]

    def oldest_unended(self) -> dict[bool, int]:
        """Returns the greatest age in ms of the turns that are held up, and of the others."""
        rows = self.run("oldest_unended")
        return {bool(held): self.now_ms - accepted_at_ms(turn) for held, turn in rows}

    def tenant_lanes(self, after: str, limit: int) -> list[str]:
        """Returns the next tenants' lanes that are not empty."""
        return [lane for (lane,) in self.run("tenant_lanes", after, limit)]

    def owners(self) -> dict[str, int]:
        """Returns how many turns each worker has."""
        return {owner: count for owner, count in self.run("owners") if owner != SET_ASIDE}

    def owned_by(self, worker: str) -> set[str]:
        return {turn for (turn,) in self.run("owned_by", worker)}

    def workers(self) -> dict[str, int]:
        """When each worker's lease ends."""
        return dict(self.run("workers"))

    def hooks(self) -> set[str]:
        """Returns the hooks that any worker of this store has ever had."""
        return {name for (name,) in self.run("hooks")}

    def delete_steps(self, ids: Sequence[str]) -> None:
        self.run_over("delete_frames", ids)
        self.run_over("delete_journal", ids)

    def delete_contents(self, ids: Sequence[str]) -> None:
        """Deletes all text but the context, of turns that stay a little longer."""
        self.delete_steps(ids)
        for name in "save_deleted", "blank_messages", "delete_contents", "delete_latest":
            self.run_over(name, ids)

    def delete_turns(self, ids: Sequence[str]) -> None:
        self.delete_steps(ids)
        for table in "messages", "places", "extras", "latest", "turns":
            self.run_over(f"delete_{table}", ids)


def starting_with(prefix: str) -> Bounds:
    return encode(prefix), encode(prefix) + b"\xff"  # which UTF-8 never has


def only(conversation: str) -> Bounds:
    return encode(conversation), encode(conversation) + b"\0"


def _content(frame: Frame) -> bytes:
    return encode(json.dumps(frame.data) if frame.kind in KINDS_WITH_DATA else frame.text)


def frame_from(seq: int, kind: str, text: bytes, *rest: Any) -> Frame:
    if kind in KINDS_WITH_DATA:
        return Frame(seq, kind, "", *rest, data=json.loads(decode(text)))
    return Frame(seq, kind, decode(text), *rest)


def _turns(rows: Iterable[Sequence[Any]]) -> list[TurnRow]:
    turns = []
    for columns in map(list, rows):
        for at in _CONVERSATION, _KEY, _REPLY:
            columns[at] = None if columns[at] is None else decode(columns[at])
        turns.append(row := TurnRow(*columns))
        row.tenant = json.loads(row.tenant) if row.tenant else None
    return turns


def _outlines(rows: Iterable[Sequence[Any]]) -> list[TurnOutline]:
    return [
        TurnOutline(turn, key and decode(key), seq, bool(ended), size, imported is not None)
        for turn, key, seq, ended, size, imported in rows
        if imported != "system"
    ]
