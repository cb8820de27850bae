"""The jobs' writes: which go into the next commit, and how each becomes steps."""

from itertools import islice

from ...model.events import INTERRUPTIONS
from ..commit.commit import Commit
from ..store.rows import TurnRow
from .job import EventDraft, Job, Write

WRITES_AT_ONCE = 256


class WriteQueue:
    """Failed writes go apart, in ever smaller groups, so one that never fits stops no other."""

    def __init__(self) -> None:
        self.fresh: dict[Job, None] = {}
        self.failed: dict[Job, None] = {}
        self._source = self.fresh  # of the latest writes taken
        self._retries_at_once, self._retry_next = WRITES_AT_ONCE, True

    def take(self, jobs: dict[str, Job], *, failed_first: bool) -> list[Write]:
        retrying = self.failed and (self._retry_next or failed_first)
        self._source = source = self.failed if retrying else self.fresh
        writes = []
        for job in list(islice(source, self._retries_at_once if retrying else WRITES_AT_ONCE)):
            del source[job]
            if jobs.get(job.row.id) is job and job not in self.failed:
                writes.append(job.next_write())
        return writes

    def committed(self, done: list[Write], left_over: list[Write]) -> None:
        for write in done:
            self.failed.pop(write.job, None)
            write.job.confirm(write)
        self._source.update((write.job, None) for write in left_over)
        self._retry_next = True
        if self._source is self.failed:
            self._retries_at_once = min(2 * self._retries_at_once, WRITES_AT_ONCE)

    def put_back(self, writes: list[Write]) -> None:
        for write in writes:
            write.delayed = True
            self.failed[write.job] = None
        self._retry_next = self._source is not self.failed
        if not self._retry_next:
            self._retries_at_once = max(len(writes) // 2, 1)


def record(commit: Commit, row: TurnRow, write: Write, *, draining: bool) -> None:
    for draft in write.drafts:
        if not _is_the_jobs(commit, row):
            return
        if draft.name == "usage" and not draft.fields:
            commit.add_usage(row, draft.note)
            continue
        if draining and _would_be_cut_off(draft):
            draft = EventDraft("handover", note=draft.note)
        # The time without a store would be charged along with the interruption.
        if draft.excusable or (write.delayed and draft.name in INTERRUPTIONS):
            restart = commit.event(row, "handover", lease=write.job.lease, unasked=True)
            if commit.offer(row, restart, draft.note):
                continue
        if commit.setup.policy.max_hold_ms and _stepped_back(commit, row, write.job, draft):
            continue
        event = commit.event(row, draft.name, lease=write.job.lease, **draft.fields)
        commit.send(row, event, draft.note)
    if write.last and _is_the_jobs(commit, row):
        commit.release(row)


def _stepped_back(commit: Commit, row: TurnRow, job: Job, draft: EventDraft) -> bool:
    if draft.excusable or not job.service.outage.explains(commit, row, draft.name, draft.note):
        return False
    asked_ms = (draft.note or {}).get("retry_after_ms", 0)
    outage = commit.event(row, "outage", lease=job.lease, retry_after_ms=asked_ms)
    return commit.offer(row, outage, draft.note)


def _is_the_jobs(commit: Commit, row: TurnRow) -> bool:
    """Whether no effect has stopped the job, or given the turn to another."""
    return row.owner == commit.worker and row.id not in commit.claims


def _would_be_cut_off(draft: EventDraft) -> bool:
    """A worker on its way out would start these calls, and leave their effects unknown."""
    calls = draft.fields.get("calls", ())
    return any(not (call.idempotent or call.needs_approval) for call in calls)
