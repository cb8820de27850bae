"""A turn that waits for a person is not forgotten.

The world assumes no decision while a call with a timeout awaits one, so `eventually_ends` rests on
these timers alone.
"""

from ...checker.rules import all_of
from ..language import CallChange, Change, on_each_batch_step, on_each_call_step, on_each_step


@on_each_step
def timeouts_run_from_the_request(c: Change) -> bool:
    """A waiting turn's timer is set for the first timeout, counted from the model's request, or
    from when `on_waiting` falls due."""
    comes_to_wait = c.after.state == "waiting" and c.before.state != "waiting"
    if c.event.name == "call_tools" or (comes_to_wait and c.after.notice_owed):
        counted = c.after.ended or c.event.timeout_ms == 0 or c.after.asked_at_ms == c.now_ms
    else:
        counted = c.keeps("asked_at_ms")
    if c.after.state != "waiting" or c.event.timeout_ms == 0:
        return counted
    return counted and c.after.due_at_ms == c.after.asked_at_ms + c.event.timeout_ms


@on_each_step
def no_timer_outlives_its_timeout(c: Change) -> bool:
    """The duty `expire` is owed only while a call with a timeout awaits a decision."""
    return c.after.duty != "expire" or (c.after.state == "waiting" and c.event.timeout_ms > 0)


@on_each_step
def nothing_expires_early(c: Change) -> bool:
    """No call is denied for a timeout before the timer fires."""
    if c.event.name != "deny" or not c.event.expired:
        return True
    return c.before.duty == "expire" and c.now_ms >= c.before.due_at_ms


@on_each_step
def no_approval_is_late(c: Change) -> bool:
    """No approval is taken once its call's timeout has passed, even if no timer has fired."""
    if c.event.name != "approve" or c.event.approval_timeout_ms <= 0:
        return True
    nobody_is_told_yet = c.before.notice_owed and c.before.state != "waiting"
    return nobody_is_told_yet or c.now_ms < c.before.asked_at_ms + c.event.approval_timeout_ms


@on_each_batch_step
def only_the_overdue_expire(c: Change) -> bool:
    """The timer denies the calls with the shortest timeout, and no others."""
    expired = {each.before.approval_timeout_ms for each in c.call_changes if each.event == "expire"}
    if not c.event.expired:
        return not expired
    left_ms = c.event.timeout_ms
    return len(expired) == 1 and 0 not in expired and (left_ms == 0 or left_ms > min(expired))


@on_each_call_step
def a_timeout_is_not_a_denial(c: CallChange) -> bool:
    """A call that nobody decided has a reason of its own."""
    return (c.event == "expire") == (c.after.reason == "approval_timeout")


@on_each_step
def a_notice_is_owed_until_delivered(c: Change) -> bool:
    """`on_waiting` is owed for each batch that asks for it, until it returns or the turn ends."""
    if c.event.name == "notice_delivered":
        return c.before.notice_owed and not c.after.notice_owed
    if c.after.ended:
        return True
    owed = c.event.notify if c.event.name == "call_tools" else c.before.notice_owed
    return c.after.notice_owed == owed


waiting_is_watched = all_of(
    "waiting_is_watched",
    "A call that nobody decides is denied at its timeout, and no sooner, and cannot be approved"
    " after it; a waiting turn owes `on_waiting` until delivered.",
    timeouts_run_from_the_request,
    no_timer_outlives_its_timeout,
    nothing_expires_early,
    no_approval_is_late,
    only_the_overdue_expire,
    a_timeout_is_not_a_denial,
    a_notice_is_owed_until_delivered,
)
