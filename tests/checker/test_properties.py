"""Every property can fail: a mistake that breaks it is found by each engine that takes it."""

import pytest
from broken_designs import BROKEN, BROKEN_RULES, BROKEN_TOOLS, also, without
from searching import (
    ONE_RECOVERY,
    proof_of,
    replayed,
    rules_named,
    search,
    search_with_tools,
    searched,
    stories,
)

from turnproof.model import DEFAULT
from turnproof.model.reply import restore_text
from turnproof.model.turn import note_successor
from turnproof.properties.explorer.bounds import extras_bounds, queue_bounds, spending_bounds
from turnproof.properties.language import is_provable
from turnproof.properties.subject import rules_of

LIVENESS = ("eventually_ends", "recovers_when_healed")


@pytest.mark.parametrize("name", [name for name in BROKEN if name not in LIVENESS])
def test_the_explorer_finds_the_mistake_and_so_does_z3(name):
    design = BROKEN[name]
    run = search(design, rules_named(design, name), stop_at_first=True)
    assert run.broken, f"the explorer found nothing against {name}"
    rule = next(rule for rule in run.broken if is_provable(rule))
    story = stories(run, [rule])[0]

    state, change = replayed(design, story)
    assert not rule.holds(state if rule.kind == "state" else change)

    state, change = replayed(design, proof_of(design, rule).story)
    assert not rule.holds(state if rule.kind == "state" else change)


@pytest.mark.parametrize("name", BROKEN_TOOLS)
def test_both_engines_find_a_mistake_in_the_call_machine(name):
    design = BROKEN_TOOLS[name]
    rules = [rule for rule in rules_named(design, name) if rule.kind == "call"]
    run = search_with_tools(design, rules)
    assert run.broken, f"the explorer found nothing against {name}"
    rule = next(rule for rule in run.broken if is_provable(rule))
    assert "call_tools" in [moment.name for moment in stories(run, [rule])[0].moments]
    assert proof_of(design, rule).story.moments[-1].change.breaks(rule)


@pytest.mark.parametrize(
    ("name", "rule", "design"),
    [
        ("asking_again_repeats_nothing", "loops_are_cut", DEFAULT.remove("decline_loop")),
        (
            "asking_again_repeats_nothing",
            "only_repeats_are_declined",
            DEFAULT.replace("decline_repeat", unless=()),
        ),
        ("completed_means_stored", "text_is_stored_once", without("cancel", restore_text)),
    ],
)
def test_z3_finds_a_mistake_about_a_repeat_or_a_late_stop(name, rule, design):
    [rule] = [each for each in rules_named(design, name) if each.name == rule]
    assert proof_of(design, rule).story.moments[-1].change.breaks(rule)


@pytest.mark.parametrize("name", BROKEN_RULES)
def test_both_engines_find_a_mistake_about_sub_agents_steering_or_spending(name):
    design = BROKEN_RULES[name]
    [rule] = [each for each in rules_of(design) if each.name == name]
    if name.startswith("steering"):
        bounds = queue_bounds(design)
    elif name.startswith(("tokens", "no_request", "nobody")):
        bounds = spending_bounds(design)
    else:
        bounds = extras_bounds(design)
    assert stories(searched(design, [rule], bounds, stop_at_first=True), [rule])
    assert proof_of(design, rule).story.moments[-1].change.breaks(rule)


def test_an_ending_that_leaves_a_call_without_a_result_breaks_calls_are_paired():
    design = DEFAULT.remove("drop_question")
    rules = rules_named(design, "calls_are_paired")
    story = stories(search_with_tools(design, rules), rules)[0]
    assert replayed(design, story)[0].turn.calls[-1].state == "awaiting_approval"


def test_a_retry_that_is_never_charged_goes_on_for_ever():
    design = BROKEN["eventually_ends"]
    rules = rules_named(design, "eventually_ends")
    found = stories(search(design, rules, **ONE_RECOVERY), rules)
    assert [story.faults for story in found[:2]] == [["crash"], ["stall"]]
    assert sorted(m.name for m in found[0].moments[-found[0].repeats :]) == [
        "allow",
        "crash",
        "wake",
    ]
    assert "this repeats for ever" in str(found[0])


def test_a_turn_that_nobody_drives_stays_unended_for_ever():
    design = BROKEN["always_driven"]
    rules = rules_named(design, "eventually_ends")
    (story,) = stories(search(design, rules, **ONE_RECOVERY), rules)
    assert (story.faults, story.repeats) == (["handover"], 0)
    assert "Nothing more is due" in str(story)


def test_a_design_that_never_retries_ends_every_turn_but_does_not_recover():
    design = BROKEN["recovers_when_healed"]
    ends, recovers = (rules_named(design, name) for name in LIVENESS)
    run = search(design, ends + recovers, **ONE_RECOVERY)
    assert stories(run, ends) == []
    story = stories(run, recovers)[0]
    assert story.faults == ["crash"]
    assert replayed(design, story)[0].turn.reason == "no_retries"


def name_a_stranger(s):
    s.turn.superseded_by = "nobody"


@pytest.mark.parametrize(
    ("name", "design", "rule", "faults"),
    [
        ("single_writer", DEFAULT.remove("refuse_overtaking"), "turns_run_in_order", "new_message"),
        (
            "no_skip_while_unanswered",
            also("supersede", name_a_stranger),
            "successors_exist",
            "supersede",
        ),
    ],
)
def test_a_mistake_between_turns_shows_with_two_messages(name, design, rule, faults):
    rules = [each for each in rules_named(design, name) if each.name == rule]
    story = stories(search(design, rules, messages=2, stop_at_first=True), rules)[0]
    assert faults in story.faults


def test_a_skip_is_judged_by_what_is_stored_and_not_by_its_reason():
    design = without("supersede", note_successor)
    rules = rules_named(design, "no_skip_while_unanswered")
    state, _ = replayed(design, stories(search(design, rules, stop_at_first=True), rules)[0])
    assert (state.turn.status, state.turn.reason) == ("superseded", "conversation_changed")
    assert state.unanswered
