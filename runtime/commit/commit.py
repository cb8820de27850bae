"""One transaction's worth of steps. This is the only place where a turn changes."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ... import model
from ...model import CallModel, Effect, Event, Fired, Refused, RunBatch, RunTool, StopModel, Turn
from ...model.events import DESIGN_ERROR, HOLDS
from ...model.incident import cause_of
from .. import transcript
from ..errors import NotFound
from ..extras import SEPARATED, TENANT, WINDOW
from ..store.rows import JournalRow, MessageRow, TurnRow
from ..store.transaction import Transaction, encode
from ..values import CallInfo, Frame, to_json
from . import waits
from .journal import USAGE, Setup, chained, encode_chunk, encode_event, first_checksum, numbered
from .lanes import START, tenant_lane
from .unsaved import Unsaved

log = logging.getLogger("turnproof")

# Work is counted in characters, and the rest by how many take about as long to store.
STEP_WORK, EFFECT_WORK, CALL_WORK, FRAME_WORK = 1_000, 500, 200, 200
TURNS_IN_A_PART = 200
MOST_FRAMES_LOST = 1_000_000  # of one turn in a failover
NOBODY = "nobody"  # holds no lease, so a worker soon takes over whatever it is left with

T = TypeVar("T")
Note = dict[str, Any] | None
Known = dict[str, tuple[TurnRow, Turn, list[str] | None]]
"""What one commit tells the next of a turn: its row, record and chunks."""


class StepTaken(NamedTuple):
    row: TurnRow
    event: Event
    turn: Turn
    effects: list[Effect]


class Claim(NamedTuple):
    """A turn that the commit leaves to its worker: for an effect, or else for its duty's hook."""

    row: TurnRow
    turn: Turn
    effect: CallModel | RunBatch | None


