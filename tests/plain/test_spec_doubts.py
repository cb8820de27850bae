"""What cannot be followed gets no verdict. Each of these would otherwise be a wrong pass."""

import inspect
import itertools
import os
import random
import time
from functools import cache

import pytest
from specs import TICK, Counter, checked, counter, summary
from transitions import Machine, State
from transitions.extensions import AsyncMachine
from transitions.extensions.states import add_state_features

from turnproof.properties import Spec, always, check, eventually, on_each_step

SEEN = []
TICKS = 0
NUMBERS = itertools.count()


@always
def anything(_):
    return True


@always
def stays_in_a(m):
    return m.state == "a"


class Rich(Counter):
    made = 0

    def __init__(self, rows, **options):
        super().__init__(rows, **options)
        self.clock, self.dice = time.process_time, random.Random(0)

    @property
    def now(self):
        return time.process_time()


def in_a_class(self):
    type(self).made += 1


def in_a_global_list(self):
    SEEN.append(self.n)


def in_a_global(self):
    global TICKS
    TICKS += 1


def in_a_default(self, seen=[]):  # noqa: B006
    seen.append(1)


def in_a_function(self):
    in_a_function.calls = 1


def in_an_iterator(self):
    self.n = next(NUMBERS)


def in_the_machine(self):
    self.machine.add_transition("jump", "a", "b")


def in_a_transition(self):
    self.machine.get_transitions("tick")[0].dest = "b"


def by_the_processor(self):
    self.n = int(time.process_time() < 0)


def by_a_stored_clock(self):
    self.n = int(self.clock() < 0)


def by_chance(self):
    self.n = int(random.random() < 1e-9)


def by_stored_dice(self):
    self.n = int(self.dice.random() < 1e-9)


def by_the_environment(self):
    self.n = len(os.environ.get("NO_SUCH", ""))


def by_an_import(self):
    import time  # noqa: F401


def raising(self):
    raise ValueError("no")


def with_bump(bump, base=Rich):
    return type("Model", (base,), {"bump": bump})


def last_line_of(function):
    lines, first = inspect.getsourcelines(function)
    return f"{function.__name__} (test_spec_doubts.py:{first + len(lines) - 1})"


HIDING = [f for name, f in globals().items() if name.startswith(("in_", "by_"))]


@pytest.mark.parametrize("bump", HIDING)
def test_what_is_beyond_the_state_gets_no_verdict_and_its_line(bump):
    assert summary(counter(with_bump(bump)), anything).startswith(
        f"no verdict: {last_line_of(bump)} "
    )
    assert (SEEN, TICKS) == ([], 0)


@cache
def remembered(_):
    return 0


@pytest.mark.parametrize(
    ("bump", "why"),
    [
        (lambda self: getattr(self, "no" + self.state[:0] + "w"), "uses "),
        (lambda self: self.now, "now (test_spec_doubts.py"),
        (remembered, "uses bump"),
    ],
)
def test_roundabout_ways(bump, why):
    told = summary(counter(with_bump(bump)), anything)
    assert told.startswith("no verdict") and why in told


def test_a_violation_is_still_shown_beside_hidden_state_but_none_is_made_up():
    def bump(self):
        SEEN.append(1)
        self.n += 1

    @always
    def small(m):
        return m.n < 3

    @always
    def in_step(m):
        return len(SEEN) == m.n

    @on_each_step
    def grows(step):
        return len(SEEN) == step.before.n + 1

    @eventually
    def fills(m):
        return len(SEEN) > 3

    result = checked(counter(with_bump(bump)), small, in_step, grows, fills)
    assert [v.outcome for v in result.properties] == ["violated", "unknown", "unknown", "unknown"]


def deep_list(self):
    self.n += 1
    if self.n == 900:
        SEEN.append(self.n)


def deep_raise(self):
    self.n += 1
    if self.n == 900:
        raise ValueError(self.n)


def deep_is(self):
    self.n += 1
    if (self.n > 900) is True: self.to_b()  # noqa: E701  # fmt: skip


def deep_isinstance(self):
    self.n += 1
    if isinstance(self.n, int) and self.n > 900: self.to_b()  # noqa: E701  # fmt: skip


