"""The explorer alone, on one message: the cheap way to a counterexample."""

from dataclasses import replace
from functools import cache
from math import inf

from turnproof.checker.checking import collector_paused
from turnproof.checker.counterexample import minimal
from turnproof.checker.model import UNCONFIRMED, UNFINISHED
from turnproof.checker.search import Graph
from turnproof.checker.violations import findings
from turnproof.model import DEFAULT, Refused, step
from turnproof.properties.explorer.bounds import Bounds, small_policy, tool_bounds
from turnproof.properties.explorer.conversation import Conversation
from turnproof.properties.history import TurnHistory
from turnproof.properties.language import HANDLED, Change, State
from turnproof.properties.prover.extraction import TurnExtraction
from turnproof.properties.prover.proofs import TurnProver
from turnproof.properties.subject import properties_of, rules_of

# A graph a fraction of the usual size, for what shows within one recovery.
ONE_RECOVERY = {"max_attempts": 1, "max_recoveries": 1, "max_recovery_work": 0}


def rules_named(design, *names):
    subjects = {subject.name: subject for subject in properties_of(design)}
    return [rule for name in names for rule in subjects[name].rules]


@collector_paused()
def searched(design, rules, bounds, *, stop_at_first=False, compiled=None, most=inf):
    graph, size = (
        Graph(Conversation(design, rules, bounds, compiled)),
        16 if stop_at_first else most,
    )
    while graph.grow(size).stopped_by and size < most and not graph.broken:
        size += 16
    return graph


def search(design, rules=(), *, messages=1, stop_at_first=False, **limits):
    bounds = Bounds(messages, replace(small_policy(design), **limits))
    return searched(design, rules, bounds, stop_at_first=stop_at_first)


def search_with_tools(design, rules):
    return searched(design, rules, tool_bounds(design), stop_at_first=True)


def violations(graph, rule):
    return [each for each in findings(graph, [rule])[rule] if each != UNFINISHED]


def unhandled(graph):
    return iter(stories(graph, [HANDLED]))


@cache
def default_extraction():
    return TurnExtraction(DEFAULT, rules_of(DEFAULT))


def extraction_of(design):
    """For a design that differs from the default in some rows. The other rows are read once."""
    return TurnExtraction(design, rules_of(DEFAULT), like=default_extraction())


@collector_paused()
def proof_of(design, rule, deadline=inf):
    """What z3 makes of a safety rule, with no search to help it."""
    records = design.turn_type, design.policy_type, design.properties
    is_an_edit = records == (DEFAULT.turn_type, DEFAULT.policy_type, DEFAULT.properties)
    extraction = extraction_of(design) if is_an_edit else TurnExtraction(design, [rule])
    return TurnProver(extraction, deadline).decide([rule])[rule]


def stories(run, rules):
    found = [story for rule in rules for story in violations(run, rule)]
    assert UNCONFIRMED not in found, "a violation was not borne out by `step`"
    return minimal(found)


def replayed(design, story):
    """Send a story's events to the first turn, with nothing but `step`. Return how it ends."""
    turn, seen, change = (
        design.turn_type(accepted_at_ms=story.accepted_at_ms[0]),
        TurnHistory(),
        None,
    )
    for moment in (m for m in story.moments if m.turn == 0):
        try:
            after, effects = step(turn, moment.event, moment.now_ms, moment.policy, design)
        except Refused:
            assert moment.change is None
            continue
        assert effects == moment.change.effects
        change = Change(turn, moment.event, after, effects, seen, moment.policy, moment.now_ms)
        turn, seen = after, change.seen_after
    return State(turn, seen, story.moments[-1].policy), change
