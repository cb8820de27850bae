"""The recovery budget: what an interruption costs, and when a limit is passed.

The rules are those of `@cloudflare/think`, plus `max_recoveries`. Think's `attempt` starts again
on progress, so on its own it bounds nothing.
"""

from typing import Any

from .record import Turn
from .table import Step

SUSPECT_AFTER_CRASHES = 2  # one crash is a deploy gone wrong; two may be this turn's doing


def is_suspect(turn: Turn) -> bool:
    return turn.crashes >= SUSPECT_AFTER_CRASHES


def charge(s: Step) -> None:
    """Count one interruption. This is committed before any further model call."""
    turn = s.turn
    if turn.recoveries == 0:
        turn.first_seen_at_ms = s.now_ms
        turn.work_baseline = turn.progress
    if turn.recoveries == 0 or turn.progress > turn.progress_seen:
        turn.attempt, turn.idle_ms, turn.progress_seen = 1, 0, turn.progress
    else:
        turn.idle_ms += s.now_ms - turn.started_at_ms
        if not debounced(s):
            turn.attempt += 1
    turn.recoveries += 1
    turn.last_attempt_at_ms = s.now_ms
    if s.event.name == "out_of_memory":
        turn.oom_attempts += 1
    turn.crashes = turn.crashes + 1 if s.event.name == "crash" else 0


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


def count_restart(s: Step[Any, Any]) -> None:
    if s.event.name == "handover" and s.event.unasked:
        s.turn.free_restarts += 1


def out_of_free_restarts(s: Step) -> bool:
    return s.event.unasked and s.turn.free_restarts >= s.policy.max_free_restarts


def too_many_ooms(s: Step) -> bool:
    return s.turn.recoveries > 1 and s.turn.oom_attempts > s.policy.max_oom_retries


def too_much_work(s: Step) -> bool:
    return s.turn.progress_seen - s.turn.work_baseline > s.policy.max_recovery_work


def idle_too_long(s: Step) -> bool:
    return s.turn.idle_ms > s.policy.no_progress_timeout_ms


def too_many_attempts(s: Step) -> bool:
    return s.turn.attempt > s.policy.max_attempts


def too_many_recoveries(s: Step) -> bool:
    return s.turn.recoveries > s.policy.max_recoveries