@dataclass
class Commit:
    """Holds each turn once, however often it is stepped, and writes them all together."""

    tx: Transaction
    setup: Setup
    allowance: int
    """Of work, for each of its parts, so that none can starve another."""
    worker: str = NOBODY
    number: int = 0
    """Among that worker's commits."""

    # What it has done, for those who act on it afterwards.
    now_ms: int = 0
    steps: list[StepTaken] = field(default_factory=list)
    """Those that did more than show a chunk."""
    frames: dict[str, list[Frame]] = field(default_factory=lambda: defaultdict(list))
    claims: dict[str, Claim] = field(default_factory=dict)
    tool_runs: dict[str, list[RunTool]] = field(default_factory=lambda: defaultdict(list))
    changed: dict[str, TurnRow] = field(default_factory=dict)
    """The turns of which more has changed than the length of their journal."""
    deleted: set[str] = field(default_factory=set)
    stripped: set[str] = field(default_factory=set)
    """Those that are deleted for all but `on_outcome`."""
    messages: dict[str, MessageRow] = field(default_factory=dict)
    """The new ones that are all there is to their turn, which need not be read back."""
    latest: dict[str, TurnRow] = field(default_factory=dict)
    rows: dict[str, TurnRow] = field(default_factory=dict)
    tenants: dict[str, str | None] = field(default_factory=dict)
    """By turn, as far as it has had to know."""
    full_places: set[str] = field(default_factory=set)
    growing: set[str] = field(default_factory=set)
    """The conversations that may get a new turn."""
    with_tombstones: set[str] | None = None
    """Those among them, once it has had to know."""

    def __post_init__(self) -> None:
        self._work = 0
        self._turns: dict[str, Turn] = {}
        self._chunks: dict[str, list[str] | None] = {}  # while its reply is nothing but those
        self._calls: dict[tuple[str, int], dict[str, CallInfo]] = {}
        self._vacated: dict[str, None] = {}
        self._announced: list[TurnRow] = []  # to `on_outcome`, just now
        self._unsaved = Unsaved()

    def load(self, turn_ids: set[str], growing: set[str], known: Known) -> None:
        """Fetch in bulk. What is `known` from an earlier commit need only be confirmed."""
        self.now_ms = self.tx.now_ms  # under the locks, or a step could precede the one it follows
        at_hand = turn_ids & known.keys()
        for turn_id in at_hand.difference(self.tx.changed(known[each][0] for each in at_hand)):
            self.rows[turn_id], self._turns[turn_id], self._chunks[turn_id] = known[turn_id]
        self.adopt(self.tx.turns(turn_ids - self.rows.keys()))
        self.growing = growing
        self.latest = {row.conversation: row for row in self.adopt(self.tx.latest(growing))}

    def hand_on(self, known: Known) -> None:
        """Keep the turns that run here, which the next commit will step again."""
        for turn_id in self.deleted:
            known.pop(turn_id, None)
        for turn_id, row in self.rows.items():
            if row.running and row.owner == self.worker:
                known[turn_id] = row, self.turn(row), self._chunks.get(turn_id)
            else:
                known.pop(turn_id, None)

    @property
    def full(self) -> bool:
        """This part should leave the rest for later: a long transaction is taken for frozen."""
        return self._work >= self.allowance

    def begin_part(self) -> None:
        self._work = 0

    def adopt(self, rows: Iterable[TurnRow]) -> list[TurnRow]:
        return [self.rows.setdefault(row.id, row) for row in rows]

    def row(self, turn_id: str) -> TurnRow:
        if turn_id not in self.rows:
            raise NotFound(f"there is no turn {turn_id!r}")
        return self.rows[turn_id]

    def turn(self, row: TurnRow) -> Turn:
        """Raises `ValueError` for a record that only another design can read."""
        if row.id not in self._turns:
            design = self.setup.design
            if (turn := design.turn_type.from_json(row.record)).state not in design.turn.states:
                raise ValueError(f"the design {design.name} has no state {turn.state!r}")
            self._turns[row.id] = turn
        return self._turns[row.id]

    def expect_readable(self, rows: Iterable[TurnRow]) -> None:
        """So that a command raises before it changes anything."""
        for row in rows:
            self.turn(row)

    def unended(self, conversation: str, *limit: int) -> list[TurnRow]:
        self.flush()
        return self.adopt(self.tx.unended(conversation, *limit))

    def in_parts(self, items: Iterable[T]) -> Iterator[T]:
        """A whole queue is one transaction, which must not fall silent and be taken for frozen."""
        for count, item in enumerate(items, 1):
            yield item
            if count % TURNS_IN_A_PART == 0:
                self.flush()

    def calls_of(self, row: TurnRow, *, fresh: bool = True) -> dict[str, CallInfo]:
        """By their keys. Unless `fresh`, as they were at some time in the latest batch."""
        known_as = row.id, row.last_seq if fresh else -self.turn(row).batches
        if known_as not in self._calls:
            frames = () if row.transcript else self.frames_of(row)
            steps = transcript.steps_of(row.transcript, frames)
            self._calls[known_as] = {call.key: call for each in steps for call in each.calls}
        return self._calls[known_as]

    def add(self, row: TurnRow, message: MessageRow, turn: Turn | None = None) -> None:
        self._turns[row.id] = turn or self.setup.design.turn_type(accepted_at_ms=self.now_ms)
        row.checksum, row.server = first_checksum(row, message), self.tx.server
        self.rows[row.id] = self.latest[row.conversation] = row
        self._unsaved.messages.append(message)
        self._unsaved.records.add(row.id)
        self._work += len(message.text) + len(message.context)
        self.save(row)

    def set_extra(self, row: TurnRow, name: str, value: str) -> None:
        self._unsaved.extras[row.id, name] = row, name, value
        self._work += len(value)

    def event(self, row: TurnRow, name: str, retry_after_ms: int = 0, **fields: Any) -> Event:
        """Every event is made here, with the facts that the store knows and its sender need not."""
        if name == "wake":
            fields["blocked"] = bool(row.blocked)
        elif name == "allow":
            policy = self.setup.policy
            fields["delay_ms"] = waits.backoff_ms(self.turn(row), policy, row.retry_after_ms)
        elif name in HOLDS:
            fields["delay_ms"] = waits.hold_ms(self.turn(row), retry_after_ms)
        elif name == "approve" and fields["position"] < len(calls := self.turn(row).calls):
            fields["approval_timeout_ms"] = calls[fields["position"]].approval_timeout_ms
        return Event(name, newer_message=bool(row.followed), **fields)

    def preview(self, row: TurnRow, event: Event) -> tuple[Turn, list[Effect]]:
        turn = self.turn(row)
        try:
            return model.step(turn, event, self.now_ms, self.setup.policy, self.setup.design)
        except Refused:
            raise
        except Exception as error:  # one turn's bad luck must not fail the whole commit
            log.exception("turn %s: a guard or an update raised", row.id)
            raise Refused(f"the design raised {error!r} on {event.name}") from error

    def offer(self, row: TurnRow, event: Event, note: Note = None) -> bool:
        """Take a step that the design is free to refuse. Whether it was taken."""
        try:
            self._step(row, event, note)
        except Refused:
            return False
        return True

    def send(self, row: TurnRow, event: Event, note: Note = None) -> None:
        """Take a step that the design must take. A refusal would strand the message."""
        try:
            self._step(row, event, note)
        except Refused as refusal:
            self.fail_stranded(row, str(refusal), event.name)

    def add_usage(self, row: TurnRow, note: Note) -> None:
        """An entry of the journal that is no step. The attempt may never get to store its end."""
        self._unsaved.entries.append(self._entry(row, USAGE, "", note))

    def claim(self, row: TurnRow, effect: CallModel | RunBatch | None = None) -> None:
        row.owner, row.last_write = self.worker, self.number
        self.claims[row.id] = Claim(row, self.turn(row), effect)
        self.save(row)

    def release(self, row: TurnRow) -> None:
        """Its job has nothing more to say, or its worker is gone."""
        self._disown(row)
        self._expect_work(row)

    def save(self, row: TurnRow) -> None:
        self.changed[row.id] = self._unsaved.rows[row.id] = row
        self._work += len(row.reply or "") + len(row.transcript or "")

    def delete(self, rows: Collection[TurnRow]) -> None:
        if rows:
            self.flush()
        self.tx.delete_turns([row.id for row in rows])
        for row in rows:
            self._work += FRAME_WORK * row.steps
            self.deleted.add(row.id)
            if self.latest.get(row.conversation, row).id == row.id:
                self.latest.pop(row.conversation, None)
            for by_id in self.rows, self.changed, self.claims:
                by_id.pop(row.id, None)

    def advance_queues(self) -> list[TurnRow]:
        """Where a conversation's first turn has ended or been announced, let the next one go."""
        vacated, self._vacated = self._vacated, {}
        released = [row for conversation in vacated for row in self.unended(conversation, 1)]
        for row in released:
            row.lane = START  # also if only another design can read it
        if announced := self._announced:
            self._announced = []
            self.delete([row for row in announced if row.deleted])
            owed = self.first_owed({row.conversation for row in announced})
            released += (row for row in owed if row.blocked)
        for row in released:
            row.blocked = False
            row.due_at_ms = row.ended_at_ms or row.due_at_ms
            self.save(row)
        return released

    def first_owed(self, conversations: Collection[str]) -> list[TurnRow]:
        if conversations:
            self.flush()
        return self.adopt(self.tx.first_owed(conversations))

    def flush(self) -> None:
        new, self._unsaved = self._unsaved, Unsaved()
        new.write(self.tx, self.turn, self._chunks, self.tenant_lanes)

    def tenant_lanes(self, rows: list[TurnRow]) -> dict[str, str]:
        """By turn, for those that have a tenant."""
        stored = self.tx.extras(unknown := [r.id for r in rows if r.id not in self.tenants], TENANT)
        self.tenants |= {turn_id: stored[turn_id].get(TENANT) for turn_id in unknown}
        return {row.id: tenant_lane(name) for row in rows if (name := self.tenants[row.id])}

    def _step(self, row: TurnRow, event: Event, note: Note) -> None:
        before, (turn, effects) = self.turn(row), self.preview(row, event)
        if changes := turn != before:
            self._turns[row.id] = turn
        if row.owner and _cuts_a_tool(before, event, effects):
            self._unsaved.cut_tools.append((row.owner, row.id, encode(row.conversation)))
        if row.owner and before.duty == "announce" != turn.duty:
            self._announced.append(row)
        if row.owner and not before.leased:
            self._disown(row)  # its hook was called about a turn that has since changed
        if not row.last_seq:
            self._chunks[row.id] = []
        if row.server != self.tx.server and any(type(e) is model.Frame for e in effects):
            note = (note or {}) | {"seq_gap": self._leave_gap(row, turn)}
        if not note and (fired := _only_appends(event, effects)):
            if (chunks := self._chunks.get(row.id)) is not None:
                chunks.append(event.text)
            row.last_seq += 1
            self.frames[row.id].append(frame := Frame(row.last_seq, "text", event.text))
            self._unsaved.chunks.append((self._entry(row, encode_chunk(event), fired), frame))
        else:
            self.steps.append(StepTaken(row, event, turn, effects))
            fired = " ".join(effect.transition for effect in effects if type(effect) is Fired)
            self._apply(row, effects)
            self._unsaved.entries.append(self._entry(row, encode_event(event), fired, note))
            self._work += EFFECT_WORK * len(effects) + CALL_WORK * len(before.calls)
        if changes:
            self._note_change(row, before, event, note)
            self._expect_work(row)

    def _leave_gap(self, row: TurnRow, turn: Turn) -> int:
        """Readers may have frames that another server stored and this one lacks, so their numbers
        are not used again. The gap grows with time, in case a second failover loses this one."""
        gap = MOST_FRAMES_LOST + max(self.now_ms - turn.accepted_at_ms, 0)
        row.last_seq, row.server = row.last_seq + gap, self.tx.server
        return gap

    def _apply(self, row: TurnRow, effects: list[Effect]) -> None:
        for effect in effects:
            match effect:
                case model.Frame():
                    row.last_seq += 1
                    earlier = partial(self.frames_of, row)
                    frame = numbered(effect, row.last_seq, row.id, self.turn(row), earlier)
                    self.frames[row.id].append(frame)
                    self._unsaved.frames.append((row.id, frame))
                    if frame.kind not in ("status", "end"):
                        self._chunks[row.id] = None
                case StopModel():
                    self._disown(row)  # which is how the order reaches a worker in another process
                case CallModel() | RunBatch():
                    self.claim(row, effect)
                case RunTool():
                    self.tool_runs[row.id].append(effect)

    def _entry(self, row: TurnRow, event: str, fired: str, note: Note = None) -> JournalRow:
        row.steps += 1
        noted = to_json(note) if note else None
        entry = JournalRow(row.id, row.steps, self.now_ms, event, fired, self.setup.row.id, noted)
        row.checksum = chained(row.checksum, entry)
        if row.owner == self.worker:
            row.last_write = self.number
        if note:
            self._heed(row, note)
        self._unsaved.stepped[row.id] = row
        self._work += STEP_WORK + len(event)
        return entry

    def _heed(self, row: TurnRow, note: dict[str, Any]) -> None:
        """What a job has learnt that is no concern of the machines."""
        input_tokens, output_tokens = note.get("tokens", (0, 0))
        row.input_tokens += input_tokens
        row.output_tokens += output_tokens
        row.cause = note.get("rejected", row.cause)
        for name in note.keys() & {WINDOW, SEPARATED}:
            self.set_extra(row, name, to_json(note[name]))
        self.save(row)

    def _note_change(self, row: TurnRow, before: Turn, event: Event, note: Note) -> None:
        turn = self._turns[row.id]
        if turn.recoveries > before.recoveries:
            row.cause = cause_of(event.name)
            row.retry_after_ms = (note or {}).get("retry_after_ms", 0)
        if turn.ended and not before.ended:
            row.ended_at_ms = self.now_ms
            self._work += FRAME_WORK * row.steps  # `flush` will fold them
            if row.followed and not row.blocked:
                self._vacated[row.conversation] = None
            row.blocked = False
        self._unsaved.records.add(row.id)
        self.save(row)

    def _disown(self, row: TurnRow) -> None:
        row.owner = None
        self.claims.pop(row.id, None)
        self.tool_runs.pop(row.id, None)
        self.save(row)

    def _expect_work(self, row: TurnRow) -> None:
        if row.owner is None and (turn := self.turn(row)).leased and not turn.ended:
            self.fail_stranded(row, "the turn holds a lease, but no effect has it worked on")

    def fail_stranded(self, row: TurnRow, why: str, refused: str = "") -> None:
        log.error("turn %s is stranded by its design; run `turnproof check`: %s", row.id, why)
        if not self.turn(row).ended or refused == "outcome_delivered":
            self._step(row, self.event(row, DESIGN_ERROR), {"error": why})
        self._disown(row)

    def frames_of(self, row: TurnRow) -> list[Frame]:
        self._work += FRAME_WORK * row.steps
        stored = self.tx.frames([row.id])[row.id]
        last_seq = stored[-1].seq if stored else 0
        return stored + [new for new in self.frames.get(row.id, ()) if new.seq > last_seq]


def _cuts_a_tool(before: Turn, event: Event, effects: list[Effect]) -> bool:
    """Whether it closes a call whose tool may still be at work."""
    if event.name in ("tool_ok", "tool_error") or not before.calls:
        return False
    is_cut = event.name == "tool_timeout" or StopModel() in effects
    return is_cut and any(call.state == "running" for call in before.calls)


def _only_appends(event: Event, effects: list[Effect]) -> str | None:
    """The transition, if all that the step does for others is to show its chunk. Most steps do."""
    if event.name == "chunk" and len(effects) == 2:
        fired, frame = effects
        if type(fired) is Fired and type(frame) is model.Frame:
            shown = frame.kind, frame.text, frame.status, frame.reason
            return fired.transition if shown == ("text", event.text, "", "") else None
    return None
