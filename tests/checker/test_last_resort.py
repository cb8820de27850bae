"""`design_error` is in no design and no search, so it is sent here from every explored state."""

from dataclasses import replace

import pytest
from broken_designs import BROKEN, BROKEN_TOOLS
from searching import ONE_RECOVERY, extraction_of, searched

from turnproof.checker.checking import collector_paused
from turnproof.model import DEFAULT, Event, Fired, Frame, Step, StopModel, step
from turnproof.model.events import DESIGN_ERROR
from turnproof.model.last_resort import last_resort
from turnproof.model.machines import fire_all
from turnproof.model.record import SETTLED
from turnproof.properties.explorer.abstraction import NOW_MS
from turnproof.properties.explorer.bounds import Bounds, queue_bounds, small_policy, tool_bounds
from turnproof.properties.explorer.compiled import Compiled
from turnproof.properties.language import Change
from turnproof.properties.subject import rules_of
from turnproof.review.unfolding import states_in

RULES = rules_of(DEFAULT)
STATE_RULES = [rule for rule in RULES if rule.kind == "state"]
DESIGNS = {
    "default": DEFAULT,
    "refuses a verdict": DEFAULT.remove("schedule"),
    "drives nothing": BROKEN["always_driven"],
    "ends and leaves its incident open": DEFAULT.remove("skip_cancelled"),
    "asks nobody": BROKEN_TOOLS["approval_is_respected"],
}
USUAL = ("default", "refuses a verdict")


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.thorough] * (name not in USUAL)) for name in DESIGNS],
)
@collector_paused()
def test_design_error_ends_any_turn_visibly_and_changes_no_ending(name):
    design = DESIGNS[name]
    compiled = Compiled(extraction_of(design))
    plain, tools = Bounds(1, small_policy(design)), tool_bounds(design)
    if design is not DEFAULT:  # a fraction of the states, in the same places
        plain = replace(plain, policy=replace(plain.policy, **ONE_RECOVERY))
        tools = replace(tools, batches=queue_bounds(design).batches)
    for bounds in (plain, tools):
        run = searched(design, RULES, bounds, compiled=compiled)
        assert not run.stopped_by
        assert ("transition", "fail_stranded") not in run.model.turns.steps.reached
        for node in range(len(run.states)):
            (s,) = states_in(run, node)
            (only_settles if s.turn.ended else fails_visibly)(s, design)


def only_settles(s, design):
    turn, effects = step(s.turn, Event(DESIGN_ERROR), NOW_MS, s.policy, design)
    assert turn == replace(s.turn, duty="none", due_at_ms=0)
    assert all(isinstance(effect, Fired) for effect in effects)


def fails_visibly(s, design):
    turn, effects = step(s.turn, Event(DESIGN_ERROR), NOW_MS, s.policy, design)
    assert (turn.state, turn.reason, turn.duty) == ("failed", "design_error", "announce")
    frames = [effect for effect in effects if isinstance(effect, Frame)]
    assert frames[-1] == Frame("end", status="failed", reason="design_error")
    assert all(call.state in SETTLED for call in turn.calls)
    assert not turn.leased
    assert (StopModel() in effects) == s.turn.leased

    taken = Step(s.turn, s.turn.copy(), Event(DESIGN_ERROR), s.policy, NOW_MS)
    change = Change.of(fire_all(taken, last_resort(s.turn.vocabulary)), s.seen)
    assert (change.after, change.effects) == (turn, effects)
    broken = [rule for rule in RULES if change.breaks(rule)]
    after = change.state_after
    broken += [rule for rule in STATE_RULES if not rule.holds(after) and rule.holds(s)]
    assert [rule.name for rule in broken] == []
