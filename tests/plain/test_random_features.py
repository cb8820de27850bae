"""Verdicts on random Specs with collections, clocks, outside calls, races and crashes.

`python benchmarks/random_specs.py --show SEED` prints one.
"""

import pytest
from random_specs.trials import trial
from random_specs.writing import FEATURES

SEEDS = (0, 1, 12, 13, 4, 5, 156, 7, 8, 9)  # The last digit picks the feature.


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specs")
    return [trial(seed, folder) for seed in SEEDS]


def test_nothing_that_a_real_run_breaks_passes(trials):
    assert {each.seed: each.wrong_passes for each in trials if each.wrong_passes} == {}


def test_no_alarm_is_false(trials):
    assert any(each.oracle.is_exhaustive for each in trials)
    assert {each.seed: each.false_alarms for each in trials if each.false_alarms} == {}


def test_each_feature_has_both_verdicts(trials):
    names = {feature.name for feature in FEATURES}
    assert {each.feature for each in trials if each.said("holds")} == names
    assert {each.feature for each in trials if each.said("violated") - each.unconfirmed} == names
