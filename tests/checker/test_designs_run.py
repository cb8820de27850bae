"""A design that passes must run. Each of these goes wrong on the runtime, and does not pass."""

from dataclasses import dataclass
from math import inf

import pytest
from oracle import fault_in_running
from oracle.scenes import SCENES
from searching import rules_named, search, search_with_tools, stories

from turnproof.model import DEFAULT, DesignError, Frame, Policy, Turn
from turnproof.model.batch import close_step
from turnproof.properties import check
from turnproof.properties.prover.extraction import TurnExtraction, extract
from turnproof.properties.prover.proofs import TurnProver
from turnproof.properties.spec.workers import timers_are_near


@dataclass(kw_only=True)
class Noting(Turn):
    note: str = ""
    older_note: str = ""


@dataclass(frozen=True, kw_only=True)
class Pausing(Policy):
    pause_ms: int = 60_000


def extended(row, update, design=DEFAULT):
    return design.replace(row, do=(*design.transition(row).do, update))


def renew_lease(s):
    s.turn.lease += 1


def note_attempt(s):
    s.turn.note = s.turn.attempt


def show_attempt(s):
    s.effects.append(Frame("meter", text=s.turn.attempt))


def show_meter(s):
    s.effects.append(Frame("meter", position=s.turn.attempt))


def wait_a_little_longer(s):
    s.turn.due_at_ms += s.now_ms + 100


def add_the_clock_when_tired(s):
    if s.turn.attempt > 5:
        s.turn.due_at_ms += s.now_ms


def pause_when_tired(s):
    if s.turn.attempt > 5:
        s.turn.due_at_ms += s.policy.pause_ms


def pause_in_other_units_when_tired(s):
    if s.turn.attempt > 5:
        s.turn.due_at_ms += s.policy.pause_ms * 1_000_000_000


def accept_anew(s):
    s.turn.accepted_at_ms += s.now_ms


def forget_batches(s):
    s.turn.batches = 0


def owe_archiving(s):
    s.turn.duty = "archive"


def note_text(s):
    s.turn.older_note, s.turn.note = s.turn.note, s.event.text


def note_cause(s):
    s.turn.older_note, s.turn.note = s.turn.note, s.event.name


def quote_note(s):
    s.effects.append(Frame("meter", reason=s.turn.older_note))


def close_step_first(s):
    close_step(s)
    if s.effects[-2] == Frame("reset"):
        s.effects.append(s.effects.pop(-2))


def quoting(note):
    design = extended("add_part", note, extended("add_text", note, DEFAULT.using(turn=Noting)))
    return design.replace("cancel", do=(quote_note, *DEFAULT.transition("cancel").do))


def pausing(pause):
    return extended("back_off", pause, DEFAULT.using(policy=Pausing))


def fault_with(scene, design):
    return fault_in_running(design, [each for each in SCENES if each.name == scene]) or "none"


def rules_broken(design, name, searching=lambda *given: search(*given, stop_at_first=True)):
    rules = rules_named(design, name)
    graph = searching(design, rules)
    return [rule.name for rule in rules if stories(graph, [rule])]


def proof_of_timers(design):
    (rule,) = timers_are_near.rules
    return TurnProver(TurnExtraction(design, [rule]), inf).decide([rule])[rule]


def test_a_lease_that_is_raised_in_mid_stream_fails():
    design = extended("open_stream", renew_lease)
    assert "stranded" in fault_with("a plain reply", design)
    assert rules_broken(design, "single_writer") == ["a_worker_keeps_its_lease"]


def test_a_record_that_cannot_be_read_back_is_refused():
    design = extended("open_stream", note_attempt, DEFAULT.using(turn=Noting))
    assert "note must be str" in fault_with("a plain reply", design)
    with pytest.raises(DesignError, match="open_stream sets note to a int"):
        check(design, fail_fast=True)


def test_a_frame_that_cannot_be_stored_is_refused():
    design = extended("open_stream", show_attempt)
    assert "cannot write" in fault_with("a plain reply", design)
    with pytest.raises(DesignError, match="gives a Frame a text of type int"):
        check(design, fail_fast=True)


def test_a_row_whose_name_the_journal_would_split_is_refused():
    row = DEFAULT.transition("open_stream").but(name="my row")
    design = DEFAULT.add(row, before="open_stream")
    assert "the journal does not replay" in fault_with("a plain reply", design)
    with pytest.raises(DesignError, match="my row has a name that is not one word"):
        check(design, fail_fast=True)


def test_a_retry_that_is_due_in_57_years_fails():
    design = extended("back_off", wait_a_little_longer)
    assert "waits for 20,833 days" in fault_with("a transient error", design)
    assert rules_broken(design, "always_driven") == ["timers_are_near"]


@pytest.mark.parametrize(
    ("pause", "why"),
    [
        (pause_in_other_units_when_tired, "more than ten years ahead"),
        pytest.param(add_the_clock_when_tired, "back_off adds up", marks=pytest.mark.thorough),
    ],
)
def test_a_far_timer_beyond_the_search_is_not_proved_near(pause, why):
    assert "waits for" in fault_with("a long outage", pausing(pause))
    proof = proof_of_timers(pausing(pause))
    assert proof.status == "unknown"
    assert why in proof.why


@pytest.mark.thorough
def test_a_pause_from_the_policy_is_proved_near():
    assert fault_with("a long outage", pausing(pause_when_tired)) == "none"
    assert proof_of_timers(pausing(pause_when_tired)).status == "proved"


def test_moving_the_time_of_acceptance_is_refused():
    design = extended("interrupt", accept_anew)
    assert "waits for 20,833 days" in fault_with("a transient error", design)
    with pytest.raises(DesignError, match=r"sets `turn\.accepted_at_ms`"):
        check(design, fail_fast=True)


def test_an_ending_that_forgets_the_batches_fails():
    design = extended("cancel", forget_batches)
    assert "cannot write" in fault_with("a cancel in a tool call", design)
    assert rules_broken(design, "calls_are_paired", search_with_tools) == ["batches_are_counted"]


def test_a_frame_after_the_end_fails():
    design = extended("complete", show_meter)
    assert "not the last frame" in fault_with("a plain reply", design)
    assert rules_broken(design, "ending_is_announced") == ["end_is_the_last_frame"]


def test_a_duty_after_the_outcome_fails():
    design = extended("deliver_outcome", owe_archiving)
    assert "stranded" in fault_with("a plain reply", design)
    assert rules_broken(design, "ending_is_announced") == ["only_the_outcome_is_owed"]


@pytest.mark.thorough
def test_a_reset_after_its_step_fails():
    design = DEFAULT.replace("act", do=(close_step_first, *DEFAULT.transition("act").do[1:]))
    assert "its text is" in fault_with("a tool call in a retry", design)
    assert rules_broken(design, "completed_means_stored", search_with_tools) == [
        "a_reset_comes_before_the_step"
    ]


def test_the_models_text_cannot_reach_a_reason_through_fields():
    assert "only SQLite" in fault_with("a cancel in mid-stream", quoting(note_text))
    with pytest.raises(DesignError, match=r"`turn\.older_note` can hold the event's text"):
        extract(quoting(note_text), [])


@pytest.mark.thorough
def test_a_reason_may_come_from_a_field_that_holds_no_such_text():
    assert fault_in_running(quoting(note_cause)) is None
    paths = extract(quoting(note_cause), []).paths
    assert any("cancel" in path.fired for path in paths)
