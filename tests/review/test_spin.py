"""SPIN, as an independent witness: it must find the explorer's states and the same verdicts."""

import re
import shutil
import subprocess
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter
from types import SimpleNamespace

import pytest

from turnproof.checker.search import Graph
from turnproof.model import DEFAULT, DesignError, Policy, Turn
from turnproof.properties import always, load_design
from turnproof.properties.explorer.abstraction import LEAP_MS
from turnproof.review.export.bounded import SHORT_LEAP_MS, UNHANDLED, BoundedTurn
from turnproof.review.export.names import plain
from turnproof.review.export.promela import Program, promela
from turnproof.review.unfolding import states_in

needs_spin = pytest.mark.skipif(
    not (shutil.which("spin") and shutil.which("gcc")), reason="needs spin and gcc"
)


def spin(text, folder, *options):
    (folder / "model.pml").write_text(text)
    command = ["spin", *options, "model.pml"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600).stdout


def witnessed(text, folder):
    """Every state that SPIN reaches, and every rule that it finds broken."""
    output = spin(text, folder, "-DSHOW_STATES", "-run", "-O0", "-DPRINTF", "-c0")
    assert "Search not completed" not in output and "too small" not in output
    lines = (line for line in output.splitlines() if line.startswith(" turn_state="))
    states = {tuple(pair.partition("=")[2] for pair in line.split()) for line in lines}
    assert f" {len(states)} states, stored" in output
    return states, set(re.findall(r"assertion violated (\w+)", output))


def explored(model):
    """The same two sets from the explorer, in SPIN's spelling."""
    run = Graph(model.explored).grow()
    values_in = attrgetter(*(var[1] for var in model.initial))

    @cache
    def spelt(value):
        if isinstance(value, str):
            return f"text_{plain(value)}"
        return str(SHORT_LEAP_MS if value == LEAP_MS else int(value))

    def state(number):
        [s], world = states_in(run, number), SimpleNamespace(newer_message=run.states[number][2])
        owners = SimpleNamespace(turn=s.turn, seen=s.seen, policy=s.policy, world=world)
        return tuple(map(spelt, values_in(owners)))

    states = set(map(state, range(len(run.states))))
    assert len(states) == len(run.states)
    broken = [model.rules.get(rule, UNHANDLED) for rule in run.broken]
    return states, {"__".join(names) for names in broken}


@pytest.fixture(scope="module")
def default():
    model = BoundedTurn(DEFAULT)
    return model, str(Program(model))


@needs_spin
@pytest.mark.thorough
@pytest.mark.parametrize("compiler", [["-O0"], []])
def test_spins_own_limits_let_it_search_the_default_design_to_the_end(default, compiler, tmp_path):
    model, text = default
    output = spin(text, tmp_path, "-run", *compiler)
    assert "errors: 0" in output and "too small" not in output
    assert re.search(r"invalid end states\s+\+", output)
    assert f" {len(Graph(model.explored).grow().states)} states, stored" in output


@needs_spin
def test_spin_reaches_the_very_states_of_the_default_design(default, tmp_path):
    states, broken = witnessed(default[1], tmp_path)
    assert (states, broken) == explored(default[0])
    assert not broken


@needs_spin
@pytest.mark.thorough
def test_spin_finds_the_same_states_and_violations_in_think(tmp_path):
    model = BoundedTurn(load_design("think-0.15"))
    states, broken = witnessed(str(Program(model)), tmp_path)
    assert (states, broken) == explored(model)
    assert "no_skip_while_unanswered__skips_leave_nobody_waiting" in broken


@dataclass(slots=True, kw_only=True)
class Counted(Turn):
    left: int = 0
    right: int = 1


@dataclass(frozen=True, kw_only=True)
class Frugal(Policy):
    max_attempts: int = 1
    max_recoveries: int = 0


def swap_and_divide(s):
    """Needs both updates at once, and division that rounds down as Python's does."""
    s.turn.left, s.turn.right = (s.turn.right - 4) // 2, (s.turn.left - 1) % 3


def a_day_old(s):
    return s.now_ms - s.turn.accepted_at_ms > 86_400_000


@always
def left_is_not_negative(s):
    return s.turn.left >= 0


@needs_spin
def test_spin_follows_a_design_with_its_own_fields_words_and_faults(tmp_path):
    odd = '*/ "%s\\ é'
    limit = DEFAULT.transition("exhaust_time").but(
        name=odd.replace(" ", ""), when=a_day_old, reason=odd
    )
    design = (
        DEFAULT.using(turn=Counted, policy=Frugal)
        .named(odd)
        .add(limit)
        .replace("open_stream", do=swap_and_divide)
        .remove("overrun")
        .require(left_is_not_negative)
    )
    model = BoundedTurn(design)
    states, broken = witnessed(str(Program(model)), tmp_path)
    assert (states, broken) == explored(model)
    assert broken == {"left_is_not_negative__left_is_not_negative", "events__are_handled"}


def test_a_duration_that_32_bits_cannot_hold_is_refused():
    def a_month_old(s):
        return s.now_ms - s.turn.accepted_at_ms > 30 * 86_400_000

    start = DEFAULT.transition("start").but(when=a_month_old)
    tiny = replace(DEFAULT, turn=replace(DEFAULT.turn, transitions=(start,)))
    with pytest.raises(DesignError, match=r"32 bits.*2,592,000,000"):
        promela(tiny)


def test_arithmetic_that_would_overflow_is_refused():
    def thrice_as_late(s):
        return s.turn.accepted_at_ms * 3 > s.now_ms

    start = DEFAULT.transition("start").but(when=thrice_as_late)
    tiny = replace(DEFAULT, turn=replace(DEFAULT.turn, transitions=(start,)))
    with pytest.raises(DesignError, match=r"32 bits.*arithmetic"):
        promela(tiny)
