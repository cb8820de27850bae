"""Faults at every commit. TURNPROOF_SEEDS=100-200 tries other seeds than the usual few."""

import logging
import os
import random

import pytest
from controlled import FAULTS
from simulation import simulate


def seeds(usual):
    """Of the usual ones, the second half is for `--thorough`."""
    first, _, last = os.environ.get("TURNPROOF_SEEDS", usual).partition("-")
    numbers = range(int(first), int(last or first) + 1)
    spare = () if "TURNPROOF_SEEDS" in os.environ else numbers[(len(numbers) + 1) // 2 :]
    return [pytest.param(n, marks=[pytest.mark.thorough] * (n in spare)) for n in numbers]


@pytest.fixture(autouse=True)
def no_surprise_is_logged(caplog):
    caplog.set_level(logging.ERROR)
    yield
    expected = ("cannot write", "could not hand turns over", "permanent_error", "is set aside")
    errors = [record.getMessage() for record in caplog.get_records("call")]
    assert [error for error in errors if not any(text in error for text in expected)] == []


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("seed", seeds("1-2"))
def test_every_message_ends_visibly_whichever_commit_a_fault_hits(new_store, stride, seed, fault):
    size = {"messages": 3, "workers": 1 + seed % 2}
    commits = simulate(new_store(), seed, lambda _: None, "no fault", **size).commits
    assert commits > 15
    for at in range(1 + 7 * FAULTS.index(fault) % stride, commits + 1, stride):
        run = simulate(new_store(), seed, {at: fault}.get, f"{fault} commit {at}", **size)
        assert run.faults == [fault] or run.commits >= commits - 2  # the last are sign-offs


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("seed", seeds("1"))
def test_no_effect_is_repeated_whichever_commit_a_fault_hits(new_store, stride, seed, fault):
    size = {"messages": 2, "workers": 1 + seed % 2, "tools": True}
    commits = simulate(new_store(), seed, lambda _: None, "tools, no fault", **size).commits
    for at in range(1 + 7 * FAULTS.index(fault) % stride, commits + 1, stride):
        run = simulate(new_store(), seed, {at: fault}.get, f"tools, {fault} commit {at}", **size)
        assert run.faults == [fault] or run.commits >= commits - 2


@pytest.mark.parametrize("tools", [False, True])
@pytest.mark.parametrize("seed", seeds("1-6"))
def test_every_message_ends_visibly_in_a_storm_of_faults(store, seed, tools):
    rng = random.Random(seed)

    def storm(commit):
        return rng.choice(FAULTS) if commit < 150 and rng.random() < 0.25 else None

    size = {"messages": 6, "workers": 1 + seed % 3, "tools": tools}
    assert simulate(store, seed, storm, f"a storm, {tools=}", **size).faults
