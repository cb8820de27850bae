"""Parts, inherited steps, an empty second try and a decision's text: each rule can fail."""

import pytest
from broken_designs import also, without
from oracle import fault_of, replays
from searching import proof_of, searched, stories

from turnproof.model import DEFAULT, CallModel, Frame, Transition
from turnproof.model.batch import never_started, show_inherited, start_calls
from turnproof.model.reply import append_part, has_answer
from turnproof.model.table import refuse
from turnproof.properties import check
from turnproof.properties.explorer.bounds import extras_bounds
from turnproof.properties.language import HANDLED
from turnproof.properties.subject import rules_of

RULES = {rule.name: rule for rule in (*rules_of(DEFAULT), HANDLED)}


def count_as_text(s):
    s.turn.has_text = True


def forget_parts(s):
    s.turn.has_parts = False


def clear_parts(s):
    s.effects.append(Frame("reset_parts"))


def count_a_step(s):
    s.turn.batches += 1


def any_second_try(s):
    return has_answer(s) or s.before.kind == "retry"


def any_earlier_text(s):
    return has_answer(s) or s.event.earlier_text


def on_earlier_text(s):
    return s.event.earlier_text


def show_without_text(s):
    s.effects.append(Frame("call", "", s.call.state, s.call.reason, s.position))


def answering(design, guard, rows=("no_incident", "resolve", "complete")):
    for name in rows:
        design = design.replace(name, when=guard)
    return design


DEAF = Transition("deaf", on="finish", source="open", when=on_earlier_text, do=refuse)
# A rule, a design that breaks it, and what the oracle says of that, if it looks.
MISTAKES = [
    ("parts_are_stored_once", also("add_part", append_part), "parts on screen"),
    ("a_part_is_no_answer", also("add_part", count_as_text), None),
    ("abandoned_parts_are_dropped", also("hand_over", forget_parts), "parts on screen"),
    ("abandoned_parts_are_dropped", also("resume_continue", clear_parts), "parts on screen"),
    ("inherited_steps_are_kept", without("inherit_calls", show_inherited), "not simply stored"),
    ("inherited_calls_never_run", also("inherit_calls", start_calls), None),
    ("inheriting_is_free", also("inherit_calls", count_a_step), "paid for"),
    ("only_a_new_turn_inherits", without("inherit_calls", never_started), "has started inherits"),
    ("completed_is_answered", answering(DEFAULT, any_second_try), "without an answer"),
    ("completed_is_answered", answering(DEFAULT, any_earlier_text), "without an answer"),
    ("each_change_is_shown", DEFAULT.replace("deny", do=show_without_text), None),
    ("events_are_handled", DEFAULT.remove("inherit_calls"), "inherit is refused"),
    ("events_are_handled", DEFAULT.remove("add_part"), "part is refused"),
    ("events_are_handled", DEFAULT.add(DEAF), "finish is refused"),
]


@pytest.mark.parametrize(("name", "design", "fault"), MISTAKES, ids=[m[0] for m in MISTAKES])
def test_the_search_and_the_oracle_find_the_mistake(name, design, fault):
    rule = RULES[name]
    run = searched(design, [rule], extras_bounds(design))
    assert replays(design, stories(run, [rule])[0])
    if fault:
        assert fault in next(filter(None, (fault_of(design, seed) for seed in range(10))), "none")


@pytest.mark.parametrize(
    "at", [at if at == 7 else pytest.param(at, marks=pytest.mark.thorough) for at in range(14)]
)
def test_z3_finds_the_mistake_alone(at):
    name, design, _ = MISTAKES[at]
    assert replays(design, proof_of(design, RULES[name]).story)


def own_answer(s):
    return s.before.has_text and (s.before.state == "streaming" or s.before.kind == "continue")


def own_call(s):
    s.turn.calls = ()
    s.effects.append(CallModel(s.turn.kind, s.turn.lease))


def unaware():
    """As a team would have written it before there were parts, or earlier text."""
    design = answering(DEFAULT, own_answer, ["complete"])
    for name in ("start", "resume_retry"):
        updates = design.transition(name).do
        design = design.replace(
            name, do=[own_call if each.__name__ == "call_model" else each for each in updates]
        )
    return design


def test_a_design_with_its_own_answer_and_model_call_breaks_no_rule():
    design = unaware()
    run = searched(design, rules_of(design), extras_bounds(design))
    assert not run.broken


@pytest.mark.thorough
def test_that_design_is_proved():
    assert check(unaware()).outcome == "holds"
