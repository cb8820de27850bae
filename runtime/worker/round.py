"""A worker's part in one transaction. committer.py gives the order of its methods.

They run on the store's thread, so they read a snapshot of the worker and report back through the
round's fields, which count only once the commit is known to have gone through.
"""

from collections.abc import Container
from dataclasses import dataclass, field

from ...model.events import INTERRUPTIONS
from ..commit.commit import Commit
from ..commit.deleting import expire_tombstones
from ..logs import log
from ..store.rows import TurnRow
from ..store.transaction import Transaction
from .duties import Duties, Schedule
from .lease import Lease
from .outbox import EventDraft, Write
from .service import Service
from .slots import Slot, Slots

SWEEP_MS = 200  # while some worker has turns, and might die with them


@dataclass(kw_only=True)
class Round:
    worker: str
    number: int
    service: Service
    writes: list[Write]
    slots: Slots
    lease: Lease
    schedule: Schedule
    is_leaving: bool
    jobs: set[str] | None  # the turns that have a job, given when it is to sweep
    with_tools: set[str]  # likewise, those of which a tool may be running here

    recorded: int = 0  # how many of the writes there was room for
    lost: set[str] = field(default_factory=set)
    dead_workers: list[str] = field(default_factory=list)
    next_due_ms: int | None = None
    has_signed_off: bool = False
    commit: Commit | None = None  # once nothing but the commit itself can fail
    _owners: set[str] = field(default_factory=set)
    _has_freed_a_suspect: bool = False

    def record_writes(self, commit: Commit) -> None:
        commit.worker, commit.number = self.worker, self.number
        for write in self.writes:
            if commit.is_full:
                break
            self.recorded += 1
            loaded = commit.loaded.get(write.row.id)
            if not loaded or loaded.row.owner != self.worker:
                self.lost.add(write.row.id)
                if loaded:
                    _count_late_tokens(commit, loaded.row, write.drafts)
            elif loaded.row.last_write < write.outbox.last_write:
                self._start_over(commit, loaded.row)
            else:
                self._record(commit, loaded.row, write)

    def renew_lease(self, commit: Commit) -> None:
        if self.is_leaving:
            return
        if not self.lease.expires_at_ms and self.service.on_outcome:
            commit.tx.run("add_hook", "on_outcome")
        before, self.lease = self.lease, self.lease.renewed(commit)
        if self.lease is not before:
            expire_tombstones(commit)

    def update_slots(self, commit: Commit) -> Duties:
        """Frees the slots of turns that have ended or gone, and returns what fills them again."""
        changed = commit.changed.values()
        self.lost |= commit.deleted | {row.id for row in changed if row.owner != self.worker}
        if self.jobs is not None:
            commit.flush()
            self._owners = set(owners := commit.tx.owners())
            if owners.get(self.worker, 0) != len(self.jobs - self.lost | commit.claims.keys()):
                self.lost |= self.jobs - commit.tx.owned_by(self.worker)
                self._owners.add(self.worker)
            else:
                self._owners.discard(self.worker)
        for turn_id in self.lost | commit.claims.keys():
            slot = self.slots.taken.pop(turn_id, None)
            self._has_freed_a_suspect |= bool(slot and slot.suspect)
        for turn_id, claim in commit.claims.items():  # it goes from model to tools, or back
            self.slots.take(turn_id, Slot.of(claim.row, claim.turn))
        return Duties(commit, self.service, self.slots, self.schedule)

    def recover_dead_workers(self, commit: Commit, duties: Duties) -> None:
        if self.jobs is None:
            return
        if self.worker in self._owners:  # it owns a turn without a job only if starting one raised
            mine = commit.tx.owned_by(self.worker)
            duties.take_over(self.worker, mine - self.jobs - commit.claims.keys())
        for worker in self.lease.dead_among(commit, self._owners):
            if duties.take_over(worker, commit.tx.owned_by(worker)):
                _remove_worker(commit, worker)
                self.dead_workers.append(worker)

    def take_duties(self, commit: Commit, duties: Duties) -> None:
        changed, sweeping = list(commit.changed.values()), self.jobs is not None
        if sweeping or self.schedule.has_backlog or self._has_freed_a_suspect:
            duties.take_due(sweeping=sweeping)
        duties.take(changed)
        left = _forget_cut_tools(commit, self.worker, but=self.with_tools) if sweeping else ()
        has_cut_tools = any(turn_id not in self.schedule.with_runs for turn_id in left)
        if self._owners or (sweeping and self.jobs) or commit.claims or has_cut_tools:
            duties.look_again_at(commit.now_ms + SWEEP_MS)
        self.next_due_ms = duties.next_due_ms

    def sign_off(self, commit: Commit) -> None:
        commit.flush()
        if not commit.tx.owned_by(self.worker):
            _remove_worker(commit, self.worker)
            self.has_signed_off = True

    @property
    def marked_turns(self) -> list[TurnRow]:
        """A commit leaves its number in each turn that it has stepped and left to this worker."""
        loaded = self.commit.loaded.values() if self.commit else ()
        return [each.row for each in loaded if self._is_marked(each.row)]

    def find_evidence(self, tx: Transaction) -> set[str]:
        """Returns the turns that show that a commit which seemed to fail went through."""
        tx.lock({row.conversation for row in self.marked_turns})
        return {r.id for r in tx.turns(row.id for row in self.marked_turns) if self._is_marked(r)}

    def _is_marked(self, row: TurnRow) -> bool:
        return (row.owner, row.last_write) == (self.worker, self.number)

    def _record(self, commit: Commit, row: TurnRow, write: Write) -> None:
        lease = write.outbox.lease
        for draft in write.drafts:
            if not _is_still_the_jobs(commit, row):
                return
            if commit.setup.policy.max_tokens:
                total = sum(row.tokens[:2]) + sum((draft.note or {}).get("tokens", ())[:2])
                if total > commit.turn(row).tokens:
                    commit.offer(row, commit.event(row, "spend", tokens=total))
            if draft.name == "usage" and not draft.fields:
                commit.add_usage(row, draft.note)
                continue
            if not self.slots.size and _starts_an_effect(draft):  # which a stop would cut off
                draft = EventDraft("handover", note=draft.note)
            # The time without a store would be charged along with the interruption.
            if draft.excusable or (write.is_delayed and draft.name in INTERRUPTIONS):
                restart = commit.event(row, "handover", lease=lease, unasked=True)
                if commit.offer(row, restart, draft.note):
                    continue
            if not self.service.outage.excuses(commit, row, draft, lease):
                event = commit.event(row, draft.name, lease=lease, **draft.fields)
                commit.send(row, event, draft.note)
            if draft.extras and commit.turn(row).state != "recovering":  # or it is taken again
                for name, value in draft.extras.items():
                    commit.set_extra(row, name, value)
        if write.is_last and _is_still_the_jobs(commit, row):
            commit.release(row)

    def _start_over(self, commit: Commit, row: TurnRow) -> None:
        """What the job has to say would not fit what is stored, so it counts as crashed."""
        log.error("turn %s: the store has lost its last commits, so its step starts over", row.id)
        commit.crash(row, self.worker)
        self.lost.add(row.id)


