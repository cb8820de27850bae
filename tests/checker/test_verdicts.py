"""Designs whose fault lies between or beyond the search's limits."""

from dataclasses import dataclass
from functools import cached_property

import pytest
from broken_designs import CLOSED, SMALL, Small, also
from oracle import replays

from turnproof.model import DEFAULT, Frame, Policy
from turnproof.model.batch import calls_to_run, credit_result, interrupt_calls, start_calls
from turnproof.model.call import show_call
from turnproof.model.reply import restore_text
from turnproof.model.turn import announce, release_lease
from turnproof.properties import check, eventually, on_each_step
from turnproof.properties.prover import proofs

row = DEFAULT.transition


def first_story(design):
    result = check(design, fail_fast=True)
    assert result.outcome == "violated", result.headline
    verdict = next(verdict for verdict in result.verdicts if verdict.outcome == "violated")
    assert replays(design, verdict.counterexamples[0])
    return verdict, verdict.counterexamples[0]


@pytest.fixture
def no_short_search(monkeypatch, pytestconfig):
    """For a fault that takes the long search, which starts afresh."""
    if not pytestconfig.getoption("thorough"):
        monkeypatch.setattr(proofs, "SHORT_SEARCH", 0)


def has_spare_attempts(s):
    return s.turn.attempt <= s.policy.spare_attempts


def delay_is_short(s):
    return s.event.delay_ms <= 60_000


def late_in_the_batch(s):
    return s.position >= 9


def twentieth_recovery(s):
    return s.turn.recoveries == 20


@pytest.mark.parametrize(
    ("design", "refused", "steps"),
    [
        pytest.param(
            SMALL.replace("resume_retry", when=has_spare_attempts),
            "wake",
            range(4, 14),
            marks=pytest.mark.thorough,
        ),
        (SMALL.replace("schedule", when=delay_is_short), "allow", [3]),
        pytest.param(
            SMALL.replace("hand_over", unless=twentieth_recovery),
            "handover",
            range(62, 100),
            marks=pytest.mark.thorough,
        ),
        pytest.param(
            SMALL.replace("store_error", unless=late_in_the_batch),
            "tool_error",
            [4],
            marks=pytest.mark.thorough,
        ),
    ],
    ids=["a second limit", "a long delay", "a high count", "a large batch"],
)
def test_due_work_that_no_row_takes_is_found_for_any_value(design, refused, steps):
    verdict, story = first_story(design)
    assert (verdict.name, verdict.z3) == ("events_are_handled", "refuted")
    assert (story.moments[-1].name, story.moments[-1].change) == (refused, None)
    assert len(story.moments) in steps


def test_a_call_that_skips_its_approval_late_in_a_batch_gets_a_story():
    verdict, story = first_story(SMALL.replace("ask_approval", unless=late_in_the_batch))
    assert verdict.name in ("approval_is_respected", "asking_again_repeats_nothing")
    assert len(story.moments[-1].event.calls) == 10


def close_unless_late(s):
    if s.turn.recoveries == 7:
        s.signals.clear()


@pytest.mark.thorough
def test_a_signal_that_is_dropped_beyond_the_bounds_is_found():
    verdict, story = first_story(
        SMALL.replace("cancel", do=(restore_text, release_lease, announce, close_unless_late))
    )
    assert verdict.name in ("calls_are_paired", "effects_are_not_repeated")
    assert not all(call.settled for call in story.moments[-1].change.seen_after.calls)


def many_batches(s):
    return s.turn.batches > 5


@pytest.mark.thorough
def test_a_worker_that_gives_up_on_its_own_calls_is_found():
    restart = (credit_result, interrupt_calls, start_calls)
    again = row("keep_acting").but(
        name="again", on="tool_ok", when=(calls_to_run, many_batches), do=restart
    )
    verdict, story = first_story(SMALL.add(again))
    assert (verdict.name, story.moments[-1].fired[0]) == ("approval_is_respected", "again")


