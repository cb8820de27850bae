"""The recovery budget: what an interruption costs, and when a limit is passed.

The rules are those of `@cloudflare/think`, plus `max_recoveries`. Think's `attempt` starts again
on progress, so on its own it bounds nothing.
"""

from dataclasses import replace

from .events import Event
from .policy import Policy
from .record import Turn
from .table import Step

SUSPECT_AFTER_CRASHES = 2  # one crash is a deploy gone wrong; two may be this turn's doing


def is_suspect(turn: Turn) -> bool:
    return turn.crashes >= SUSPECT_AFTER_CRASHES


def charged(s: Step) -> Turn:
    """Returns a copy with one more interruption counted, so that a guard can look ahead."""
    turn, first = s.turn, s.turn.recoveries == 0
    if first or turn.progress > turn.progress_seen:
        attempt, idle_ms, progress_seen = 1, 0, turn.progress
    else:
        attempt = turn.attempt if debounced(s) else turn.attempt + 1
        idle_ms, progress_seen = turn.idle_ms + (s.now_ms - turn.started_at_ms), turn.progress_seen
    return replace(
        turn,
        attempt=attempt,
        idle_ms=idle_ms,
        progress_seen=progress_seen,
        recoveries=turn.recoveries + 1,
        oom_attempts=turn.oom_attempts + (1 if s.event.name == "out_of_memory" else 0),
        crashes=turn.crashes + 1 if s.event.name == "crash" else 0,
    )


def charge(s: Step) -> None:
    """Count one interruption. This is committed before any further model call."""
    turn, new = s.turn, charged(s)
    if turn.recoveries == 0:
        turn.first_seen_at_ms = s.now_ms
        turn.work_baseline = turn.progress
    turn.attempt, turn.idle_ms, turn.progress_seen = new.attempt, new.idle_ms, new.progress_seen
    turn.recoveries, turn.oom_attempts, turn.crashes = new.recoveries, new.oom_attempts, new.crashes
    turn.last_attempt_at_ms = s.now_ms


def debounced(s: Step) -> bool:
    window_ms = s.policy.debounce_ms
    return window_ms > 0 and s.now_ms - s.turn.last_attempt_at_ms < window_ms


def credit_text(s: Step) -> None:
    """Text that the next attempt builds on is one unit of progress, however long it is."""
    if s.turn.added_text:
        s.turn.progress += 1
        s.turn.added_text = False


def charge_backoff(s: Step) -> None:
    """The backoff is idle time. Waiting longer, for a free worker or the store, is not."""
    s.turn.idle_ms += s.event.delay_ms


def is_unasked(s: Step) -> bool:
    return s.event.unasked


def count_restart(s: Step) -> None:
    s.turn.free_restarts += 1


def out_of_free_restarts(s: Step) -> bool:
    return s.event.unasked and s.turn.free_restarts >= s.policy.max_free_restarts


def too_many_ooms(s: Step) -> bool:
    return (s.turn.recoveries > 1) & (s.turn.oom_attempts > s.policy.max_oom_retries)


def too_much_work(s: Step) -> bool:
    return s.turn.progress_seen - s.turn.work_baseline > s.policy.max_recovery_work


def idle_too_long(s: Step) -> bool:
    return s.turn.idle_ms > s.policy.no_progress_timeout_ms


def too_many_attempts(s: Step) -> bool:
    return s.turn.attempt > s.policy.max_attempts


def too_many_recoveries(s: Step) -> bool:
    return s.turn.recoveries > s.policy.max_recoveries


LIMITS = (too_many_ooms, too_much_work, idle_too_long, too_many_attempts, too_many_recoveries)


def affords_a_crash(suspect: Turn, policy: Policy, start_ms: int) -> bool:
    """Says whether an attempt that starts then could crash, progress or not, and be recovered.

    Nothing bounds how late a crash comes, so the attempt is given half of the idle time allowed.
    """
    crash_ms = start_ms + policy.no_progress_timeout_ms // 2
    passes_one = False
    for progress in (suspect.progress, suspect.progress + 1):
        running = replace(suspect, started_at_ms=start_ms, progress=progress)
        after = charged(Step(running, running, Event("crash"), policy, crash_ms))
        crash = Step(running, after, Event("crash"), policy, crash_ms)
        for passed in LIMITS:
            passes_one = passes_one | passed(crash)  # with `or`, z3 would get a case for each
    return not passes_one