def deep_type(self):
    self.n += 1
    if type(self.n) == int and self.n > 900: self.to_b()  # noqa: E701, E721  # fmt: skip


def deep_division(self):
    self.n += 1
    if self.n / 2 > 900: self.to_b()  # noqa: E701  # fmt: skip


@pytest.mark.parametrize(
    "bump", [deep_list, deep_raise, deep_is, deep_isinstance, deep_type, deep_division]
)
def test_z3_proves_nothing_past_a_step_that_it_cannot_follow(bump):
    told = summary(counter(with_bump(bump, Counter)), stays_in_a)
    assert told.startswith("no verdict") and last_line_of(bump) in told
    assert SEEN == []


@pytest.mark.parametrize("kind", [Machine, AsyncMachine])
@pytest.mark.parametrize("slot", ["on_exception", "finalize_event"])
@pytest.mark.parametrize("test", [lambda n: n / 2 > 900, lambda n: +n > 900])
def test_a_machine_that_swallows_errors_does_not_hide_that(kind, slot, test):
    class Quiet(Counter):
        def leave(self):
            if test(self.n):
                self.machine.set_state("b")

    if slot == "on_exception":
        options = {"on_exception": lambda: None, "after_state_change": "leave"}
    else:
        options = {"finalize_event": "leave"}
    told = summary(counter(Quiet, kind=kind, **options), stays_in_a, callers=1)
    assert told.startswith("no verdict")


def test_a_doubt_that_no_run_gets_to_is_none():
    def bump(self):
        if self.n < 0:
            raise ValueError
        self.n += 1

    assert summary(counter(with_bump(bump, Counter)), stays_in_a).startswith("proved")


def test_an_error_that_the_machine_handles_is_followed():
    factory = counter(with_bump(raising, Counter), on_exception="to_b")
    assert summary(factory, stays_in_a) == "VIOLATED"
    assert summary(factory, anything) == "holds in all 2 reachable states"


@pytest.mark.parametrize("queued", [False, True])
def test_triggers_that_fire_each_other_for_ever(queued):
    rows = [{"trigger": "tick", "source": "a", "dest": "a", "after": "tick"}]
    assert summary(lambda: Counter(rows, queued=queued), anything).startswith("no verdict")


def test_a_property_that_cannot_be_followed_spoils_no_other():
    @always
    def in_time(_):
        return time.process_time() > 0

    @always
    def may_end(m):
        return m.is_done() or m.may_end()

    rows = [["end", "a", "done", "bump"]]
    result = checked(lambda: Counter(rows), in_time, may_end, anything, skip=["bump"])
    assert last_line_of(in_time.rules[0].holds) in result["in_time"].summary
    assert "bump, which is skipped" in result["may_end"].summary
    assert result["anything"].outcome == "holds"


def test_a_skipped_callback_that_another_calls_is_not_run():
    class Calling(Counter):
        def charge(self):
            os.abort()

        def bump(self):
            self.charge()

    factory = counter(Calling, before_state_change="charge")
    assert "uses os.abort" in summary(factory, anything, skip=["charge"])


def started_at(make):
    def factory():
        model = Counter(TICK)
        model.n = make()
        return model

    return factory


def with_states(feature, **options):
    kind = add_state_features(feature)(type("Featured", (Machine,), {}))
    return lambda: kind(
        states=[{"name": "a", **options}], initial="a", transitions=[["t", "a", "a"]]
    )


class Slow(State):
    def enter(self, event_data):
        event_data.model.late = time.process_time() < 0


@pytest.mark.parametrize(
    ("factory", "why"),
    [
        (started_at(lambda: random.randrange(2)), "random numbers"),
        (started_at(NUMBERS.__next__), "differs in each fresh model"),
        (with_states(Slow), "uses time.process_time"),
    ],
)
def test_a_model_or_a_machine_that_is_more_than_its_state(factory, why):
    told = summary(factory, anything)
    assert told.startswith("no verdict") and why in told


def test_an_error_that_nobody_handles_is_a_crash_with_its_line():
    (story,) = check(Spec(counter(with_bump(raising))))["no_trigger_crashes"].counterexamples
    assert story.breaks.endswith(f"raises ValueError('no') in {last_line_of(raising)}")
