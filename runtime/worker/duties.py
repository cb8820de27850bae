"""Takes on stored duties, as far as the worker has room, and the turns of the dead."""

from collections import deque
from collections.abc import Container, Iterable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...model import Refused, Turn
from ...model.budget import is_suspect
from ..commit.commit import Commit
from ..commit.decisions import expire_overdue
from ..commit.hook_crashes import note_death
from ..commit.lanes import (
    ANNOUNCE,
    EXPIRE,
    NEVER,
    NOTIFY,
    REVIEW,
    START,
    START_APART,
    lane,
    own_lane,
    tenant_lane,
)
from ..commit.ordering import advance_queues, first_owed, note_overtakers
from ..commit.tenants import room_in, take_place_to_run
from ..logs import log
from ..store.rows import TurnRow
from .round_robin import RoundRobin
from .service import Service
from .slots import Slot, Slots
from .suspects import SuspectGroup, facts_of_group

CLAIMS_AT_ONCE = 256  # keeps the write short
LEFT_FOR_MS = 3_000  # in which every worker that is alive has swept


@dataclass
class Schedule:
    """What a worker remembers from one commit to the next about whose turn it is."""

    tenants: RoundRobin = field(default_factory=RoundRobin)
    group: SuspectGroup = field(default_factory=SuspectGroup)
    has_backlog: bool = False
    """Older turns are waiting for a slot."""
    with_runs: Container[str] = ()
    """The turns of which a tool waits in this worker for its sub-agent."""
    left: dict[tuple[str, int], int] = field(default_factory=dict)
    """Until when each turn, at each lease, is left to the worker in which its tool may wait."""

    def copy(self) -> "Schedule":
        return replace(self, tenants=copy(self.tenants), group=copy(self.group))


