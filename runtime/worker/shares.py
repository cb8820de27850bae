"""A worker's part in one commit.

It runs on the store's thread, so it reads a snapshot of the worker and reports back through its own
fields, which count only once the commit is known to have gone through.
"""

import logging
from collections.abc import Container
from dataclasses import dataclass, field

from ..commit.commit import Commit
from ..commit.deleting import expire_tombstones
from ..store.rows import TurnRow
from .duties import Duties
from .job import Write
from .lease import Lease
from .rota import Rota
from .service import Service
from .slots import NO_SLOT, Slot, Slots
from .suspects import Group
from .writes import record

log = logging.getLogger("turnproof")

SWEEP_MS = 200  # while some worker has turns, and might die with them


@dataclass(kw_only=True)
class Round:
    """Record what the jobs did, let the commands run, then take on what is due."""

    me: str
    number: int
    service: Service
    writes: list[Write]
    running: dict[str, Slot]
    slots: int
    jobs: set[str] | None  # given when it is to sweep
    at_work: set[str]  # likewise: the turns of which a tool is running here, or may be
    leaving: bool
    lease: Lease
    backlog: bool
    rota: Rota
    group: Group

    recorded: int = 0  # how many of the writes there was room for
    lost: set[str] = field(default_factory=set)
    buried: list[str] = field(default_factory=list)
    next_due_ms: int | None = None
    signed_off: bool = False
    _jobless: set[str] = field(default_factory=set)

    @property
    def turns(self) -> dict[str, str]:
        return {write.job.row.id: write.job.row.conversation for write in self.writes}

    def before_commands(self, commit: Commit) -> None:
        commit.worker, commit.number = self.me, self.number
        for write in self.writes:
            if commit.full:
                break
            self.recorded += 1
            if not (row := commit.rows.get(write.job.row.id)) or row.owner != self.me:
                self.lost.add(write.job.row.id)
            elif row.last_write < write.job.last_write:
                self._start_over(commit, row)
            else:
                record(commit, row, write, draining=not self.slots)

    def after_commands(self, commit: Commit) -> None:
        commit.begin_part()
        if not self.leaving:
            if not self.lease.expires_at_ms and self.service.on_outcome:
                commit.tx.add_hook("on_outcome")
            before, self.lease = self.lease, self.lease.renewed(commit)
            if self.lease is not before:
                expire_tombstones(commit)
        self.lost |= commit.deleted | {r.id for r in commit.changed.values() if r.owner != self.me}
        owners = {} if self.jobs is None else self._square_with_store(commit, self.jobs)
        freed = {each: self.running.pop(each, NO_SLOT) for each in self.lost | commit.claims.keys()}
        for turn_id, claim in commit.claims.items():  # from model to tools and back
            self.running[turn_id] = freed[turn_id].with_record(claim.turn)
        slots = Slots(self.slots, self.running)
        duties = Duties(commit, self.service, slots, self.backlog, self.rota, self.group)
        if self.jobs is not None:
            self._bury_the_dead(commit, duties, set(owners))
        if self.leaving:
            self._sign_off(commit)
            return
        changed, sweeping = list(commit.changed.values()), self.jobs is not None
        frees_suspects = any(slot.suspect for slot in freed.values())
        if sweeping or duties.backlog or frees_suspects:
            duties.take_due(sweeping=sweeping)
        duties.take(changed)
        has_cut_tools = sweeping and _forget_tools(commit, self.me, but=self.at_work)
        if owners or commit.claims or has_cut_tools:
            duties.look_again_at(commit.now_ms + SWEEP_MS)
        self.backlog, self.next_due_ms = duties.backlog, duties.next_due_ms

    def _start_over(self, commit: Commit, row: TurnRow) -> None:
        """What the job has to say would not fit what is stored, so it is as good as dead."""
        log.error("turn %s: the store has lost its last commits, so its step starts over", row.id)
        if (turn := commit.turn(row)).leased:
            commit.send(row, commit.event(row, "crash", lease=turn.lease))
        if row.owner == self.me:
            commit.release(row)
        self.lost.add(row.id)

    def _square_with_store(self, commit: Commit, jobs: set[str]) -> dict[str, int]:
        """Find the jobs whose turns others have taken. Returns how many turns each worker has."""
        commit.flush()
        owners = commit.tx.owners()
        if owners.get(self.me, 0) != len(jobs - self.lost | commit.claims.keys()):
            mine = commit.tx.owned_by(self.me)
            self.lost |= jobs - mine
            self._jobless = mine - jobs - commit.claims.keys()
        return owners

    def _bury_the_dead(self, commit: Commit, duties: Duties, owners: set[str]) -> None:
        duties.take_over(self.me, self._jobless)  # only if starting a job has raised
        for worker in self.lease.dead_among(commit, owners):
            if duties.take_over(worker, commit.tx.owned_by(worker)):
                commit.tx.remove_worker(worker)
                _forget_tools(commit, worker)
                self.buried.append(worker)

    def _sign_off(self, commit: Commit) -> None:
        commit.flush()
        if not commit.tx.owned_by(self.me):
            commit.tx.remove_worker(self.me)
            _forget_tools(commit, self.me)
            self.signed_off = True


def _forget_tools(commit: Commit, worker: str, but: Container[str] = ()) -> bool:
    """Those that were cut off, and for which a deletion would wait. Whether any are left."""
    commit.flush()
    turn_ids = [turn_id for (turn_id,) in commit.tx.run("cut_tools_of", worker)]
    commit.tx.run_over("remove_cut_tools", [(worker, t) for t in turn_ids if t not in but])
    return any(turn_id in but for turn_id in turn_ids)


@dataclass
class Inquiry:
    """Finds out whether a commit that seemed to fail went through, so that its effects can be had.

    That commit's number is in each turn that it stepped and left to this worker. If none of them
    bears it, then either it failed, or it has left the worker nothing to act on.
    """

    round: Round
    commit: Commit
    witnesses: set[str] = field(default_factory=set)

    @property
    def turns(self) -> dict[str, str]:
        return {row.id: row.conversation for row in self._marked(self.commit)}

    def before_commands(self, commit: Commit) -> None:
        self.witnesses = {row.id for row in self._marked(commit)}

    def after_commands(self, commit: Commit) -> None: ...

    def _marked(self, commit: Commit) -> list[TurnRow]:
        mark = self.round.me, self.round.number
        return [row for row in commit.rows.values() if (row.owner, row.last_write) == mark]
