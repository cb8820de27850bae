"""Tells a provider's outage from a turn's bad luck, and lets a few turns probe while it lasts.

Each worker judges by its own calls. All of this runs on the store's thread, inside commits, and a
commit that fails only makes it count a call twice.
"""

from collections import defaultdict

from ...model.policy import LONGEST_BACKOFF_MS
from ...model.vocabulary import IDLE
from ..commit.commit import Commit
from ..commit.unit_of_work import Note
from ..logs import log
from ..store.rows import TurnRow
from .outbox import EventDraft

FAILURES_IN_A_ROW = 3
PROBE_EVERY_MS = 1_000
SIGNS_OF_LIFE = ("chunk", "part", "call_tools")


class Outage:
    def __init__(self) -> None:
        self._failures = 0
        # By state, so that a turn which always fails cannot keep new ones from showing that the
        # provider is up.
        self._next_probe_ms: dict[str, int] = defaultdict(int)

    @property
    def _is_on(self) -> bool:
        return self._failures >= FAILURES_IN_A_ROW

    def excuses(self, commit: Commit, row: TurnRow, draft: EventDraft, lease: int) -> bool:
        """Puts the turn on hold in place of an interruption, if the outage is the cause."""
        if not commit.setup.policy.max_hold_ms or draft.excusable:
            return False
        asked_ms = (draft.note or {}).get("retry_after_ms", 0)
        return self.explains(commit, row, draft.name, draft.note) and commit.offer(
            row, commit.event(row, "outage", lease=lease, retry_after_ms=asked_ms), draft.note
        )

    def explains(self, commit: Commit, row: TurnRow, event: str, note: Note) -> bool:
        """Hears all that a model call does, and returns whether this is the outage's doing."""
        note = note or {}
        # Only a call's first word counts: a stream may outlive the provider's health.
        if event in SIGNS_OF_LIFE and commit.turn(row).state == "open":
            if self._is_on:
                log.warning("the provider answers again, after %d failed calls", self._failures)
            self._failures = 0
        if event not in ("transient_error", "stall") or "window" in note:
            return False
        self._failures += 1
        if self._failures == FAILURES_IN_A_ROW:
            log.warning("the provider seems to be down, so turns are held while a few probe")
        if self._failures == FAILURES_IN_A_ROW or "retry_after_ms" in note:
            pause_ms = min(max(note.get("retry_after_ms", 0), PROBE_EVERY_MS), LONGEST_BACKOFF_MS)
            self._next_probe_ms.update(dict.fromkeys(IDLE, commit.now_ms + pause_ms))
        return self._is_on

    def holds(self, commit: Commit, row: TurnRow) -> bool:
        """Puts a turn that is due on hold, unless it may call the model."""
        if not self._is_on:
            return False
        if commit.now_ms >= self._next_probe_ms[state := commit.turn(row).state]:
            self._next_probe_ms[state] = commit.now_ms + PROBE_EVERY_MS
            return False
        return commit.offer(row, commit.event(row, "hold"))
