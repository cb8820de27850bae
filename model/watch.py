"""What keeps a turn that waits for a person from being forgotten: a notice, and a timer."""

from collections.abc import Sequence

from .record import Call
from .table import Step


def shortest_timeout_ms(calls: Sequence[Call]) -> int:
    """Returns the shortest timeout of a call that awaits a decision, or 0."""
    timeouts = (call.approval_timeout_ms for call in calls if call.state == "awaiting_approval")
    return min(filter(None, timeouts), default=0)


def next_to_expire(calls: Sequence[Call]) -> list[int]:
    timeout_ms = shortest_timeout_ms(calls)
    return [
        at
        for at, call in enumerate(calls)
        if call.state == "awaiting_approval" and call.approval_timeout_ms == timeout_ms > 0
    ]


def expires_early(s: Step) -> bool:
    return s.event.expired and (s.turn.duty != "expire" or s.now_ms < s.turn.due_at_ms)


def approval_is_late(s: Step) -> bool:
    """The timer may not have fired yet: no worker may be running, or the batch may still be."""
    timeout_ms, turn = s.event.approval_timeout_ms, s.turn
    is_running = turn.state == "waiting" or not turn.notice_owed  # as `restart_timeout` says
    return timeout_ms > 0 and is_running and s.now_ms >= turn.asked_at_ms + timeout_ms


def notice_owed(s: Step) -> bool:
    return s.turn.notice_owed


def settle_notice(s: Step) -> None:
    s.turn.notice_owed = False


def owe_notice(s: Step) -> None:
    s.turn.notice_owed = s.event.notify


def has_timeout(s: Step) -> bool:
    return s.event.timeout_ms > 0


def was_waiting(s: Step) -> bool:
    return s.before.state == "waiting"


def owes_expiry(s: Step) -> bool:
    return was_waiting(s) and s.turn.duty == "expire"


def start_timeout(s: Step) -> None:
    s.turn.asked_at_ms = s.now_ms if has_timeout(s) else 0


def owe_expiry(s: Step) -> None:
    s.turn.duty, s.turn.due_at_ms = "expire", s.turn.asked_at_ms + s.event.timeout_ms