class Duties:
    def __init__(self, commit: Commit, service: Service, slots: Slots, schedule: Schedule) -> None:
        self._commit, self._service, self._slots, self._schedule = commit, service, slots, schedule
        self._group = schedule.group
        self._suspects = [slot.suspect for slot in slots.taken.values() if slot.suspect]
        self._first_owed: dict[str, int] = {}
        self.next_due_ms: int | None = None

    def look_again_at(self, at_ms: int | None) -> None:
        if at_ms is not None and (self.next_due_ms is None or at_ms < self.next_due_ms):
            self.next_due_ms = at_ms

    def take_over(self, worker: str, ids: set[str]) -> bool:
        """Tells a dead worker's turns of its crash, and returns whether that was all of them."""
        commit = self._commit
        rows = self._readable(commit.tx.claim(sorted(ids)[:CLAIMS_AT_ONCE]))
        note_death(commit, worker, held := [row for row in rows if row.owner == worker])
        for row in held:
            if self._put_off():
                return False
            commit.crash(row, worker)
        if len(ids) > CLAIMS_AT_ONCE:
            self.look_again_at(commit.now_ms)
        return len(rows) == len(ids)

    def take_due(self, *, sweeping: bool) -> None:
        """Takes the duties that wait in the store's lanes."""
        commit, self._schedule.has_backlog = self._commit, False
        commit.flush()
        if sweeping and self._slots.taken:
            self.take(commit.tx.claim_due(commit.worker, CLAIMS_AT_ONCE))
        for name in (REVIEW, ANNOUNCE, *map(own_lane, self._service.duties)):
            if name != ANNOUNCE or not self._leaves_outcomes:
                self._take_from(name, CLAIMS_AT_ONCE)
        if sweeping:
            self._take_from(EXPIRE, CLAIMS_AT_ONCE)
            by_ms = 0 if self._service.on_waiting is None else NEVER
            self._take_from(NOTIFY, CLAIMS_AT_ONCE, by_ms)
        self._start_suspects()
        self._start_others()
        for name in (START_APART, START) if sweeping else ():
            self.look_again_at(commit.tx.next_due(name))

    def take(self, rows: Iterable[TurnRow]) -> None:
        pending = deque(self._readable(rows))
        if self._service.on_outcome:  # in one query for all
            self._find_first_owed([r for r in pending if self._commit.turn(r).duty == "announce"])
        while pending and not self._put_off():
            row = pending.popleft()
            done = set()  # a design may answer a duty by putting it off
            while (duty := self._commit.turn(row).duty) not in done and self._take(row):
                done.add(duty)
            if (due_at_ms := self._commit.turn(row).due_at_ms) > self._commit.now_ms:
                self.look_again_at(due_at_ms)
            pending += self._readable(advance_queues(self._commit))

    def _find_first_owed(self, rows: list[TurnRow]) -> None:
        names = {row.conversation for row in rows if row.position > 1} - self._first_owed.keys()
        self._first_owed |= {r.conversation: r.position for r in first_owed(self._commit, names)}

    def _is_next_outcome(self, row: TurnRow) -> bool:
        """An outcome that is not the next is parked until the one before it has been delivered."""
        self._find_first_owed([row])
        is_behind = row.position > self._first_owed.get(row.conversation, row.position)
        if is_behind != row.blocked:
            row.blocked = is_behind
            self._commit.save(row)
        return not is_behind

    def _take_from(self, lane: str, room: int, by_ms: int = 0) -> list[TurnRow]:
        commit, limit = self._commit, min(room, CLAIMS_AT_ONCE)
        self.take(rows := commit.tx.claim_due(lane, limit, by_ms) if room > 0 else [])
        if len(rows) == CLAIMS_AT_ONCE and commit.changed:
            self.look_again_at(commit.now_ms)
        return rows

    def _start_suspects(self) -> None:
        """The first in their lane founds a group, which those behind it join."""
        if self._slots.free > 0 and not self._suspects and not self._take_from(START_APART, 1):
            self._group.disband()
        if self._slots.free > 0 and self._suspects:
            self._group.fit(self._commit, self._suspects)
            self._take_from(
                START_APART, min(self._slots.free, self._group.size - len(self._suspects))
            )

    def _start_others(self) -> None:
        commit, more = self._commit, True
        if self._slots.free > 0:
            rows, more = self._schedule.tenants.next_turns(
                commit, min(self._slots.free, CLAIMS_AT_ONCE), self._rooms
            )
            self.take(rows)
            if more and self._slots.free > 0 and any(row.id in commit.changed for row in rows):
                self.look_again_at(commit.now_ms)
        self._schedule.has_backlog |= more

    def _rooms(self, lanes: list[str]) -> Iterable[tuple[str, int]]:
        if (limit := self._service.max_running_per_tenant) is not None:
            return room_in(self._commit, lanes, limit)
        return ((lane, room) for lane in lanes if (room := self._slots.share_of(lane)))

    def _take(self, row: TurnRow) -> bool:
        """Does the turn's duty, or claims it for a job. Returns whether it took a step."""
        commit = self._commit
        turn = commit.turn(row)
        if lane(row, turn) is None:
            return False
        if turn.leased and row.owner:
            if row.owner == commit.worker and self._slots.size:
                commit.send(row, commit.event(row, "dispatch", lease=turn.lease))
            return False
        if turn.state == "waiting":
            return self._watch_over(row)
        if turn.due_at_ms > commit.now_ms:
            return False
        if turn.duty == "start":
            return self._wake(row)
        if turn.duty not in ("review", "announce"):
            if lane(row, turn) == own_lane(turn.duty):
                commit.claim(row)
            else:
                commit.fail_stranded(row, f"{turn.state} has declared no duty {turn.duty}")
            return False
        if turn.duty == "review":
            event = commit.event(row, "allow", lease=turn.lease)
            calls_hook = self._service.on_recovery is not None
            with suppress(Refused):  # nobody is asked about a recovery that the budget rules out
                calls_hook = calls_hook and not commit.preview(row, event)[0].ended
        elif self._leaves_outcomes or (self._service.on_outcome and not self._is_next_outcome(row)):
            return False
        else:
            event = commit.event(row, "outcome_delivered")
            calls_hook = self._service.on_outcome is not None
        commit.claim(row) if calls_hook else commit.send(row, event)
        return not calls_hook

    def _watch_over(self, row: TurnRow) -> bool:
        commit, turn = self._commit, self._commit.turn(row)
        if expire_overdue(commit, row):
            return True
        if lane(row, turn) == NOTIFY and self._service.on_waiting is not None:
            commit.claim(row)
        return False

    def _wake(self, row: TurnRow) -> bool:
        commit, turn = self._commit, self._commit.turn(row)
        if turn.batches:
            note_overtakers(commit, row)
        steerer = commit.steerer_of(row)
        passing_on = steerer and commit.event(row, "supersede", by=steerer.id, steered=True)
        if passing_on and commit.offer(row, passing_on):
            return True
        if commit.setup.policy.max_tokens and commit.offer(row, commit.event(row, "overspent")):
            return True
        if self._slots.free > 0 and self._service.outage.holds(commit, row):
            return True
        if self._slots.free > 0 and turn.delegated > 0 and self._leaves_to_another(row, turn):
            return False
        if self._slots.free <= 0 or not self._tenant_has_room(row, turn):
            self._schedule.has_backlog = True
            return False
        if not (self._suspects and is_suspect(turn)):
            if not (steerer and commit.offer(row, commit.event(row, "wake", steered=True))):
                commit.send(row, commit.event(row, "wake"))
        elif not (
            self._group.has_room_for(turn, self._suspects)
            and commit.offer(
                row, commit.event(row, "wake", **facts_of_group(commit, self._suspects))
            )
        ):
            return False
        if row.id in commit.claims:
            self._slots.take(row.id, slot := Slot.of(row, commit.turn(row)))
            self._suspects += [slot.suspect] if slot.suspect else []
        return True

    def _leaves_to_another(self, row: TurnRow, turn: Turn) -> bool:
        """Here its tool would have to be run again, which not every tool allows."""
        commit, schedule, now_ms = self._commit, self._schedule, self._commit.now_ms
        alive = (worker for worker, until_ms in commit.tx.run("workers") if until_ms > now_ms)
        if row.id in schedule.with_runs or all(worker == commit.worker for worker in alive):
            return False
        until_ms = schedule.left.get(key := (row.id, turn.lease), now_ms + LEFT_FOR_MS)
        recent = {k: at_ms for k, at_ms in schedule.left.items() if at_ms > now_ms - 60_000}
        schedule.left = recent | {key: until_ms}
        if is_left := now_ms < until_ms <= now_ms + LEFT_FOR_MS:
            self.look_again_at(until_ms)
        return is_left

    def _tenant_has_room(self, row: TurnRow, turn: Turn) -> bool:
        """A turn that recovers has kept its place."""
        commit, limit = self._commit, self._service.max_running_per_tenant
        if turn.state != "queued" or not row.tenant:
            return True
        own = tenant_lane(row.tenant)
        if (
            self._slots.share_of(own)
            if limit is None
            else take_place_to_run(commit, row, own, limit)
        ):
            return True
        if row.lane != own:  # it is in the way of others
            commit.save(row)
        return False

    @cached_property
    def _leaves_outcomes(self) -> bool:
        """A worker without `on_outcome` must not use up what is owed to one that has it."""
        return not self._service.on_outcome and "on_outcome" in self._commit.tx.hooks()

    def _put_off(self) -> bool:
        """Once the commit is full, duties stay stored for a sweep that follows at once."""
        if self._commit.is_full:
            self._schedule.has_backlog = True
            self.look_again_at(self._commit.now_ms)
        return self._commit.is_full

    def _readable(self, rows: Iterable[TurnRow]) -> list[TurnRow]:
        """A record that this design cannot read is left for a worker whose design can."""
        readable = []
        for row in self._commit.adopt(rows):
            try:
                self._commit.turn(row)
                readable.append(row)
            except ValueError as error:
                log.error("turn %s is left alone: %s", row.id, error)
        return readable
