"""One transaction's worth of steps. This is the only place where a turn changes."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ... import model
from ...model import Effect, Event, Fired, Refused, Turn, step
from ...model.budget import SUSPECT_AFTER_CRASHES
from .. import transcript
from ..errors import NotFound
from ..store.rows import JournalRow, MessageRow, TurnRow
from ..store.transaction import Transaction
from ..values import CallInfo, Frame, fold
from .journal import Setup, chained, encode_event, first_checksum, numbered, to_json

log = logging.getLogger("turnproof")

# The queues in which stored duties wait for a worker.
START, START_APART, REVIEW, ANNOUNCE = "start", "start_apart", "review", "announce"

# Work is counted in characters, and the rest by how many take about as long to store.
WORK_AT_ONCE = 4_000_000  # for each of a transaction's parts: jobs' writes, commands and duties
STEP_WORK, EFFECT_WORK, CALL_WORK, FRAME_WORK = 1_000, 500, 200, 200

Records = dict[str, tuple[str, Turn]]


@dataclass(frozen=True, slots=True)
class Taken:
    """A step, for those who act on it once it is committed."""

    row: TurnRow
    event: Event
    turn: Turn
    effects: list[Effect]


class Batch:
    """Holds each turn once, however often it is stepped, and writes them all together."""

    def __init__(self, tx: Transaction, setup: Setup, parsed: Records, allowance: int) -> None:
        self.tx, self.setup, self.now_ms = tx, setup, 0
        self.touched: dict[str, TurnRow] = {}
        self.taken: list[Taken] = []
        self.frames: dict[str, list[Frame]] = defaultdict(list)
        self.messages: dict[str, MessageRow] = {}
        self.latest: dict[str, TurnRow] = {}
        self.deleted: set[str] = set()
        self.records: Records = {}
        self._allowance, self._work = allowance, 0
        self._parsed = parsed  # by an earlier batch; parsing costs as much as a step
        self._rows: dict[str, TurnRow] = {}
        self._calls: dict[tuple[str, int], dict[str, CallInfo]] = {}
        self._vacated: dict[str, None] = {}
        self._unsaved: dict[str, TurnRow] = {}
        self._new_messages: list[MessageRow] = []
        self._new_frames: list[tuple[str, Frame]] = []
        self._new_entries: list[JournalRow] = []

    def load(self, conversations: Collection[str], ids: Iterable[str], growing: set[str]) -> None:
        """Lock and fetch in bulk what the batch is known to need."""
        self.tx.lock(conversations)
        self.now_ms = self.tx.now_ms  # only now, or a step could be dated before the one it follows
        self.adopt(self.tx.turns(ids))
        self.latest = {row.conversation: row for row in self.adopt(self.tx.latest(growing))}

    @property
    def full(self) -> bool:
        """This part should leave the rest for later: a long transaction is taken for frozen."""
        return self._work >= self._allowance

    def begin_part(self) -> None:
        """Each part has its own allowance, so that none can starve another."""
        self._work = 0

    def adopt(self, rows: Iterable[TurnRow]) -> list[TurnRow]:
        return [self._rows.setdefault(row.id, row) for row in rows]

    def row(self, turn_id: str) -> TurnRow:
        if turn_id not in self._rows:
            raise NotFound(f"there is no turn {turn_id!r}")
        return self._rows[turn_id]

    def turn(self, row: TurnRow) -> Turn:
        known = self.records.get(row.id) or self._parsed.get(row.id)
        if known is None or known[0] != row.record:
            known = (row.record, self.setup.design.turn_type.from_json(row.record))
        self.records[row.id] = known
        return known[1]

    def unended(self, conversation: str, *limit: int) -> list[TurnRow]:
        self.flush()
        return self.adopt(self.tx.unended(conversation, *limit))

    def frames_of(self, row: TurnRow) -> list[Frame]:
        self._work += FRAME_WORK * row.last_seq
        unsaved = (frame for turn_id, frame in self._new_frames if turn_id == row.id)
        return [*self.tx.frames([row.id])[row.id], *unsaved]

    def calls_of(self, row: TurnRow) -> dict[str, CallInfo]:
        """By their keys."""
        if (row.id, row.last_seq) not in self._calls:
            frames = () if row.transcript else self.frames_of(row)
            steps = transcript.steps_of(row.transcript, frames)
            self._calls[row.id, row.last_seq] = {c.key: c for each in steps for c in each.calls}
        return self._calls[row.id, row.last_seq]

    def add(self, row: TurnRow, message: MessageRow) -> None:
        turn = self.setup.design.turn_type(accepted_at_ms=self.now_ms)
        row.record, row.checksum = turn.to_json(), first_checksum(row, message)
        self.records[row.id] = (row.record, turn)
        self._rows[row.id] = self.latest[row.conversation] = row
        self.messages[row.id] = message
        self._new_messages.append(message)
        self._work += len(message.text) + len(message.context)
        self.save(row)

    def preview(self, row: TurnRow, event: Event) -> tuple[Turn, list[Effect]]:
        turn = self.turn(row)
        try:
            return step(turn, event, self.now_ms, self.setup.policy, self.setup.design)
        except Refused:
            raise
        except Exception as error:  # one turn's bad luck must not fail the whole batch
            log.exception("turn %s: a guard or an update raised", row.id)
            raise Refused(f"the design raised {error!r} on {event.name}") from error

    def step(self, row: TurnRow, event: Event, note: dict[str, Any] | None = None) -> Taken:
        """Take one step and journal it, or raise `Refused` and change nothing."""
        before = self.turn(row)
        turn, effects = self.preview(row, event)
        fired = []
        for effect in effects:
            if type(effect) is Fired:
                fired.append(effect.transition)
            elif type(effect) is model.Frame:
                row.last_seq += 1
                frame = numbered(effect, row.last_seq, row.id, turn, lambda: self.frames_of(row))
                self.frames[row.id].append(frame)
                self._new_frames.append((row.id, frame))
        row.steps += 1
        entry = JournalRow(
            row.id,
            row.steps,
            self.now_ms,
            encode_event(event),
            " ".join(fired),
            self.setup.row.id,
            to_json(note) if note else None,
        )
        self._new_entries.append(entry)
        row.checksum = chained(row.checksum, entry)
        self._work += STEP_WORK + len(entry.event)
        self._work += EFFECT_WORK * len(effects) + CALL_WORK * len(before.calls)

        if turn != before:
            row.record = turn.to_json()
            self.records[row.id] = (row.record, turn)
        if turn.recoveries > before.recoveries:
            row.cause = "transient_error" if event.name == "finish" else event.name
            row.retry_after_ms = (note or {}).get("retry_after_ms", 0)
        if not turn.leased or turn.lease != before.lease:
            row.owner = None
        if turn.ended and not before.ended:
            row.ended_at_ms = self.now_ms
            self._work += FRAME_WORK * row.last_seq  # `flush` will fold them
            if row.followed and not row.blocked:
                self._vacated[row.conversation] = None
        self.save(row)
        self.taken.append(taken := Taken(row, event, turn, effects))
        return taken

    def save(self, row: TurnRow) -> None:
        self.touched[row.id] = self._unsaved[row.id] = row
        self._work += len(row.reply or "") + len(row.transcript or "")

    def delete(self, rows: Collection[TurnRow]) -> None:
        self.flush()
        self.tx.delete_turns([row.id for row in rows])
        for row in rows:
            self._work += FRAME_WORK * row.last_seq
            self.deleted.add(row.id)
            self.latest.pop(row.conversation, None)
            self.touched.pop(row.id, None)
            self._rows.pop(row.id, None)

    def advance_queues(self) -> list[TurnRow]:
        """Where a conversation's first turn has ended, let the next one go."""
        vacated, self._vacated = self._vacated, {}
        released = [row for conversation in vacated for row in self.unended(conversation, 1)]
        for row in released:
            row.blocked, row.lane = False, START
            self.save(row)
        return released

    def flush(self) -> None:
        rows = self._unsaved.values()
        self.tx.add_messages(self._new_messages)
        self.tx.add_frames(self._new_frames)
        self.tx.add_journal(self._new_entries)
        ending = [row for row in rows if row.ended_at_ms is not None and row.reply is None]
        frames = self.tx.frames(row.id for row in ending)
        for row in ending:
            row.reply, row.transcript = fold(frames[row.id]), transcript.encode(frames[row.id])
        for row in rows:
            with suppress(ValueError):  # another design's record, which no step here has changed
                turn = self.turn(row)
                row.running, row.lane = turn.leased, lane(row, turn)
                row.due_at_ms = max(turn.due_at_ms, turn.accepted_at_ms)
        self.tx.save_turns(rows)
        self._unsaved, self._new_messages, self._new_frames, self._new_entries = {}, [], [], []


def lane(row: TurnRow, turn: Turn) -> str | None:
    """An index into the stored duties. `step` still decides whether one may be taken."""
    if turn.calls and turn.leased and any(call.state == "requested" for call in turn.calls):
        return row.owner  # approved meanwhile, for the worker that runs the batch to start
    if row.owner is not None or turn.duty == "none":
        return None
    if turn.duty != "start":
        return ANNOUNCE if turn.ended else REVIEW
    if row.blocked:
        return None
    return START_APART if is_suspect(turn) else START


def is_suspect(turn: Turn) -> bool:
    return turn.crashes >= SUSPECT_AFTER_CRASHES
