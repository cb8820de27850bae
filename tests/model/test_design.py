"""Editing the tables."""

import pytest

from turnproof.model import DEFAULT, DesignError, Event, Fired, Refused, Transition, Turn, step
from turnproof.model.turn import END


def is_late(s):
    return s.now_ms > 1_000


EXPIRE = Transition(
    "expire", on="wake", source="queued", dest="failed", when=is_late, reason="expired", do=END
)


def fired(design, now_ms, **facts):
    _, effects = step(Turn(), Event("wake", **facts), now_ms, design=design)
    return [effect.transition for effect in effects if isinstance(effect, Fired)]


def test_an_added_row_is_tried_before_the_row_that_it_competes_with():
    design = DEFAULT.add(EXPIRE)
    assert (fired(design, 1_000), fired(design, 1_001)) == (["start"], ["expire"])


def test_an_added_row_is_still_protected_by_the_refusals():
    with pytest.raises(Refused, match="refuse_overtaking"):
        fired(DEFAULT.add(EXPIRE), 1_001, blocked=True)


def test_before_puts_a_row_exactly_where_it_is_told():
    design = DEFAULT.add(EXPIRE, before="refuse_overtaking")
    assert fired(design, 1_001, blocked=True) == ["expire"]


def test_a_row_joins_the_machine_that_has_its_states():
    row = Transition("lapse", on="wake", source="scheduled", dest="failed", when=is_late)
    assert row in DEFAULT.add(row).incident.transitions
    assert EXPIRE in DEFAULT.add(EXPIRE).turn.transitions


def test_a_row_that_fits_two_machines_must_say_where_it_goes():
    row = Transition("mourn", on="outcome_delivered", source="failed")
    with pytest.raises(DesignError, match=r"mourn fits the incident and the turn .* before="):
        DEFAULT.add(row)
    assert row in DEFAULT.add(row, before="deliver_outcome").turn.transitions


def test_replace_changes_the_named_columns_and_keeps_the_rest_and_the_order():
    design = DEFAULT.replace("start", unless=is_late)
    assert design.transition("start").unless == (is_late,)
    assert design.replace("start", unless=()).transitions == DEFAULT.transitions
    with pytest.raises(Refused):
        fired(design, 1_001)


def test_remove_undoes_add():
    assert DEFAULT.add(EXPIRE).remove("expire").transitions == DEFAULT.transitions


def test_an_edit_leaves_its_parent_alone_even_after_both_have_run():
    assert fired(DEFAULT, 1_001) == ["start"]
    assert fired(DEFAULT.add(EXPIRE), 1_001) == ["expire"]
    assert fired(DEFAULT, 1_001) == ["start"]


@pytest.mark.parametrize(
    ("columns", "complaint"),
    [
        ({"dest": "faild"}, "expire: the turn machine has no state 'faild'; did you mean 'failed'"),
        ({"source": ("queued", "opne")}, "no state 'opne'; did you mean 'open'"),
        ({"dest": "skipped"}, "expire: the .* machine has no state"),
        ({"on": "wakes"}, "no event 'wakes'; did you mean 'wake'"),
        ({"on": ()}, "expire: a transition needs an event"),
        ({"name": "start"}, "two transitions are named 'start'"),
        ({"when": lambda s: True}, "expire: guards and updates must be named functions"),
        ({"do": "announce"}, "must be named functions.*'announce'"),
    ],
)
def test_a_faulty_row_is_refused_when_it_is_added(columns, complaint):
    with pytest.raises(DesignError, match=complaint):
        DEFAULT.add(EXPIRE.but(**columns))


def test_an_edit_of_something_that_is_not_there_suggests_what_is():
    with pytest.raises(DesignError, match="no transition 'strat'; did you mean 'start'"):
        DEFAULT.remove("strat")
    with pytest.raises(DesignError, match="no transition 'strat'"):
        DEFAULT.add(EXPIRE, before="strat")
    with pytest.raises(DesignError, match="no column 'unles'; did you mean 'unless'"):
        DEFAULT.replace("start", unles=is_late)
