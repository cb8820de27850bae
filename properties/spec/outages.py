"""A turn waits out an outage only if the service chose so, in the open, and for a stated time.

That a hold spends nothing of the recovery budget is `budget_not_wasted`.
"""

from ...checker.rules import all_of
from ...model.events import HOLDS
from ..language import Change, on_each_step


@on_each_step
def holds_are_chosen(c: Change) -> bool:
    """No turn is held unless the policy allows it, and none that has calls to run or decide."""
    return c.event.name not in HOLDS or (c.policy.max_hold_ms > 0 and c.event.outlook == "settled")


@on_each_step
def held_time_is_counted(c: Change) -> bool:
    """Each wait and each failed probe counts, until a model step gets to its end."""
    if c.after.ended or c.event.name == "call_tools":
        return True
    if c.event.name not in HOLDS:
        return c.keeps("held_ms")
    probe_ms = max(c.now_ms - c.before.started_at_ms, 0) if c.event.name == "outage" else 0
    return c.after.held_ms == c.before.held_ms + probe_ms + c.after.due_at_ms - c.now_ms


@on_each_step
def holds_end_on_time(c: Change) -> bool:
    """A turn fails for an outage once it has been held for `max_hold_ms`, and never sooner."""
    gives_up = not c.before.ended and c.after.ended and c.after.reason == "provider_outage"
    if c.event.name not in HOLDS:
        return not gives_up
    return gives_up == (c.before.held_ms >= c.policy.max_hold_ms) and gives_up == c.after.ended


@on_each_step
def a_held_turn_rests(c: Change) -> bool:
    """It shows `on_hold`, and waits as long as it is told to, or until its time is up."""
    if c.event.name not in HOLDS or c.after.ended:
        return True
    wait_ms = c.after.due_at_ms - c.now_ms
    left_ms = c.policy.max_hold_ms - (c.after.held_ms - wait_ms)
    rests = c.after.duty == "start" and wait_ms == max(min(c.event.delay_ms, left_ms), 1)
    return rests and c.after.status == "on_hold"


@on_each_step
def a_hold_cuts_no_wait_short(c: Change) -> bool:
    """`hold` takes the place of a `wake` that is due."""
    return c.event.name != "hold" or (c.before.duty == "start" and c.now_ms >= c.before.due_at_ms)


outage_is_waited_out = all_of(
    "outage_is_waited_out",
    "If the policy allows it, a turn is held through an outage, shows it, and fails for it only"
    " after `max_hold_ms`.",
    holds_are_chosen,
    held_time_is_counted,
    holds_end_on_time,
    a_held_turn_rests,
    a_hold_cuts_no_wait_short,
)
