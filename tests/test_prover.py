"""The relation that z3 reasons about is the machines', and it reaches past the explorer."""

from dataclasses import replace
from math import inf

import pytest
from broken_designs import CLOSED
from searching import replayed, rules_named, search

from turnproof.model import DEFAULT, DesignError, Transition
from turnproof.model.turn import END
from turnproof.properties import check, load_design
from turnproof.properties.prover.conformance import verify
from turnproof.properties.prover.proofs import Prover
from turnproof.properties.prover.relation import extract


@pytest.fixture(scope="module")
def relation():
    return extract(DEFAULT, [])


@pytest.fixture(scope="module")
def run():
    return search(DEFAULT)


def test_every_explored_edge_satisfies_the_relation(relation, run):
    samples = run.turns.samples
    assert verify(relation, samples) == len(samples)
    sampled = {(id(s.source.turn), s.event.name) for s in samples if s.change}
    for source, _, action in run.graph.edges(data="action"):
        if action.move:
            assert (id(run.graph.nodes[source]["turns"][0]), action.name) in sampled


def test_a_relation_that_lacks_a_step_or_an_update_is_noticed(relation, run):
    missing = [path for path in relation.paths if "hand_over" not in path.fired]
    lazy = [replace(p, updates={}) if "hand_over" in p.fired else p for p in relation.paths]
    for paths in (missing, lazy):
        with pytest.raises(DesignError, match=r"disagree on handover .* at hand_over"):
            verify(replace(relation, paths=paths), run.turns.samples)


def test_z3_refutes_no_skip_in_the_last_release_of_think_with_a_run_that_step_bears_out():
    design = load_design("think-0.23")
    rule = rules_named(design, "no_skip_while_unanswered")[0]
    prover = Prover(design, [rule], inf)
    assert prover.prove(rule) == "refuted"
    story = prover.counterexample(rule)
    assert [moment.name for moment in story.moments] == ["wake", "crash", "allow", "wake"]
    assert story.moments[1].event.newer_message
    assert not rule.holds(replayed(design, story)[0])


def failing_without_a_reason(guard):
    row = Transition("drop", on="wake", source="queued", dest="failed", when=guard, do=END)
    return CLOSED.add(row)


def waited_about_a_minute(s):
    return 60_000 < s.now_ms - s.turn.accepted_at_ms < 61_000


def allows_seven_attempts(s):
    return s.policy.max_attempts == 7


@pytest.mark.parametrize("guard", [waited_about_a_minute, allows_seven_attempts])
def test_a_violation_outside_the_explorers_bounds_is_found_by_z3_alone(guard):
    verdict = check(failing_without_a_reason(guard))["ending_has_reason"]
    assert (verdict.exhaustive, verdict.z3, verdict.outcome) == ("holds", "refuted", "violated")
    assert "z3 alone" in verdict.summary
    (story,) = verdict.counterexamples
    assert story.moments[-1].fired == ["drop"]
    assert story.moments[-1].change.after.reason == ""


def test_a_prover_that_is_out_of_time_proves_nothing():
    (rule,) = rules_named(CLOSED, "always_driven")
    assert Prover(CLOSED, [rule], deadline=inf).prove(rule) == "proved"
    assert Prover(CLOSED, [rule], deadline=0).prove(rule) == "unknown"


def compares_by_identity(s):
    return s.turn.has_text is False


def test_a_guard_that_symbols_get_wrong_is_named_and_gets_no_verdict():
    with pytest.raises(DesignError, match="compares_by_identity"):
        check(failing_without_a_reason(compares_by_identity))
