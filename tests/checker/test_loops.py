"""Loops that the search misses, and loops that only the search has."""

from dataclasses import dataclass

import pytest
from broken_designs import SMALL

from turnproof.model import DEFAULT, Transition, Turn
from turnproof.properties import check
from turnproof.properties.prover import proofs
from turnproof.review.alternative import alternative


@dataclass(kw_only=True)
class Counting(Turn):
    naps: int = 0


def napping(guard, *updates, design=SMALL):
    hold = Transition("hold", on="wake", source="scheduled", when=guard)
    nap = Transition("nap", on="wake", source="recovering", when=(is_scheduled, guard), do=updates)
    return design.add(hold).add(nap)


def is_scheduled(s):
    return s.turn.incident == "scheduled"


def idled_a_while(s):
    return 2_000 < s.turn.idle_ms < 3_000


def just_interrupted(s):
    return s.now_ms < s.turn.last_attempt_at_ms + 5_000


def has_naps_left(s):
    return s.turn.naps < 1_000


def has_not_come_to_one(s):
    return s.turn.naps + 27 != 1


def halve_or_triple(s):
    """From 27 this comes to 1 in 111 laps, for no reason that anybody could give."""
    number = s.turn.naps + 27
    s.turn.naps = (number // 2 if number % 2 == 0 else 3 * number + 1) - 27


def wake_in_a_second(s):
    s.turn.due_at_ms = s.now_ms + 1_000


def count_nap(s):
    s.turn.naps += 1


def test_an_endless_loop_between_two_limits_is_found_and_its_rows_are_not_called_unreached():
    result = check(napping(idled_a_while, wake_in_a_second))
    verdict = result["eventually_ends"]
    assert (verdict.exhaustive, verdict.z3) == ("holds", "refuted")
    story = verdict.counterexamples[0]
    assert (story.repeats, story.moments[-1].fired) == (1, ["hold", "nap"])
    assert alternative(story, DEFAULT).story.sentences[3].startswith("At 2,001 ms")
    assert "transition nap" in result.beyond_search
    assert "transition nap" not in result.unreached


def has_fewer_naps_than_attempts(s):
    return s.turn.naps < s.turn.attempt


def count_nap_up_to_two(s):
    s.turn.naps = (s.turn.naps + 1) % 3


def count_nap_up_to_three(s):
    s.turn.naps = (s.turn.naps + 1) % 4


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("count", "attempt"), [(count_nap_up_to_two, 3), (count_nap_up_to_three, 4)]
)
def test_a_loop_whose_counter_wraps_is_found(count, attempt):
    updates = wake_in_a_second, count
    design = napping(has_fewer_naps_than_attempts, *updates, design=SMALL.using(turn=Counting))
    story = check(design, fail_fast=True)["eventually_ends"].counterexamples[0]
    assert story.moments[-1].change.after.attempt >= attempt


@pytest.mark.parametrize(
    "design",
    [
        napping(just_interrupted, wake_in_a_second),
        pytest.param(
            napping(has_naps_left, wake_in_a_second, count_nap, design=SMALL.using(turn=Counting)),
            marks=pytest.mark.thorough,
        ),
    ],
    ids=["as time passes", "after a thousand laps"],
)
def test_a_loop_that_only_the_search_has_is_proved_to_end(design):
    result = check(design)
    assert result.outcome == "holds"
    assert result["eventually_ends"].z3 == result["recovers_when_healed"].z3 == "proved"


@pytest.mark.thorough
def test_a_loop_that_neither_engine_settles_gets_no_verdict_and_a_reason(monkeypatch):
    monkeypatch.setattr(proofs, "SHORT_SEARCH", 20)
    monkeypatch.setattr(proofs, "LONG_SEARCH", 40)
    counting = SMALL.using(turn=Counting)
    result = check(napping(has_not_come_to_one, wake_in_a_second, halve_or_triple, design=counting))
    assert result.outcome == "unknown"
    assert "a loop through hold, nap" in result["eventually_ends"].summary