@pytest.mark.thorough
def test_a_call_that_runs_when_its_worker_is_lost_is_found_late_in_a_batch(no_short_search):
    eager = row("run").but(name="eager", on="interrupt", when=late_in_the_batch)
    design = SMALL.add(eager.but(name="stay", dest=None, when=(), do=show_call), before="abandon")
    design = design.add(eager, before="stay")
    _, story = first_story(design)
    assert "eager" in story.moments[-1].fired


@dataclass(frozen=True, kw_only=True)
class Tiered(Small):
    @cached_property
    def tier(self):
        return "small" if self.max_attempts <= 5 else "large"


def is_large(s):
    return s.policy.tier == "large"


def test_a_cached_property_of_the_policy_is_worked_out_for_every_policy():
    design = CLOSED.using(policy=Tiered).replace("cancel", unless=is_large)
    story = check(design).unhandled[0]
    assert replays(design, story)
    assert (story.moments[-1].name, story.policy.tier) == ("cancel", "large")


def forgive_from_the_fifth(s):
    s.turn.attempt = min(s.turn.attempt, 4)


def forget_short_attempts(s):
    if s.now_ms - s.before.started_at_ms < 5_000:
        s.turn.idle_ms = min(s.turn.idle_ms, s.before.idle_ms)


def charge_twice(s):
    if s.turn.attempt > 3:
        s.turn.attempt += 1


@pytest.mark.parametrize(
    ("update", "name"),
    [
        pytest.param(forgive_from_the_fifth, "budget_bounds_calls", marks=pytest.mark.thorough),
        (forget_short_attempts, "budget_bounds_calls"),
        pytest.param(charge_twice, "budget_not_wasted", marks=pytest.mark.thorough),
    ],
)
def test_the_onlooker_does_not_trust_a_designs_counters(update, name, request):
    if update is forgive_from_the_fifth:
        request.getfixturevalue("no_short_search")
    verdict, story = first_story(also("plan_retry", update).using(policy=Small))
    assert verdict.name == name
    assert "an independent count" in story.breaks


@dataclass(frozen=True, kw_only=True)
class Ordered(Policy):
    spare_attempts: int = 10

    def __post_init__(self):
        super().__post_init__()
        if self.spare_attempts < self.max_attempts:
            raise ValueError(f"{self.spare_attempts} spare attempts are too few")


@eventually
def the_application_hears_of_it(s):
    return s.seen.outcome_delivered


@on_each_step
def a_result_is_shown(c):
    return c.event.name != "tool_ok" or any(frame.kind == "call" for frame in c.frames)


def test_each_verdict_on_a_teams_design_says_how_far_it_reaches():
    """The second limit is harmless here, since the policy's class keeps it above the first."""
    design = DEFAULT.using(policy=Ordered).replace("resume_retry", when=has_spare_attempts)
    result = check(design.require(the_application_hears_of_it, a_result_is_shown))
    assert result.outcome == "holds"
    assert [verdict.summary for verdict in result.verdicts[-3:]] == [
        "proved for all values, given what liveness assumes",
        "proved for all values without tool calls; the rest holds within the bounds",
        "proved for all values",
    ]


@on_each_step
def no_call_is_shown_running(c):
    return Frame("call", status="running") not in c.frames


def test_a_rule_about_the_frames_of_calls_is_left_to_the_search():
    verdict, _ = first_story(SMALL.require(no_call_is_shown_running))
    assert (verdict.name, verdict.exhaustive) == ("no_call_is_shown_running", "violated")


def allows_seven_attempts(s):
    return s.policy.max_attempts == 7


def test_such_a_rule_gets_no_verdict_while_a_row_is_beyond_the_search():
    rare = CLOSED.transition("start").but(name="rare", when=allows_seven_attempts)
    result = check(CLOSED.add(rare, before="start").require(a_result_is_shown))
    assert "transition rare" in result.beyond_search
    summary = result["a_result_is_shown"].summary
    assert summary.endswith(f"it does not reach {result.beyond_search[0]}")
