"""A worker's part in one transaction: record what its jobs did, then take on what is due.

This runs on the store's thread. It reads a snapshot of the worker and reports back through its own
fields, which count only if the transaction commits.
"""

import logging
import random
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from ...model import Event, Refused, Turn
from ...model.events import INTERRUPTIONS
from ..commit.commit import ANNOUNCE, REVIEW, START, START_APART, Batch, is_suspect, lane
from ..errors import NotFound
from ..store.rows import TurnRow
from .hook_jobs import Hooks
from .job import Happening, Write
from .presence import Presence

log = logging.getLogger("turnproof")

CLAIMS_AT_ONCE = 256  # keeps the write short
NEWCOMER_PATIENCE_MS = 2_000
SWEEP_MS = 200  # while some worker has turns, and might die with them


@dataclass
class Shift:
    me: str
    hooks: Hooks
    presence: Presence
    writes: list[Write]
    attempts: dict[str, bool]  # the turns that this process runs, and which of them are suspects
    slots: int
    backlog: bool  # older turns are waiting for a slot
    expires_at_ms: int
    trust_leases_from_ms: int
    jobs: set[str] | None  # given when this shift is to sweep
    leaving: bool
    acting: bool  # some job of this worker's runs tools

    recorded: int = 0  # how many of the writes there was room for
    claimed: dict[str, tuple[TurnRow, Turn]] = field(default_factory=dict)
    lost: set[str] = field(default_factory=set)
    buried: list[str] = field(default_factory=list)
    next_due_ms: int | None = None
    _hook_elsewhere: bool | None = None
    _jobless: list[TurnRow] = field(default_factory=list)  # under a new lease, without a job yet

    def record(self, batch: Batch) -> None:
        for write in self.writes:
            if batch.full:
                break
            self.recorded += 1
            with suppress(NotFound):
                self._record(batch, batch.row(write.turn_id), write)
                if not write.last and batch.row(write.turn_id).owner == self.me:
                    continue
            self.lost.add(write.turn_id)

    def take_duties(self, batch: Batch) -> None:
        batch.begin_part()
        if not self.leaving:
            self._renew(batch)
        if self.jobs is not None:
            self._sweep(batch, self.jobs)
        self.lost.update(turn_id for turn_id, row in batch.touched.items() if row.owner != self.me)
        freed = [self.attempts.pop(turn_id, False) for turn_id in self.lost | batch.deleted]
        self._carry_on(batch)
        if self.leaving:
            return
        changed = list(batch.touched.values())
        if self.jobs is not None or self.backlog or any(freed):  # a suspect frees its own lane
            self._claim_due(batch)
        self._take_all(batch, changed)

    def _record(self, batch: Batch, row: TurnRow, write: Write) -> None:
        lease, duty = write.job.turn.lease, write.job.turn.duty
        if row.owner != self.me or (batch.turn(row).lease, batch.turn(row).duty) != (lease, duty):
            self.lost.add(row.id)
            return
        if write.delayed and row.last_write >= write.number:
            return  # it was committed after all
        row.last_write, parting = write.number, "handover"
        try:
            for happening in write.happenings:
                if self._better_handed_over(happening, write):
                    happening = Happening("handover", note=happening.note)
                self._send(batch, row, happening, lease)
        except Refused:
            self._blame_design(batch, row, lease)
            parting = "crash"  # if it could not even fail, a free restart would never end
        if write.last and row.owner == self.me:
            self._release(batch, row, parting)
        elif row.owner is None:
            self._jobless.append(row)

    def _better_handed_over(self, happening: Happening, write: Write) -> bool:
        if happening.name == "call_tools" and not self.slots:
            # A worker on its way out would cut these off, and leave their effects unknown.
            return any(not (c.idempotent or c.needs_approval) for c in happening.details["calls"])
        # The time without a store would be charged along with the interruption.
        return write.delayed and happening.name in INTERRUPTIONS

    def _carry_on(self, batch: Batch) -> None:
        """From model to tools and back, a turn keeps its worker and its slot."""
        for row in self._jobless:
            if row.owner is None and (turn := batch.turn(row)).leased:
                if self.leaving:
                    self._release(batch, row, "handover")
                else:
                    self.attempts[row.id] = is_suspect(turn)
                    self._claim(batch, row)

    def _send(self, batch: Batch, row: TurnRow, happening: Happening, lease: int) -> None:
        if happening.name == "allow":
            backoff_ms = batch.setup.policy.backoff_ms(batch.turn(row).attempt, random.random())
            happening = Happening("allow", {"delay_ms": max(backoff_ms, row.retry_after_ms)})
        batch.step(row, happening.to_event(lease, row), happening.note)
        if happening.note and "tokens" in happening.note:
            row.input_tokens += happening.note["tokens"][0]
            row.output_tokens += happening.note["tokens"][1]

    def _blame_design(self, batch: Batch, row: TurnRow, lease: int) -> None:
        """`turnproof check` reports such a design. Run regardless, it must not fail in silence."""
        log.exception("turn %s: the design refused what happened", row.id)
        with suppress(Refused):
            batch.step(row, Event("permanent_error", lease=lease))

    def _release(self, batch: Batch, row: TurnRow, event: str) -> None:
        turn = batch.turn(row)
        if turn.leased:
            with suppress(Refused):
                self._send(batch, row, Happening(event), turn.lease)
        row.owner = None
        batch.save(row)

    def _renew(self, batch: Batch) -> None:
        lease_ms = batch.setup.policy.lease_ms
        if not self.expires_at_ms:  # the store may only just be back, and the others still trying
            self.trust_leases_from_ms = batch.now_ms + min(lease_ms, NEWCOMER_PATIENCE_MS)
        elif self.expires_at_ms < batch.now_ms + lease_ms // 2:
            # If the store kept us from renewing it kept the others too, so give them time.
            self.trust_leases_from_ms = batch.now_ms + lease_ms
        if not self.expires_at_ms and self.hooks.on_outcome:
            batch.tx.add_hook("on_outcome")
        if self.expires_at_ms - batch.now_ms < lease_ms * 3 // 4:
            self.presence.restore()
            self.expires_at_ms = batch.now_ms + lease_ms
            batch.tx.renew_worker(self.me, self.expires_at_ms)

    def _sweep(self, batch: Batch, jobs: set[str]) -> None:
        """Take over from the dead, and square this worker's jobs with what the store says."""
        batch.flush()
        owners = batch.tx.owners()  # before the leases, so that no new worker looks dead
        leases = batch.tx.workers()
        if owners:
            self._due_at(batch.now_ms + SWEEP_MS)
        for worker in sorted((owners | leases.keys()) - {self.me}):
            expired = leases.get(worker, 0) < batch.now_ms >= self.trust_leases_from_ms
            dead = expired or self.presence.has_died(worker)
            if dead and self._disown(batch, worker, batch.tx.owned_by(worker), "crash"):
                batch.tx.remove_worker(worker)
                self.buried.append(worker)
        mine = batch.tx.owned_by(self.me)
        self.lost |= jobs - mine
        # Ours without a job: the commit that claimed them went through, though it seemed to fail.
        self._disown(batch, self.me, mine - (jobs - self.lost), "handover")

    def _disown(self, batch: Batch, worker: str, ids: set[str], event: str) -> bool:
        """Whether that was all of them."""
        rows = self._readable(batch, batch.tx.claim(sorted(ids)[:CLAIMS_AT_ONCE]))
        for row in (row for row in rows if row.owner == worker):
            if self._put_off(batch):
                return False
            if worker == self.me and batch.turn(row).state == "acting":
                row.owner = None  # its calls never began, so they need not become unknown
                self._jobless.append(row)
            else:
                self._release(batch, row, event)
        if len(ids) > CLAIMS_AT_ONCE:
            self._due_at(batch.now_ms)
        return len(rows) == len(ids)

    def _claim_due(self, batch: Batch) -> None:
        self.backlog = False
        batch.flush()
        if self.acting and self.jobs is not None:
            self._take_all(batch, batch.tx.claim_due(self.me, CLAIMS_AT_ONCE))
        for name in (REVIEW, ANNOUNCE, START_APART, START):
            if name == ANNOUNCE and self._leaves_outcomes(batch):
                continue
            takes_slot = name in (START_APART, START)
            free = self.slots - len(self.attempts)
            if name == START_APART:
                free = min(free, 0 if any(self.attempts.values()) else 1)
            limit = min(free, CLAIMS_AT_ONCE) if takes_slot else CLAIMS_AT_ONCE
            rows = batch.tx.claim_due(name, limit) if limit > 0 else []
            self._take_all(batch, rows)
            if len(rows) == CLAIMS_AT_ONCE and batch.touched:
                self._due_at(batch.now_ms)
            if name == START and len(rows) >= limit:
                self.backlog = True
            if self.jobs is not None and takes_slot:
                self._due_at(batch.tx.next_due(name))

    def _take_all(self, batch: Batch, rows: Iterable[TurnRow]) -> None:
        pending = deque(self._readable(batch, rows))
        while pending and not self._put_off(batch):
            row = pending.popleft()
            with suppress(Refused):
                while self._take(batch, row):
                    pass
            pending += self._readable(batch, batch.advance_queues())

    def _put_off(self, batch: Batch) -> bool:
        """Once the batch is full, duties stay stored for a sweep that follows at once."""
        if batch.full:
            self.backlog = True
            self._due_at(batch.now_ms)
        return batch.full

    def _take(self, batch: Batch, row: TurnRow) -> bool:
        """Do the turn's duty, or claim it for a job. True if another may follow at once."""
        turn = batch.turn(row)
        if lane(row, turn) is None:
            return False
        if turn.leased:
            if row.owner == self.me and self.slots:
                self._send(batch, row, Happening("dispatch"), turn.lease)
            return False
        if turn.due_at_ms > batch.now_ms:
            self._due_at(turn.due_at_ms)
            return False
        if turn.duty == "start":
            return self._start(batch, row)
        if turn.duty == "review":
            # Nobody is asked about a recovery that the budget rules out anyway.
            allow = Happening("allow")
            asks = self.hooks.on_recovery is not None
            if not asks or batch.preview(row, allow.to_event(turn.lease, row))[0].ended:
                self._send(batch, row, allow, turn.lease)
                return batch.turn(row).duty != turn.duty
        elif self._leaves_outcomes(batch):
            return False
        elif self.hooks.on_outcome is None:
            return batch.step(row, Event("outcome_delivered")).turn.duty != turn.duty
        self._claim(batch, row)
        return False

    def _leaves_outcomes(self, batch: Batch) -> bool:
        """A worker without `on_outcome` must not use up what is owed to one that has it."""
        if self._hook_elsewhere is None:
            self._hook_elsewhere = not self.hooks.on_outcome and "on_outcome" in batch.tx.hooks()
        return self._hook_elsewhere

    def _start(self, batch: Batch, row: TurnRow) -> bool:
        if len(self.attempts) >= self.slots:
            self.backlog = True
            return False
        wake = Event(
            "wake",
            blocked=bool(row.blocked),
            crowded=is_suspect(batch.turn(row)) and any(self.attempts.values()),
            newer_message=bool(row.followed),
        )
        turn = batch.step(row, wake).turn
        if turn.leased:
            self.attempts[row.id] = is_suspect(turn)
            self._claim(batch, row)
        return turn.ended

    def _claim(self, batch: Batch, row: TurnRow) -> None:
        row.owner, row.last_write = self.me, 0
        batch.save(row)
        self._due_at(batch.now_ms + SWEEP_MS)
        self.claimed[row.id] = (row, turn := batch.turn(row))
        if not turn.leased:  # its attempt here may have been ended by another process
            self.attempts.pop(row.id, None)

    def _readable(self, batch: Batch, rows: Iterable[TurnRow]) -> list[TurnRow]:
        """A record that this design cannot read is left for a worker whose design can."""
        readable = []
        for row in batch.adopt(rows):
            try:
                batch.turn(row)
                readable.append(row)
            except ValueError as error:
                log.error("turn %s is left alone: %s", row.id, error)
        return readable

    def _due_at(self, at_ms: int | None) -> None:
        if at_ms is not None and (self.next_due_ms is None or at_ms < self.next_due_ms):
            self.next_due_ms = at_ms
