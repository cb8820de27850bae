"""What a policy means: the most calls that faults cause, and the wait for a silent model."""

from dataclasses import replace
from math import inf

import pytest
from broken_designs import BROKEN
from hypothesis import example, given, settings
from hypothesis import strategies as st

from turnproof.model import DEFAULT, Event, Policy, Turn, step
from turnproof.properties import load_design
from turnproof.properties.policy.call_bound import CallBound
from turnproof.properties.policy.consequences import Consequences, ExtraCalls, calls_of
from turnproof.properties.policy.worst_runs import MOST_CALLS, Silence, most_calls, silences
from turnproof.properties.prover.extraction import extract


@pytest.fixture(scope="module")
def relation():
    return extract(DEFAULT, [])


@pytest.mark.parametrize(
    ("policy", "calls"),
    [
        (Policy(max_attempts=3, max_recoveries=7), ExtraCalls(3, 3)),
        (Policy(max_attempts=3, max_recoveries=7, continue_partial=True), ExtraCalls(7, 7)),
        # The third backoff uses up the time, but the proof does not count on any backoff.
        (Policy(max_attempts=5, no_progress_timeout_ms=1_000), ExtraCalls(5, 3)),
    ],
    ids=["nothing is progress", "kept text is progress", "backoff cuts it short"],
)
def test_z3_proves_the_most_calls_and_a_run_shows_how_near_faults_get(relation, policy, calls):
    assert calls_of(relation, policy, tools=False, deadline=inf) == calls


@pytest.mark.parametrize(
    ("values", "tools", "calls"),
    [
        ({"max_recoveries": 0}, True, 0),
        ({"max_attempts": 2, "debounce_ms": 30_000}, False, 50),
        ({"max_attempts": 2, "max_recovery_work": 2, "continue_partial": True}, False, 6),
        ({"max_attempts": 2, "max_steps": 4}, True, 8),
    ],
)
def test_the_worst_run_makes_use_of_whatever_the_policy_leaves_open(values, tools, calls):
    run = most_calls(DEFAULT, Policy(**values), tools=tools, backoff=True)
    turn = Turn()
    for change in run:
        turn, _ = step(turn, change.event, change.now_ms, Policy(**values))
    assert turn.recoveries == sum(len(c.calls) for c in run if c.after.kind != "first") == calls


def test_z3_accepts_neither_a_bound_that_is_too_low_nor_a_run_under_another_policy(relation):
    pinned = CallBound(relation, Policy(max_attempts=1), tools=False, deadline=inf)
    assert (pinned.bounds_calls(1), pinned.bounds_calls(0)) == (True, False)
    assert not pinned.admits(most_calls(DEFAULT, Policy(max_attempts=2), tools=False, backoff=True))


def test_out_of_time_no_bound_is_claimed(relation):
    assert calls_of(relation, Policy(max_attempts=2), tools=False, deadline=0) == ExtraCalls(
        None, 2
    )


def test_a_design_that_ignores_the_budget_gets_no_bound():
    design = DEFAULT.remove("exhaust_recoveries")
    policy = Policy(max_attempts=3, max_recoveries=1)
    assert calls_of(extract(design, []), policy, tools=False, deadline=inf) == ExtraCalls(None, 3)


def test_by_default_a_silent_model_is_tried_four_times_in_eight_minutes():
    stalls_ms, backoffs_ms = 4 * 120_000, 500 + 1_000 + 2_000
    assert silences(DEFAULT, Policy()) == (
        Silence(stalls_ms + backoffs_ms // 2, 4, "failed", "no_progress_timeout"),
        Silence(stalls_ms + backoffs_ms, 4, "failed", "no_progress_timeout"),
    )


def test_a_short_backoff_can_make_the_wait_longer_by_leaving_time_for_another_call():
    policy = Policy(stall_timeout_ms=100_000, no_progress_timeout_ms=302_500)
    shortest, longest = silences(DEFAULT, policy)
    assert (shortest.wait_ms, shortest.calls) == (100_000 + 302_501, 4)
    assert (longest.wait_ms, longest.calls) == (100_000 + 302_500 + 4_000 + 100_000, 5)


def every_wait(policy):
    """Try each whole millisecond of each backoff."""
    waits, turns = set(), {Turn().to_json()}
    while turns:
        turn = Turn.from_json(turns.pop())
        now_ms = turn.due_at_ms + policy.stall_timeout_ms
        turn, _ = step(turn, Event("wake"), turn.due_at_ms, policy)
        turn, _ = step(turn, Event("stall", lease=turn.lease), now_ms, policy)
        least_ms, most_ms = (policy.backoff_ms(turn.attempt, jitter) for jitter in (0, 1))
        for delay_ms in range(least_ms, most_ms + 1):
            allow = Event("allow", lease=turn.lease, delay_ms=delay_ms)
            after, _ = step(turn, allow, now_ms, policy)
            if after.ended:
                waits.add(now_ms)
            else:
                turns.add(after.to_json())
    return waits


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.builds(
        Policy,
        max_attempts=st.integers(1, 3),
        max_recoveries=st.integers(0, 4),
        no_progress_timeout_ms=st.integers(0, 40),
        stall_timeout_ms=st.integers(1, 10),
        retry_delay_ms=st.integers(0, 4),
        debounce_ms=st.sampled_from([0, 1_000]),
    )
)
@example(Policy(max_attempts=3, no_progress_timeout_ms=19, stall_timeout_ms=5, retry_delay_ms=4))
def test_the_range_of_waits_is_that_of_trying_every_backoff(policy):
    waits = every_wait(policy)
    assert [each.wait_ms for each in silences(DEFAULT, policy)] == [min(waits), max(waits)]


def told(design, calls=ExtraCalls(1, 1)):  # noqa: B008
    return str(Consequences(Policy(), calls, calls, *silences(design, Policy())))


def test_a_design_that_shows_a_silent_model_no_error_is_not_said_to():
    assert "NO ERROR: the turn ends as completed" in told(load_design("think-0.15"))
    assert f"and {MOST_CALLS:,} calls" in told(BROKEN["eventually_ends"])
    assert "NOTHING: the turn is stuck after 2 min and 1 call" in told(DEFAULT.remove("interrupt"))


@pytest.mark.parametrize(
    ("design", "outcome"),
    [
        (DEFAULT, "holds"),
        (load_design("think-0.15"), "violated"),
        (DEFAULT.remove("interrupt"), "violated"),
    ],
)
def test_a_silent_model_that_brings_no_error_fails_the_check(design, outcome):
    assert (
        Consequences(
            Policy(), ExtraCalls(1, 1), ExtraCalls(1, 1), *silences(design, Policy())
        ).outcome
        == outcome
    )


def test_the_text_tells_a_bound_that_is_reached_from_one_that_is_not_and_from_none():
    calls = ExtraCalls(at_most=5, reached=5)
    assert "at most 5, proved by z3, and a run makes that many" in told(DEFAULT, calls)
    assert "the longest run found makes 3" in told(DEFAULT, replace(calls, reached=3))
    assert "z3 proved no bound" in told(DEFAULT, replace(calls, at_most=None))
