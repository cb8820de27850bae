"""The check against an oracle, on designs that nobody tuned it to.

benchmarks/random_designs.py does the same for many more seeds, and shows a seed's design.
"""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from oracle import fault_in_running, fault_of, replays
from random_designs import generated, source

from turnproof.model import DEFAULT, DesignError, Event, Policy, Transition, Turn, step
from turnproof.properties import check, load_design

STALE_TURNS = Path(__file__).parents[2] / "examples/stale_turns.py"
PASSING_SEED = 180
SLICE = [  # of seeds that are quick to check
    *(56, 64, 104, 121, 125),
    *(pytest.param(seed, marks=pytest.mark.thorough) for seed in (*range(6), 196)),
]


def long_delay(s):
    return s.event.delay_ms > 60_000


def many_attempts(s):
    return s.turn.attempt > 3


def late_in_batch(s):
    return s.position > 3


def idled_a_while(s):
    return s.turn.incident == "scheduled" and s.turn.idle_ms > 2_000


def within_the_hour(s):
    return s.turn.incident == "scheduled" and s.now_ms < s.turn.last_attempt_at_ms + 3_600_000


def wake_in_a_second(s):
    s.turn.due_at_ms = s.now_ms + 1_000


def forgive(s):
    s.turn.attempt = min(s.turn.attempt, 4)


def snoozing(guard):
    hold = Transition("hold", on="wake", source="scheduled", when=guard)
    snooze = hold.but(name="snooze", source="recovering", do=wake_in_a_second)
    return DEFAULT.add(hold).add(snooze)


FAULTY = {
    "allow is refused": DEFAULT.replace("schedule", unless=long_delay),
    "never ends": snoozing(idled_a_while),
    "despite max_attempts_exceeded": DEFAULT.replace(
        "plan_retry", do=(*DEFAULT.transition("plan_retry").do, forgive)
    ),
    "max_attempts_exceeded without cause": DEFAULT.add(
        DEFAULT.transition("exhaust_attempts").but(name="exhaust_early", when=many_attempts),
        before="abort",
    ),
    "without approval": DEFAULT.replace("ask_approval", unless=late_in_batch),
    "runs twice": DEFAULT.replace("run_again", when=late_in_batch),
    "stale": DEFAULT.remove("refuse_stale_write"),
    "without an answer": load_design(f"{STALE_TURNS}:wrong"),
}
CORRECT = {
    "default": DEFAULT,
    "own limit": load_design(f"{STALE_TURNS}:right"),
    "thousands of snoozes": snoozing(within_the_hour),
}


def test_a_seed_fixes_the_design():
    assert [source(seed) for seed in range(50)] == [source(seed) for seed in range(50)]


def test_designs_load_and_differ_from_the_default(tmp_path):
    for seed in range(200):
        assert generated(seed, tmp_path).tables != DEFAULT.tables


@pytest.mark.parametrize("name", CORRECT)
def test_the_oracle_passes_a_correct_design(name):
    assert fault_of(CORRECT[name], seed=0) is None


@pytest.mark.parametrize("fault", FAULTY)
def test_the_oracle_finds_a_known_fault(fault):
    assert fault in (fault_of(FAULTY[fault], seed=0) or "none")


def test_only_a_true_story_replays():
    def story(change):
        wake = SimpleNamespace(
            turn=0, event=Event("wake"), now_ms=9, policy=Policy(), change=change
        )
        return SimpleNamespace(accepted_at_ms=(5,), moments=(wake,))

    before = Turn(accepted_at_ms=5)
    after, effects = step(before, Event("wake"), 9)
    true = {"before": before, "after": after, "effects": effects}
    assert replays(DEFAULT, story(SimpleNamespace(**true)))
    assert not replays(DEFAULT, story(None))
    for lie in ({"after": replace(after, lease=2)}, {"effects": effects[1:]}):
        assert not replays(DEFAULT, story(SimpleNamespace(**true | lie)))


@pytest.mark.parametrize("seed", SLICE)
def test_the_check_passes_no_faulty_design_and_tells_true_stories(seed, tmp_path):
    design = generated(seed, tmp_path)
    try:
        result = check(design, fail_fast=True)
    except DesignError:
        return  # a refusal is no pass
    if fault := fault_of(design, seed) or fault_in_running(design):
        assert result.outcome != "holds", f"{fault}\n\n{source(seed)}"
    stories = [story for verdict in result.verdicts for story in verdict.counterexamples]
    for story in stories:
        assert replays(design, story), f"{story}\n\n{source(seed)}"


@pytest.mark.thorough
def test_a_random_design_that_passes_runs(tmp_path):
    design = generated(PASSING_SEED, tmp_path)
    assert check(design, fail_fast=True).outcome == "holds"
    assert fault_in_running(design) is None