def _is_still_the_jobs(commit: Commit, row: TurnRow) -> bool:
    """An effect may have stopped the job, or given the turn to another."""
    return row.owner == commit.worker and row.id not in commit.claims


def _count_late_tokens(commit: Commit, row: TurnRow, drafts: list[EventDraft]) -> None:
    """The provider bills a request that was stopped, or whose worker was replaced, all the same."""
    for note in (draft.note for draft in drafts if draft.note and "tokens" in draft.note):
        if not row.pruned:
            commit.add_usage(row, {"tokens": note["tokens"]})


def _starts_an_effect(draft: EventDraft) -> bool:
    calls = draft.fields.get("calls", ())
    return not draft.must_go_on and any(not (c.idempotent or c.needs_approval) for c in calls)


def _remove_worker(commit: Commit, worker: str) -> None:
    commit.tx.run("remove_worker", worker)
    _forget_cut_tools(commit, worker)


def _forget_cut_tools(commit: Commit, worker: str, but: Container[str] = ()) -> list[str]:
    """A deletion waits for tools that were cut off or delegated. Returns the turns with any."""
    commit.flush()
    turn_ids = [turn_id for (turn_id,) in commit.tx.run("cut_tools_of", worker)]
    commit.tx.run_over("remove_cut_tools", [(worker, t) for t in turn_ids if t not in but])
    return [turn_id for turn_id in turn_ids if turn_id in but]
