"""The explorer alone, on one message: the cheap way to a counterexample."""

from dataclasses import replace

from turnproof.model import Refused, step
from turnproof.properties.checking import collector_paused, properties_of
from turnproof.properties.counterexample import minimal
from turnproof.properties.explorer.bounds import Bounds, small_policy, tool_bounds
from turnproof.properties.explorer.graph import Explorer
from turnproof.properties.explorer.violations import violations
from turnproof.properties.history import History
from turnproof.properties.language import Change, State

# A graph a fraction of the usual size, for what shows within one recovery.
ONE_RECOVERY = {"max_attempts": 1, "max_recoveries": 1, "max_recovery_work": 0}


def rules_named(design, *names):
    subjects = {subject.name: subject for subject in properties_of(design)}
    return [rule for name in names for rule in subjects[name].rules]


@collector_paused()
def search(design, rules=(), *, messages=1, stop_at_first=False, **limits):
    bounds = Bounds(messages, replace(small_policy(design), **limits))
    return Explorer(design, rules).explore(bounds, stop_at_first=stop_at_first)


@collector_paused()
def search_with_tools(design, rules):
    return Explorer(design, rules).explore(tool_bounds(design), stop_at_first=True)


def stories(run, rules):
    found = [story for rule in rules for story in violations(run, rule)]
    assert None not in found, "a violation was not borne out by `step`"
    return minimal(found)


def replayed(design, story):
    """Send a story's events to the first turn, with nothing but `step`. Return how it ends."""
    turn, seen, change = design.turn_type(), History(), None
    for moment in (m for m in story.moments if m.turn == 0):
        try:
            after, effects = step(turn, moment.event, moment.now_ms, moment.policy, design)
        except Refused:
            assert moment.change is None
            continue
        assert effects == moment.change.effects
        change = Change(turn, moment.event, after, effects, seen, moment.policy, moment.now_ms)
        turn, seen = after, seen.after(moment.event, effects)
    return State(turn, seen, story.moments[-1].policy), change
