"""Free restarts and giving way: each must be taken at times, and refused at all others."""

from math import inf

import pytest
from broken_designs import also
from oracle import fault_of, replays
from searching import ONE_RECOVERY, proof_of, rules_named, search, searched, stories, unhandled

from turnproof.model import DEFAULT, StopModel, Transition
from turnproof.model.batch import interrupt_calls
from turnproof.model.table import refuse
from turnproof.model.turn import newer_can_queue, owe_start, show_status
from turnproof.properties.explorer.bounds import queue_bounds
from turnproof.properties.language import HANDLED
from turnproof.properties.prover.extraction import TurnExtraction
from turnproof.properties.prover.proofs import TurnProver
from turnproof.properties.spec.budget import free_restarts_are_bounded
from turnproof.properties.spec.liveness import PREMISES
from turnproof.properties.subject import rules_of
from turnproof.review.unfolding import states_in

(BOUNDED,) = free_restarts_are_bounded.rules


def forget_restarts(s):
    s.turn.free_restarts = 0


def one_restart_early(s):
    return s.event.unasked and s.turn.free_restarts + 1 >= s.policy.max_free_restarts


def let_go(s):
    s.effects.append(StopModel())
    s.turn.leased, s.turn.started_at_ms = False, 0


UNBOUNDED = DEFAULT.remove("refuse_free_restart")
FORGETFUL = also("resume_retry", forget_restarts)
STINGY = DEFAULT.replace("refuse_free_restart", when=one_restart_early)
PUSHY = DEFAULT.remove("refuse_displacing")
STUBBORN = DEFAULT.add(
    Transition("stay", on="supersede", source="waiting", when=newer_can_queue, do=refuse)
)


@pytest.mark.parametrize(
    ("design", "name", "last_line"),
    [
        (UNBOUNDED, "budget_bounds_calls", "The worker asks for a free restart"),
        (PUSHY, "ending_is_final", "A queued message asks for this turn's place"),
    ],
)
def test_a_design_without_the_refusal_fails_in_both_engines(design, name, last_line):
    rules = rules_named(design, name)
    run = search(design, rules, stop_at_first=True)
    (rule,) = run.broken
    for story in (stories(run, [rule])[0], proof_of(design, rule).story):
        assert last_line in story.sentences[-1]
        assert replays(design, story)


def test_z3_finds_a_count_of_restarts_that_starts_again():
    story = proof_of(FORGETFUL, BOUNDED).story
    granted = [m for m in story.moments if m.change and m.event.unasked]
    assert len(granted) == story.policy.max_free_restarts + 1 > 1


def test_z3_finds_a_restart_that_is_refused_within_the_limit():
    last = proof_of(STINGY, HANDLED).story.moments[-1]
    assert (last.event.unasked, last.change) == (True, None)


def test_liveness_is_not_proved_while_restarts_are_unbounded():
    (ends,) = rules_named(UNBOUNDED, "eventually_ends")
    proof = TurnProver(TurnExtraction(UNBOUNDED, PREMISES), inf).decide(
        [*PREMISES, ends], [BOUNDED]
    )[ends]
    assert proof.why == "its proof rests on free_restarts_are_bounded, which is not proved"


def test_a_restart_is_counted_whatever_a_design_does_on_a_handover():
    design = DEFAULT.replace("hand_over", do=(let_go, interrupt_calls, owe_start, show_status))
    run = search(design, [BOUNDED], max_free_restarts=1, **ONE_RECOVERY)
    assert not run.broken
    assert max(states_in(run, n)[0].seen.free_restarts for n in range(len(run.states))) == 1


def test_a_waiting_turn_that_does_not_give_way_fails_in_both_engines():
    run = searched(STUBBORN, [], queue_bounds(STUBBORN), stop_at_first=True)
    found = next(unhandled(run))
    assert "new_message" in found.faults
    for story in (found, proof_of(STUBBORN, HANDLED).story):
        assert (story.moments[-1].event.if_waiting, story.moments[-1].change) == (True, None)


def test_in_the_default_design_exactly_the_waiting_turns_give_way_to_a_queued_message():
    run = searched(DEFAULT, rules_of(DEFAULT), queue_bounds(DEFAULT))
    displaced, waiting = set(), set()
    for node, edges in enumerate(run.edges):
        if any(action.move and action.move.if_waiting for action, _, _ in edges):
            displaced.add(node)
        states = [s.turn.state for s in states_in(run, node)]
        if states in (["waiting", "queued"], ["waiting", "recovering"]):  # it may have overtaken
            waiting.add(node)
    assert not run.broken
    assert displaced == waiting != set()


@pytest.mark.parametrize(
    ("design", "fault"),
    [
        (UNBOUNDED, "past max_free_restarts"),
        (STINGY, "handover is refused"),
        (PUSHY, "waits for nobody"),
        (STUBBORN, "supersede is refused in state waiting"),
    ],
)
def test_the_oracle_sees_the_same_faults(design, fault):
    assert fault in next(filter(None, (fault_of(design, seed) for seed in range(10))), "none")
