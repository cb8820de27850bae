"""The classics have the numbers of states that examples/classics.py cites."""

import runpy
from pathlib import Path

import pytest

from turnproof.properties import check

CLASSICS = runpy.run_path(str(Path(__file__).parents[2] / "examples/classics.py"))


@pytest.mark.parametrize(
    ("name", "states", "broken"),
    [
        ("transaction_commit", 34, []),
        ("three_managers", 288, []),
        ("five_managers", 8_832, []),
        pytest.param("six_managers", 50_816, [], marks=pytest.mark.thorough),
        ("die_hard", 16, ["never_four_gallons"]),
        ("hour_clock", 12, []),
        ("alternating_bit", 240, []),
        ("weakly_fair_alternating_bit", 240, ["each_value_arrives"]),
    ],
)
def test_a_classic_has_its_published_states_and_verdicts(name, states, broken):
    result = check(CLASSICS[name])
    assert result.states == states
    not_held = {each.name: each.outcome for each in result.verdicts if each.outcome != "holds"}
    assert not_held == dict.fromkeys(broken, "violated")


def test_the_jugs_are_solved_in_six_moves():
    solution = check(CLASSICS["die_hard"])["never_four_gallons"].counterexamples[0]
    assert len(solution.steps) == 6
