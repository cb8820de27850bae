"""Holds in an outage, and timeouts and notices of approvals: each rule fails on a mistake."""

import pytest
from broken_designs import also, without
from searching import proof_of, rules_named, searched, stories, unhandled

from turnproof.model import DEFAULT, Transition
from turnproof.model.outage import charge_probe, forget_hold
from turnproof.model.table import refuse
from turnproof.model.watch import settle_notice
from turnproof.properties.explorer.bounds import outage_bounds, timeout_bounds
from turnproof.properties.spec.endings import failed_attempts_say_so
from turnproof.properties.spec.outages import holds_are_chosen
from turnproof.properties.spec.watch import nothing_expires_early


def expired(s):
    return s.event.expired


def ask_anew(s):
    s.turn.asked_at_ms = 0


def wait_a_day(s):
    s.turn.due_at_ms += 86_400_000


def search(design, rules, bounds):
    return searched(design, rules, bounds(design), stop_at_first=True)


HOLDING, WAITING = "outage_is_waited_out", "waiting_is_watched"
MISTAKES = {
    "held_time_is_counted": (HOLDING, without("step_back", charge_probe)),
    "holds_end_on_time": (HOLDING, DEFAULT.remove("stop_holding")),
    "a_held_turn_rests": (HOLDING, also("hold_back", wait_a_day)),
    "timeouts_run_from_the_request": (WAITING, also("keep_waiting", ask_anew)),
    "nothing_expires_early": (WAITING, DEFAULT.remove("refuse_early_expiry")),
    "no_approval_is_late": (WAITING, DEFAULT.remove("refuse_late_approval")),
    "a_timeout_is_not_a_denial": (WAITING, DEFAULT.replace("deny_overdue", reason="user_denied")),
    "a_notice_is_owed_until_delivered": (WAITING, without("deliver_notice", settle_notice)),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_the_search_finds_the_mistake(name):
    subject, design = MISTAKES[name]
    [rule] = [rule for rule in rules_named(design, subject) if rule.name == name]
    run = search(design, [rule], outage_bounds if subject == HOLDING else timeout_bounds)
    assert stories(run, [rule])[0].moments[-1].change.breaks(rule)


@pytest.mark.parametrize(
    ("row", "subject"),
    [
        pytest.param("refuse_holding", holds_are_chosen, marks=pytest.mark.thorough),
        ("refuse_early_expiry", nothing_expires_early),
    ],
)
def test_z3_misses_no_refusal(row, subject):
    [rule] = subject.rules
    assert proof_of(DEFAULT.remove(row), rule).story.moments[-1].change.breaks(rule)


@pytest.mark.parametrize("ending", ["skipped", "exhausted"])
def test_an_incident_that_an_outage_ends_is_logged_as_failed(ending):
    [rule] = failed_attempts_say_so.rules
    run = search(DEFAULT.replace("outage_outlasts", dest=ending), [rule], outage_bounds)
    assert stories(run, [rule])[0].moments[-1].change.breaks(rule)


def test_a_hold_that_is_forgotten_at_each_probe_may_last_for_ever():
    design = also("resume_retry", forget_hold)
    rules = rules_named(design, "eventually_ends")
    [story] = stories(search(design, rules, outage_bounds), rules)
    assert "outage" in [moment.name for moment in story.moments[-story.repeats :]]


def test_no_person_is_assumed_to_decide_a_call_that_has_a_timeout():
    design = DEFAULT.add(
        Transition("wait_on", on="deny", source="waiting", when=expired, do=refuse)
    )
    rules = rules_named(design, "eventually_ends")
    run = searched(design, rules, timeout_bounds(design))
    assert "The timer of an approval fires." in str(next(unhandled(run)))
    assert "for ever" in stories(run, rules)[0].sequel
