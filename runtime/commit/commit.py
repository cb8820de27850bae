"""Takes steps and stores their effects. This is the only place where a turn changes."""

from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

from ... import model
from ...model import CallModel, Effect, Event, Fired, Refused, RunBatch, RunTool, StopModel, Turn
from ...model.events import DESIGN_ERROR, HOLDS, RESULTS
from ...model.incident import cause_of
from ..logs import log
from ..store.extras import SEPARATED, STEERS, UNSTEERABLE, WINDOW
from ..store.rows import JournalRow, MessageRow, TurnRow
from ..store.transaction import Transaction
from ..text import encode, to_json
from ..values import Frame
from . import backoff
from .journal import USAGE, Setup, StepTaken, encode_chunk, encode_event, numbered
from .unit_of_work import FRAME_WORK, Note, UnitOfWork

EFFECT_WORK, CALL_WORK = 500, 200
MOST_FRAMES_LOST = 1_000_000  # of one turn in a failover
NOBODY = "nobody"  # holds no lease, so a worker soon takes over whatever it is left with


class Claim(NamedTuple):
    """A turn that the commit leaves to its worker: for an effect, or else for its duty's hook."""

    row: TurnRow
    turn: Turn
    effect: CallModel | RunBatch | None


class Commit(UnitOfWork):
    def __init__(self, tx: Transaction, setup: Setup, allowance: int) -> None:
        super().__init__(tx, setup, allowance)
        self.worker, self.number = NOBODY, 0  # whose commit it is, and which of theirs
        # These are acted on once it has been committed.
        self.steps: list[StepTaken] = []  # those that did more than show a chunk
        self.claims: dict[str, Claim] = {}
        self.tool_runs: dict[str, list[RunTool]] = defaultdict(list)
        self.emptied: set[str] = set()  # deleted, but for what `on_outcome` must hear
        self.plain_messages: dict[str, MessageRow] = {}  # new, and all there is to their turn
        # ordering.py lets the next turn, or the next outcome, follow these.
        self.vacated: dict[str, None] = {}
        self.announced: list[TurnRow] = []
        # These save a burst of commands the same query for each.
        self.calls_read: dict[tuple[str, int], Any] = {}
        self.full_places: set[str] = set()
        self.with_tombstones: set[str] | None = None

    def event(self, row: TurnRow, name: str, retry_after_ms: int = 0, **fields: Any) -> Event:
        """Every event is made here, with the facts that the store knows and its sender need not."""
        if name in RESULTS and row.followed:
            fields["steered"] = self.steerer_of(row) is not None
        elif name == "wake":
            fields["blocked"] = bool(row.blocked)
        elif name == "allow":
            policy = self.setup.policy
            fields["delay_ms"] = backoff.backoff_ms(self.turn(row), policy, row.retry_after_ms)
        elif name in HOLDS:
            fields["delay_ms"] = backoff.hold_ms(self.turn(row), retry_after_ms)
        elif name == "approve" and fields["position"] < len(calls := self.turn(row).calls):
            fields["approval_timeout_ms"] = calls[fields["position"]].approval_timeout_ms
        return Event(name, newer_message=bool(row.followed), **fields)

    def steerer_of(self, row: TurnRow) -> TurnRow | None:
        """Returns the next message, if that has asked to be read before this turn's next step."""
        for behind in self.in_line(row.conversation, row.position)[:1] if row.followed else ():
            found = self.tx.extras([row.id, behind.id], STEERS, UNSTEERABLE)
            if not (behind.started or UNSTEERABLE in found[row.id]) and STEERS in found[behind.id]:
                return behind
        return None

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
        """Takes a step that the design is free to refuse, and returns whether it was taken."""
        try:
            self._step(row, event, note)
        except Refused:
            return False
        return True

    def send(self, row: TurnRow, event: Event, note: Note = None) -> None:
        """Takes a step that the design must take. A refusal would strand the message."""
        try:
            self._step(row, event, note)
        except Refused as refusal:
            self.fail_stranded(row, str(refusal), event.name)

    def fail_stranded(self, row: TurnRow, why: str, refused: str = "") -> None:
        log.error("turn %s is stranded by its design; run `turnproof check`: %s", row.id, why)
        if not self.turn(row).ended or refused == "outcome_delivered":
            self._step(row, self.event(row, DESIGN_ERROR), {"error": why})
        self._disown(row)

    def add_usage(self, row: TurnRow, note: Note) -> None:
        """Journals tokens without a step, since the attempt may never get to store its end."""
        self._unsaved.entries.append(self._journal_entry(row, USAGE, "", note))

    def claim(self, row: TurnRow, effect: CallModel | RunBatch | None = None) -> None:
        row.owner, row.last_write = self.worker, self.number
        self.claims[row.id] = Claim(row, self.turn(row), effect)
        self.save(row)

    def release(self, row: TurnRow) -> None:
        """Takes the turn from a job that has nothing more to say, or whose worker is gone."""
        self._disown(row)
        self._expect_work(row)

    def crash(self, row: TurnRow, worker: str) -> None:
        """Takes the turn from a worker that is dead, or whose job is as good as dead."""
        if (turn := self.turn(row)).leased:
            self.send(row, self.event(row, "crash", lease=turn.lease))
        if row.owner == worker:
            self.release(row)

    def _step(self, row: TurnRow, event: Event, note: Note) -> None:
        before, (turn, effects) = self.turn(row), self.preview(row, event)
        loaded = self.loaded[row.id]
        if changes := turn != before:
            loaded.turn = turn
        # A delegated tool stays in its worker, which the turn may no longer name when it ends.
        holds_a_tool = max(before.delegated, turn.delegated) > 0 and event.name != "chunk"
        if row.owner and (holds_a_tool or _cuts_a_tool(before, event, effects)):
            self._unsaved.cut_tools.append((row.owner, row.id, encode(row.conversation)))
        if row.owner and before.duty == "announce" != turn.duty:
            self.announced.append(row)
        if row.owner and not before.leased:
            self._disown(row)  # its hook was called about a turn that has since changed
        if not row.last_seq:
            loaded.chunks = []
        if row.server != self.tx.server and any(type(e) is model.Frame for e in effects):
            note = (note or {}) | {"seq_gap": self._leave_gap(row, turn)}
        if not note and (fired := _only_appends(event, effects)):
            if loaded.chunks is not None:
                loaded.chunks.append(event.text)
            row.last_seq += 1
            self.frames[row.id].append(frame := Frame(row.last_seq, "text", event.text))
            entry = self._journal_entry(row, encode_chunk(event), fired, None)
            self._unsaved.chunks.append((entry, frame))
        else:
            self.steps.append(taken := StepTaken(row, event, turn, effects, before))
            fired = " ".join(effect.transition for effect in effects if type(effect) is Fired)
            self._apply(taken)
            self._unsaved.entries.append(self._journal_entry(row, encode_event(event), fired, note))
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

    def _apply(self, taken: StepTaken) -> None:
        row = taken.row
        for effect in taken.effects:
            match effect:
                case model.Frame():
                    row.last_seq += 1
                    frame = numbered(effect, row.last_seq, taken, partial(self.frames_of, row))
                    self.frames[row.id].append(frame)
                    self._unsaved.frames.append((row.id, frame))
                    if frame.kind not in ("status", "end"):
                        self.loaded[row.id].chunks = None
                case StopModel():
                    self._disown(row)  # which is how the order reaches a worker in another process
                case CallModel() | RunBatch():
                    self.claim(row, effect)
                case RunTool():
                    self.tool_runs[row.id].append(effect)

    def _journal_entry(self, row: TurnRow, event: str, fired: str, note: Note) -> JournalRow:
        """A note holds what a job has learnt that is no concern of the machines."""
        if row.owner == self.worker:
            row.last_write = self.number
        if note:
            row.add_tokens(*note.get("tokens", ()))
            row.cause = note.get("rejected") or note.get("refusal") or row.cause
            for name in note.keys() & {WINDOW, SEPARATED}:
                self.set_extra(row, name, to_json(note[name]))
            self.save(row)
        return super()._journal_entry(row, event, fired, note)

    def _note_change(self, row: TurnRow, before: Turn, event: Event, note: Note) -> None:
        turn = self.turn(row)
        if turn.recoveries > before.recoveries:
            row.cause = cause_of(event.name)
            row.retry_after_ms = (note or {}).get("retry_after_ms", 0)
        if turn.ended and not before.ended:
            row.ended_at_ms = self.now_ms
            self._work += FRAME_WORK * row.steps  # `flush` will fold them
            if row.followed and not row.blocked:
                self.vacated[row.conversation] = None
            row.blocked = False
        elif turn.holds_up_others != before.holds_up_others:
            row.blocked = turn.holds_up_others  # another may have overtaken it meanwhile
            if row.followed or row.blocked:
                self.vacated[row.conversation] = None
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


def _cuts_a_tool(before: Turn, event: Event, effects: list[Effect]) -> bool:
    """Returns whether the step closes a call whose tool may still be at work."""
    if event.name in ("tool_ok", "tool_error", "tool_delegate") or not before.calls:
        return False
    is_cut = event.name == "tool_timeout" or StopModel() in effects
    return is_cut and any(call.state == "running" for call in before.calls)


def _only_appends(event: Event, effects: list[Effect]) -> str | None:
    """Returns the transition if the step only shows its chunk, as most steps do."""
    if event.name == "chunk" and len(effects) == 2:
        fired, frame = effects
        if type(fired) is Fired and type(frame) is model.Frame:
            shown = frame.kind, frame.text, frame.status, frame.reason
            return fired.transition if shown == ("text", event.text, "", "") else None
    return None
