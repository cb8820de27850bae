"""What a turn has spent, counted independently of the design from events, effects and the clock.

A design's own counters could forget a charge. The limits are therefore held against these as well,
which bear the same names.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ..model import CallModel, Effect, Frame, Policy, Report, RunBatch, StopModel


@dataclass(slots=True, kw_only=True)
class Ledger:
    recoveries: int = 0
    attempt: int = 0
    oom_attempts: int = 0
    progress: int = 0
    progress_seen: int = 0
    work_baseline: int = 0
    idle_ms: int = 0
    """Attempts and their backoffs, since the last progress."""
    waited_ms: int = 0
    """The same, with whatever the design has added to those backoffs."""
    added_text: bool = False
    interrupted: bool = False
    """And since then, no recovery has been allowed or begun."""
    started_at_ms: int = 0
    last_attempt_at_ms: int = 0

    def count_interruption(self, event: str, policy: Policy, now_ms: int) -> None:
        if self.added_text & policy.continue_partial:
            self.progress += 1
            self.added_text = False
        if self.recoveries == 0:
            self.work_baseline = self.progress
        if self.recoveries == 0 or self.progress > self.progress_seen:
            self.attempt, self.progress_seen, self.idle_ms, self.waited_ms = 1, self.progress, 0, 0
        else:
            self.idle_ms += now_ms - self.started_at_ms
            self.waited_ms += now_ms - self.started_at_ms
            if not (
                policy.debounce_ms > 0 and now_ms - self.last_attempt_at_ms < policy.debounce_ms
            ):
                self.attempt += 1
        self.recoveries += 1
        if event == "out_of_memory":
            self.oom_attempts += 1
        self.last_attempt_at_ms, self.interrupted = now_ms, True

    def count_backoff(self, asked_ms: int, set_ms: int) -> None:
        self.idle_ms += asked_ms
        self.waited_ms += max(asked_ms, set_ms)
        self.interrupted = False

    def count_effects(self, effects: Sequence[Effect], now_ms: int) -> None:
        for effect in effects:
            match effect:
                case CallModel() | RunBatch():
                    self.started_at_ms, self.interrupted = now_ms, False
                case StopModel():
                    self.started_at_ms = 0
            match effect:
                case Frame(kind="text" | "held"):
                    self.added_text = True
                case Frame(kind="step") | Report(kind="retry") | CallModel(kind="retry"):
                    self.added_text = False  # no attempt will build on it
