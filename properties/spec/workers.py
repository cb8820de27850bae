"""Somebody is responsible for every unfinished turn, and only one worker writes to it."""

from collections.abc import Sequence

from ...checker.rules import all_of
from ...model import StopModel
from ...model.declaring import BUILT_IN_DUTIES
from ...model.events import FENCED, VERDICTS
from ...model.policy import LARGEST_VALUE
from ..language import Change, State, across_turns, always, on_each_step, on_each_timer


@on_each_step
def old_leases_write_nothing(c: Change) -> bool:
    """A write under an old or released lease changes nothing."""
    if own := c.before.vocabulary.event(c.event.name):
        held = c.before.leased or own.sender == "service"
        return not own.fenced or (c.event.lease == c.before.lease and held)
    if c.event.name not in FENCED:
        return True
    return c.event.lease == c.before.lease and (c.before.leased or c.event.name in VERDICTS)


@on_each_step
def each_call_has_a_new_lease(c: Change) -> bool:
    """A model call or a batch gets a lease that nobody has held, and has the turn to itself."""
    if not c.work:
        return c.after.lease >= c.before.lease
    if c.event.name == "wake":
        alone = c.seen.call == "none" and not c.event.blocked
    else:
        alone = c.seen.call != "none" and StopModel() in c.effects
    return alone and len(c.work) == 1 and c.work[0].lease == c.after.lease > c.before.lease


@on_each_step
def a_worker_keeps_its_lease(c: Change) -> bool:
    """While a model call or a batch goes on, the lease stays the one that its worker was given."""
    return bool(c.work) or c.keeps("lease") or c.seen_after.call == "none"


@on_each_step
def wakes_are_not_swallowed(c: Change) -> bool:
    """A wake-up that is out of turn is refused. One that is taken moves the turn or its timer."""
    return c.event.name != "wake" or not c.keeps("state", "due_at_ms")


@always
def lease_covers_the_call(s: State) -> bool:
    """The lease is held exactly while a model call or tools run, and the turn is then running."""
    in_flight = s.seen.call != "none"
    return s.turn.leased == in_flight and in_flight == (s.turn.status == "running")


@across_turns
def turns_run_in_order(turns: Sequence[State]) -> bool:
    """A conversation runs one turn at a time, oldest first. Only one that has asked for tools, and
    so may have waited for a person, is overtaken."""
    return all(
        later.seen.call == "none"
        or all(s.turn.ended or (s.seen.call == "none" and s.seen.batches > 0) for s in turns[:at])
        for at, later in enumerate(turns)
    )


single_writer = all_of(
    "single_writer",
    "A write under an old lease changes nothing; a conversation runs one turn at a time.",
    old_leases_write_nothing,
    each_call_has_a_new_lease,
    a_worker_keeps_its_lease,
    wakes_are_not_swallowed,
    lease_covers_the_call,
    turns_run_in_order,
)


def _owes_what_its_state_may(s: State) -> bool:
    """No worker would know what to do about a duty that is left over from another state."""
    state = s.turn.vocabulary.state(s.turn.state)
    return s.turn.duty in (*BUILT_IN_DUTIES, state.duty if state and state.duty else "none")


@always
def somebody_drives(s: State) -> bool:
    """An unfinished turn has a lease, a person or a service that it waits for, or a stored timer
    that fires once no turn is ahead of it."""
    if s.turn.vocabulary.states and not _owes_what_its_state_may(s):
        return False
    if s.turn.ended or s.awaits_the_outside:
        return True
    return s.turn.leased or s.seen.undecided or s.turn.duty in ("start", "review")


@on_each_timer
def timers_are_near(c: Change) -> bool:
    """No timer is set further ahead than the longest duration that a policy can hold, ten years."""
    if c.keeps("due_at_ms") or c.after.due_at_ms - c.now_ms <= LARGEST_VALUE:
        return True
    return c.now_ms - c.before.accepted_at_ms > LARGEST_VALUE  # the search's clock has leapt


always_driven = all_of("always_driven", somebody_drives.statement, somebody_drives, timers_are_near)
