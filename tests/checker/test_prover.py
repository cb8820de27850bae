"""The relation that z3 reasons about is the machines', and it reaches past the explorer."""

from dataclasses import replace
from math import inf

import pytest
from broken_designs import CLOSED
from searching import default_extraction, proof_of, replayed, rules_named, searched

from turnproof.checker.checking import collector_paused
from turnproof.checker.smt.system import Path
from turnproof.checker.smt.terms import FALSE, TRUE
from turnproof.model import DEFAULT, DesignError, Transition
from turnproof.model.turn import END, owe_nothing
from turnproof.properties import check, load_design
from turnproof.properties.explorer.bounds import Bounds, searches, small_policy
from turnproof.properties.explorer.compiled import Compiled
from turnproof.properties.language import HANDLED
from turnproof.properties.prover import proofs
from turnproof.properties.prover.extraction import TurnExtraction
from turnproof.properties.subject import rules_of
from turnproof.review.unfolding import states_in

RULES = rules_of(DEFAULT)


@pytest.fixture(scope="module")
def extraction():
    return default_extraction()


SEARCHES = [
    "1 message",
    "2 messages",
    "tools",
    "tools and a queue",
    "extras",
    "outages",
    "timeouts",
    "spending",
]
LARGEST = ("1 message", "tools")  # the searches of two messages take the same kinds of step


@pytest.mark.parametrize(
    "bounds",
    [
        pytest.param(bounds, id=name, marks=[pytest.mark.thorough] * (name in LARGEST))
        for name, bounds in zip(SEARCHES, searches(DEFAULT), strict=True)
    ],
)
@collector_paused()
def test_the_relation_gives_the_very_graph_that_the_real_machines_do(extraction, bounds):
    real = searched(DEFAULT, RULES, bounds)
    short = searched(DEFAULT, RULES, bounds, compiled=Compiled(extraction))
    assert (short.states, [*short.edges]) == (real.states, [*real.edges])
    assert short.model.turns.steps.reached == real.model.turns.steps.reached
    shown = range(0, len(real.states), 7)
    assert [repr(states_in(short, n)) for n in shown] == [repr(states_in(real, n)) for n in shown]


@pytest.mark.parametrize(
    ("spoilt", "where"),
    [
        ({"updates": {}}, "handover in starting/none, at hand_over"),
        ({"fired": ("cancel",)}, "handover in starting/none, at cancel, hand_over"),
        ({"breaks": {RULES[2]: TRUE}}, RULES[2].name),
    ],
)
def test_a_relation_that_differs_from_the_machines_is_noticed(spoilt, where):
    extraction = TurnExtraction(DEFAULT, RULES)
    answers = extraction.answers(("starting", "none"), "handover")
    answers[:] = [replace(each, **spoilt) if isinstance(each, Path) else each for each in answers]
    with pytest.raises(DesignError, match=f"disagree on {where}"):
        searched(DEFAULT, RULES, Bounds(1, small_policy(DEFAULT)), compiled=Compiled(extraction))


def test_the_stored_lemmas_prove_the_default_design(extraction, monkeypatch):
    """If not: python -m turnproof.properties.prover.hints"""
    monkeypatch.delattr(proofs, "find_lemmas")
    decided = proofs.TurnProver(extraction, inf).decide([*RULES, HANDLED])
    assert {proof.status for proof in decided.values()} == {"proved"}


@pytest.mark.parametrize("stored", [[FALSE], []], ids=["a lie", "nothing"])
def test_stored_lemmas_are_never_trusted_and_never_needed(stored, monkeypatch):
    monkeypatch.setattr(proofs, "hints", lambda _: lambda _: stored)
    design = CLOSED.remove("resume_continue").remove("resume_retry")
    rule, _ = rules_named(design, "always_driven")
    assert proof_of(design, rule).status == "proved"
    assert proof_of(design.replace("start", dest="open", do=owe_nothing), rule).status == "refuted"


def test_z3_refutes_no_skip_in_the_last_release_of_think_with_a_run_that_step_bears_out():
    design = load_design("think-0.23")
    rule = rules_named(design, "no_skip_while_unanswered")[0]
    story = proof_of(design, rule).story
    assert [m.name for m in story.moments] == ["wake", "new_message", "crash", "allow", "wake"]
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
    rule, _ = rules_named(CLOSED, "always_driven")
    assert proof_of(CLOSED, rule, deadline=inf).status == "proved"
    assert proof_of(CLOSED, rule, deadline=0).status == "unknown"


def compares_by_identity(s):
    return s.turn.has_text is False


def test_a_guard_that_symbols_get_wrong_is_named_and_gets_no_verdict():
    with pytest.raises(DesignError, match="compares_by_identity"):
        check(failing_without_a_reason(compares_by_identity))
