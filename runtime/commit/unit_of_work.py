"""The turns that one transaction has loaded, and its changes to them, which it writes in bulk."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ...model import Turn
from ..errors import NotFound
from ..store.extras import PARTS
from ..store.rows import JournalRow, MessageRow, TurnRow
from ..store.transaction import Transaction
from ..text import to_json
from ..transcript.steps import StoredStep, calls_in, encode_steps, steps_of
from ..transcript.text import fold, parts_of
from ..values import Frame
from .journal import Setup, chained, first_checksum
from .lanes import place_in_lane

T = TypeVar("T")
Note = dict[str, Any] | None
"""What a journal entry holds beside its event."""

# Work is counted in characters, and the rest by how many characters take as long to store.
STEP_WORK, FRAME_WORK = 1_000, 200
TURNS_IN_A_PART = 200


@dataclass(slots=True)
class LoadedTurn:
    """A turn's row with what has been worked out about it. The next commit may use it again."""

    row: TurnRow
    turn: Turn | None = None
    chunks: list[str] | None = None
    """Its whole reply, while that is nothing but text. Its frames then need not be read back."""


@dataclass(slots=True)
class Unsaved:
    rows: dict[str, TurnRow] = field(default_factory=dict)
    records: set[str] = field(default_factory=set)  # those of `rows` whose record has changed
    stepped: dict[str, TurnRow] = field(default_factory=dict)
    messages: list[MessageRow] = field(default_factory=list)
    extras: dict[tuple[str, str], tuple[TurnRow, str, str]] = field(default_factory=dict)
    entries: list[JournalRow] = field(default_factory=list)
    frames: list[tuple[str, Frame]] = field(default_factory=list)
    chunks: list[tuple[JournalRow, Frame]] = field(default_factory=list)
    cut_tools: list[tuple[str, str, bytes]] = field(default_factory=list)


