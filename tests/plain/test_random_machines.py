"""Verdicts on random machines and Specs, against firing the real machine.

`python benchmarks/random_machines.py --show SEED` prints one.
"""

from collections import Counter

import pytest
from random_machines.oracle import Oracle, leaves
from random_machines.plans import FLAT, NESTED, Plan
from random_machines.trials import loaded, trial

from turnproof.properties import explore

SEEDS = range(30, 130)


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machines")
    return [trial(seed, folder) for seed in SEEDS]


def test_no_fault_of_the_real_machine_passes(trials):
    assert {each.seed: each.wrong_passes for each in trials if each.wrong_passes} == {}


def test_no_alarm_is_false(trials):
    assert {each.seed: each.false_alarms for each in trials if each.false_alarms} == {}


def test_most_get_a_verdict_and_the_oracle_sees_both_sides(trials):
    outcomes = Counter(each.outcome for each in trials)
    assert outcomes["holds"] + outcomes["violated"] > 0.9 * len(trials)
    said = {fact for each in trials for fact in each.faults.items()}
    assert all({(name, True), (name, False)} <= said for name, _ in said)


def test_the_seeds_cover_every_class_and_feature():
    plans = list(map(Plan, SEEDS))
    assert {plan.kind for plan in plans} == {*FLAT, *NESTED}
    features = {name for plan in plans for name in plan.features}
    assert features == {"Error", "Retry", "Timeout", "AsyncTimeout", "Volatile", "Tags"}


@pytest.mark.parametrize("seed", range(0, 24, 2))
def test_explore_gives_the_moves_of_the_real_machine(seed, tmp_path):
    plan = Plan(seed)
    firings = Oracle(plan, loaded(plan, tmp_path)).real.explore().firings
    real = {(*leaves(f.before.state), "to", *leaves(f.after.state)) for f in firings if f.trail}

    graph = explore(loaded(plan, tmp_path).factory)

    at = {node: leaves(states) for node, states in graph.nodes(data="states")}
    moves = {(*at[a], "to", *at[b]) for a, b in graph.edges()}
    stays = {(*here, "to", *here) for here in at.values()}
    assert moves - stays == real - stays
