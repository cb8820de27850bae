"""The rows that run around every transition are rows to all that reads a design."""

import pytest

from turnproof.model import DEFAULT, Event, Fired, Turn, step
from turnproof.properties.mutation.mutants import mutants
from turnproof.review.diff.edits import transition_edits
from turnproof.vetting import code_digest

STANDING = [row.name for row in (*DEFAULT.turn.prepare, *DEFAULT.turn.finalize)]


@pytest.mark.parametrize("name", STANDING)
def test_diff_mutate_and_the_fingerprint_see_each(name):
    without = DEFAULT.remove(name)
    assert [edit.name for edit in transition_edits(DEFAULT, without)] == [name]
    assert f"{name}: drop transition" in [mutant.edit for mutant in mutants(DEFAULT)]
    assert code_digest(without) != code_digest(DEFAULT)


def test_step_has_no_such_rule_of_its_own_and_journals_none():
    def restarted(design):
        turn, _ = step(Turn(), Event("wake"), 0, design=design)
        turn, effects = step(turn, Event("handover", lease=1, unasked=True), 0, design=design)
        return turn.free_restarts, [each.transition for each in effects if type(each) is Fired]

    assert restarted(DEFAULT) == (1, ["hand_over"])
    assert restarted(DEFAULT.remove("count_free_restart")) == (0, ["hand_over"])