class UnitOfWork:
    """Holds each turn once, however often it is changed."""

    def __init__(self, tx: Transaction, setup: Setup, allowance: int) -> None:
        self.tx, self.setup = tx, setup
        self.now_ms = tx.now_ms  # read under the locks, or a step could precede the one it follows
        self.loaded: dict[str, LoadedTurn] = {}
        self.growing: set[str] = set()  # the conversations that may get a new turn
        self.latest: dict[str, TurnRow] = {}  # of each of those
        self.changed: dict[str, TurnRow] = {}  # by more than the length of their journal
        self.deleted: set[str] = set()
        self.frames: dict[str, list[Frame]] = defaultdict(list)  # the new ones
        self._allowance, self._work, self._unsaved = allowance, 0, Unsaved()

    @property
    def is_full(self) -> bool:
        """Tells this phase to leave the rest for later, since a long transaction looks frozen."""
        return self._work >= self._allowance

    def begin_phase(self) -> None:
        """Job writes, commands and due work each get the allowance, so none starves another."""
        self._work = 0

    def load(self, turn_ids: set[str], growing: set[str], cache: dict[str, LoadedTurn]) -> None:
        cached = turn_ids & cache.keys()
        for turn_id in cached.difference(self.tx.changed(cache[each].row for each in cached)):
            self.loaded[turn_id] = cache[turn_id]
        self.adopt(self.tx.turns(turn_ids - self.loaded.keys()))
        self.growing = growing
        self.latest = {row.conversation: row for row in self.adopt(self.tx.latest(growing))}

    def adopt(self, rows: Iterable[TurnRow]) -> list[TurnRow]:
        return [self.loaded.setdefault(row.id, LoadedTurn(row)).row for row in rows]

    def row(self, turn_id: str) -> TurnRow:
        if turn_id not in self.loaded:
            raise NotFound(f"there is no turn {turn_id!r}")
        return self.loaded[turn_id].row

    def turn(self, row: TurnRow) -> Turn:
        """Returns the turn's record. Raises `ValueError` if only another design can read it."""
        if (loaded := self.loaded[row.id]).turn is None:
            design = self.setup.design
            if (turn := design.turn_type.from_json(row.record)).state not in design.turn.states:
                raise ValueError(f"the design {design.name} has no state {turn.state!r}")
            loaded.turn = turn
        return loaded.turn

    def unended(self, conversation: str, *limit: int) -> list[TurnRow]:
        self.flush()
        return self.adopt(self.tx.unended(conversation, *limit))

    def in_line(self, conversation: str, after: int = 0) -> list[TurnRow]:
        """Returns the turns that wait for no person, as far as the first that has not started."""
        limit = 4
        while True:
            rows = self.unended(conversation, limit)
            line = [row for row in rows if row.position > after and row.state != "waiting"]
            if unstarted := [at for at, row in enumerate(line) if not row.started]:
                return line[: unstarted[0] + 1]
            if len(rows) < limit:
                return line
            limit *= 4

    def frames_of(self, row: TurnRow) -> list[Frame]:
        self._work += FRAME_WORK * row.steps
        stored = self.tx.frames([row.id])[row.id]
        last_seq = stored[-1].seq if stored else 0
        return stored + [new for new in self.frames.get(row.id, ()) if new.seq > last_seq]

    def steps_of(self, row: TurnRow) -> list[StoredStep]:
        return steps_of(row.transcript, () if row.transcript else self.frames_of(row))

    def in_parts(self, items: Iterable[T]) -> Iterator[T]:
        """Flushes now and then, since a transaction that falls silent is taken for frozen."""
        for number, item in enumerate(items, 1):
            yield item
            if number % TURNS_IN_A_PART == 0:
                self.flush()

    def add(self, row: TurnRow, message: MessageRow, turn: Turn | None = None) -> None:
        turn = turn or self.setup.design.turn_type(accepted_at_ms=self.now_ms)
        row.checksum, row.server = first_checksum(row, message), self.tx.server
        self.loaded[row.id], self.latest[row.conversation] = LoadedTurn(row, turn), row
        self._unsaved.messages.append(message)
        self._unsaved.records.add(row.id)
        self._work += len(message.text) + len(message.context)
        self.save(row)

    def save(self, row: TurnRow) -> None:
        self.changed[row.id] = self._unsaved.rows[row.id] = row
        self._work += len(row.reply or "") + len(row.transcript or "")

    def set_extra(self, row: TurnRow, name: str, value: str) -> None:
        self._unsaved.extras[row.id, name] = row, name, value
        self._work += len(value)

    def delete(self, rows: Collection[TurnRow]) -> None:
        if rows:
            self.flush()
            self.tx.delete_turns([row.id for row in rows])
        for row in rows:
            self._work += FRAME_WORK * row.steps
            self.deleted.add(row.id)
            if self.latest.get(row.conversation) is row:
                del self.latest[row.conversation]
            del self.loaded[row.id]
            self.changed.pop(row.id, None)

    def flush(self) -> None:
        new, tx, self._unsaved = self._unsaved, self.tx, Unsaved()
        tx.run_over("add_cut_tools", new.cut_tools)
        tx.add_messages(new.messages)
        tx.add_frames(new.frames)
        tx.add_journal(new.entries)
        tx.add_chunks(new.chunks)
        self._store_replies(new)
        for row in new.rows.values():
            self._copy_record(row, has_changed=row.id in new.records)
        tx.save_turns(new.rows.values())
        tx.save_latest(new.rows[message.turn] for message in new.messages)
        tx.save_extras(new.extras.values())
        tx.save_progress(row for row in new.stepped.values() if row.id not in new.rows)

    def _journal_entry(self, row: TurnRow, event: str, fired: str, note: Note) -> JournalRow:
        row.steps += 1
        noted = to_json(note) if note else None
        entry = JournalRow(row.id, row.steps, self.now_ms, event, fired, self.setup.row.id, noted)
        row.checksum = chained(row.checksum, entry)
        self._unsaved.stepped[row.id] = row
        self._work += STEP_WORK + len(event)
        return entry

    def _store_replies(self, new: Unsaved) -> None:
        """Folds the frames of each turn that has just ended, since frames may be pruned."""
        ended = [r for r in new.rows.values() if r.ended_at_ms is not None and r.reply is None]
        frames = self.tx.frames(row.id for row in ended if self.loaded[row.id].chunks is None)
        for row in ended:
            if (chunks := self.loaded[row.id].chunks) is not None:
                row.reply = "".join(chunks)
                continue
            steps = steps_of(None, frames[row.id])
            row.reply, row.transcript = fold(frames[row.id]), encode_steps(steps)
            row.in_doubt = any(call.status == "unknown" for call in calls_in(steps))
            if parts := parts_of(frames[row.id]):
                new.extras[row.id, PARTS] = row, PARTS, to_json(parts)

    def _copy_record(self, row: TurnRow, *, has_changed: bool) -> None:
        """Brings the record, and the columns that are copied from it, up to date."""
        try:
            turn = self.turn(row)
        except ValueError:
            return  # it is another design's record, which no step here has changed
        if has_changed:
            row.record = turn.to_json()
        row.state, row.status = turn.state, "" if row.deleted else turn.status
        row.reason, row.running, row.started = turn.reason, turn.leased, turn.lease > 0
        row.owes_outcome = turn.duty == "announce"
        place_in_lane(row, turn, self.now_ms)
