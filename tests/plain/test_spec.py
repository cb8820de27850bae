"""A Spec's verdicts, on machines whose every step can be followed."""

import asyncio
import logging
from enum import Enum

import pytest
from specs import Counter, checked, counter, summary
from transitions import Machine
from transitions.extensions import (
    AsyncMachine,
    GraphMachine,
    HierarchicalMachine,
    LockedMachine,
)
from transitions.extensions.asyncio import HierarchicalAsyncMachine

from turnproof.checker import checking
from turnproof.checker.smt import horn
from turnproof.model import DesignError
from turnproof.properties import Spec, always, eventually, explore, on_each_step
from turnproof.properties.checking import subject_of

PROVED = "proved for runs of any length"


@always
def not_negative(m):
    return m.n >= 0


@always
def below_5000(m):
    return m.n < 5000


@always
def below_3(m):
    return m.n < 3


@eventually
def ends(m):
    return m.state == "done"


class Capped(Counter):
    def has_room(self):
        return self.n < 3


def capped():
    return Capped([["tick", "a", "a", "has_room", None, None, "bump"]])


def test_a_finite_state_is_searched_to_its_end():
    result = checked(capped, not_negative, below_3)
    assert result["not_negative"].summary == "holds in all 4 reachable states"
    assert result["below_3"].counterexamples[0].steps == ["tick(), 3 times -> a (n=3)"]
    graph = explore(Spec(capped))
    assert [data["values"]["n"] for _, data in graph.nodes(data=True)] == [0, 1, 2, 3]
    assert graph.edges[0, 1, 0] == {"trigger": "tick", "arguments": ()}


def test_an_endless_graph_is_not_passed_off_as_whole():
    with pytest.raises(DesignError, match="limit of 10 states"):
        checking.explore(subject_of(Spec(counter())), max_states=10)


@pytest.mark.parametrize(
    "kind",
    [
        Machine,
        HierarchicalMachine,
        LockedMachine,
        AsyncMachine,
        pytest.param(HierarchicalAsyncMachine, marks=pytest.mark.thorough),
        GraphMachine,
    ],
)
@pytest.mark.parametrize("queued", [False, True])
def test_an_unbounded_counter_is_proved_and_a_deep_fault_is_shown(kind, queued):
    @always
    def below_60(m):
        return m.n < 60

    class Guarded(Counter):
        def is_sane(self):
            return self.n >= 0

    rows = [["tick", "a", "a", "is_sane", None, None, "bump"]]
    more = {"graph_engine": "mermaid"} if kind is GraphMachine else {}
    result = checked(lambda: Guarded(rows, kind, queued=queued, **more), not_negative, below_60)
    assert result["not_negative"].summary.startswith(PROVED)
    assert result["below_60"].summary == "VIOLATED (found by z3 alone)"
    assert result["below_60"].counterexamples[0].steps == ["tick(), 60 times -> a (n=60)"]


def test_a_fault_at_5000_behind_a_loop_of_two_triggers_is_told_briefly():
    rows = [["go", "a", "b"], ["back", "b", "a", None, None, None, "bump"], ["end", "a", "done"]]

    @on_each_step
    def ends_early(step):
        return step.event != "end" or step.before.n < 5000

    result = checked(lambda: Counter(rows), below_5000, ends_early)
    lap = "go() then back(), 5,000 times -> a (n=5000)"
    assert result["below_5000"].counterexamples[0].steps == [lap]
    (story,) = result["ends_early"].counterexamples
    assert story.steps == [lap, "end() -> done"]
    assert story.to_dict()["triggers"] == ["go", "back"] * 5000 + ["end"]


def test_the_search_finds_a_deep_fault_that_z3_cannot_follow():
    @always
    def is_short(m):
        return len(str(m.n)) < 4 or m.n < 2500

    verdict = checked(counter(states="a"), is_short, max_states=3000)["is_short"]
    assert verdict.summary == "VIOLATED"
    assert verdict.counterexamples[0].steps == ["tick(), 2,500 times -> a (n=2500)"]


def test_a_run_that_is_too_long_to_replay_gets_no_verdict():
    @always
    def below_a_billion(m):
        return m.n < 10**9

    assert "1,000,000,000 steps" in summary(counter(), below_a_billion)


def test_counters_that_move_together():
    class Pair(Counter):
        twice = 7

        def bump(self):
            self.n += 1
            self.twice += 2

    @always
    def never_both(m):
        return m.n != 100 or m.twice == 207

    assert summary(counter(Pair), never_both) == PROVED


def test_horn_clauses_prove_what_no_lemma_does(monkeypatch):
    class Relay(Counter):
        def is_small(self):
            return self.n < 100

        def triple(self):
            self.n = 3 * self.n + 1

    rows = [["tick", "a", "a", "is_small", None, "bump"]]
    rows += (["go", *pair, None, None, "triple"] for pair in ("ab", "bc"))

    @always
    def below_1000(m):
        return m.n < 1000

    assert summary(lambda: Relay(rows), below_1000) == PROVED
    monkeypatch.setattr(horn, "reaches", lambda *_: None)
    assert "neither a proof nor a run" in summary(lambda: Relay(rows), below_1000)


class Colour(Enum):
    RED = 1
    GREEN = 2


@pytest.mark.parametrize("kind", [Machine, LockedMachine, HierarchicalMachine])
def test_enums_none_and_late_attributes_are_state(kind):
    class Light(kind):
        def __init__(self):
            super().__init__(states=Colour, initial=Colour.RED)
            self.n, self.since, self.step = 0, None, 2
            self.add_transition("go", Colour.RED, Colour.GREEN, after="note")
            self.add_transition("stop", Colour.GREEN, Colour.RED, after="forget")

        def note(self):
            self.n += 1
            self.since, self.last = self.n * self.step, self.state

        def forget(self):
            self.since = None

    @always
    def dated(m):
        return (m.since is None) == (m.state is Colour.RED)

    @always
    def never_green(m):
        return getattr(m, "last", None) is None

    result = checked(Light, dated, never_green)
    assert result["dated"].summary == PROVED
    assert result["never_green"].counterexamples[0].steps == [
        "go() -> GREEN (last=Colour.GREEN, n=1, since=2)"
    ]


def test_true_is_not_taken_for_1():
    class Changing(Counter):
        def bump(self):
            self.n = False

    @always
    def is_a_number(m):
        return type(m.n) is int

    assert summary(counter(Changing), is_a_number) == "VIOLATED"


def test_parallel_states():
    regions = [{"name": n, "children": ["x", "y"], "initial": "x"} for n in "lr"]
    rows = [[f"move_{n}", f"p_{n}_x", f"p_{n}_y"] for n in "lr"]

    def factory():
        return HierarchicalMachine("self", [{"name": "p", "parallel": regions}], "p", rows)

    @always
    def apart(m):
        return m.state != ["p_l_y", "p_r_y"]

    assert checked(factory, apart)["apart"].counterexamples[0].moves[-1].state == "p_l_y + p_r_y"
    assert len(explore(Spec(factory))) == 4


def test_a_model_that_was_added_to_a_shared_machine():
    shared = Machine(None, ["a"], "a", [["tick", "a", "a", None, None, None, "bump"]])

    class Bare:
        n = 0

        def bump(self):
            self.n += 1

    def factory():
        shared.add_model(model := Bare())
        return model

    result = checked(factory, not_negative, below_3)
    assert [verdict.summary for verdict in result.properties] == [PROVED, "VIOLATED"]
    assert "callbacks" not in vars(shared)


@pytest.mark.parametrize("queued", [False, True])
def test_a_trigger_that_a_callback_fires_is_part_of_the_step(queued):
    rows = [["go", "a", "b", None, None, None, "end"], ["end", "b", "done"]]

    @on_each_step
    def goes_straight(step):
        return (step.before.state, step.event, step.after.is_done()) == ("a", "go", True)

    assert summary(lambda: Counter(rows, queued=queued), goes_straight).startswith("holds in all 2")


def test_a_refused_trigger_is_a_step_only_if_it_changes_something():
    @on_each_step
    def nothing_happens(_):
        return False

    def refusing(**more):
        return lambda: Counter([["go", "a", "b", "n"], ["end", "b", "done"]], queued=True, **more)

    assert summary(refusing(), nothing_happens).startswith("holds")
    assert summary(refusing(prepare_event="bump"), nothing_happens) == "VIOLATED"
    only_invalid = [["end", "b", "done"]]
    for slot in ("finalize_event", "on_exception"):
        assert summary(lambda s=slot: Counter(only_invalid, **{s: "bump"}), below_3) == "VIOLATED"


def test_arguments_reach_an_event():
    class Sent(Counter):
        def bump(self, event):
            self.n += event.args[0]

    factory = counter(Sent, send_event=True)
    assert summary(factory, not_negative, arguments={"tick": [(1,), (2,)]}) == PROVED
    result = checked(factory, not_negative, arguments={"tick": [(1,), (-1,)]})
    assert result["not_negative"].counterexamples[0].steps == ["tick(-1) -> a (n=-1)"]


async def test_async_callbacks_are_awaited_also_from_an_async_test():
    class Waiting(Counter):
        async def bump(self):
            self.n += 1

    result = checked(counter(Waiting, kind=AsyncMachine), not_negative, below_3, callers=1)
    assert [verdict.summary for verdict in result.properties] == [PROVED, "VIOLATED"]
    await asyncio.sleep(0)


PRICES = {"a": 2}
log = logging.getLogger(__name__)


def test_constants_logs_and_ids_do_no_harm(capsys):
    class Shop(Counter):
        def __init__(self, rows):
            super().__init__(rows)
            self.id, self.rates, self.tax = id(self), [1, 2], 0.5

        def bump(self):
            print("bump")
            log.error("at %s", self.n)
            self.n += PRICES[self.state] + self.rates[0] + int(self.tax)

    assert summary(counter(Shop), not_negative) == PROVED
    assert capsys.readouterr() == ("", "")


def test_what_is_skipped_does_not_run_and_goes_either_way():
    def charge():
        raise SystemExit

    rows = [["pay", "a", "done", charge, None, "bump"], ["pay", "a", "b"]]
    graph = explore(Spec(lambda: Counter(rows), skip=["charge", "bump"]))
    assert sorted(tuple(data["values"].values()) for _, data in graph.nodes(data=True)) == [
        (0, "a"),
        (0, "b"),
        (0, "done"),
    ]


@pytest.mark.parametrize(
    ("rows", "sequel"),
    [
        ([["wait", "a", "a"], ["end", "a", "done"]], None),
        ([["go", "a", "b"], ["end", "a", "done"]], "Nothing more is due"),
        ([["go", "a", "b"], ["back", "b", "a"], ["end", "a", "done"]], "From step 1 on"),
        ([["end", "a", "done", "bump"]], "From step 1 on"),
        ([["end", "a", "done"], ["reopen", "done", "b"]], "Nothing more is due"),
    ],
    ids=["put off", "dead end", "possible only at times", "skipped condition", "lost again"],
)
def test_eventually_assumes_only_that_what_stays_possible_is_fired(rows, sequel):
    skip = ["bump"] if "bump" in rows[0] else []
    result = checked(lambda: Counter(rows), ends, skip=skip)
    assert "stays possible" in result.assumptions[-1]
    if sequel:
        assert result["ends"].counterexamples[0].sequel.startswith(sequel)
    else:
        assert result["ends"].summary == "holds in all 2 reachable states, given fairness"


def test_eventually_is_promised_only_where_it_is_given():
    rows = [["go", "a", "b"], ["end", "b", "done"], ["leave", "a", "c"]]

    @eventually(given=lambda m: m.state == "b")
    def ends_from_b(m):
        return m.state == "done"

    result = checked(lambda: Counter(rows), ends, ends_from_b)
    assert [verdict.outcome for verdict in result.properties] == ["violated", "holds"]


def test_eventually_gets_no_pass_from_a_part_of_the_states():
    grows = eventually(lambda m: m.n < 0)
    told = summary(counter(states="a"), grows, max_states=20_000)
    assert "limit of 2,000 states, and z3 proves no `eventually`" in told


class Paying(Counter):
    def bump(self, amount):
        self.n += amount


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Spec(Counter([])), "function that gives a fresh model"),
        (lambda: Spec(capped, [lambda m: True]), "is not a property"),
        (lambda: Spec(capped, not_negative), "must be a list"),
        (lambda: Spec(capped, [ends, eventually(ends.rules[0].holds)]), "two properties"),
        (lambda: Spec(capped, [eventually(despite="crash")(bool)]), "a turn's calls or faults"),
        (lambda: Spec(capped, skip="bump"), "list of names of callbacks"),
        (lambda: Spec(capped, arguments={"tick": [5]}), "one or more tuples"),
        (lambda: Spec(capped, arguments={"tick": []}), "one or more tuples"),
        (lambda: checked(capped, skip=["bmup"]), "did you mean 'bump'"),
        (lambda: checked(capped, arguments={"tik": [()]}), "did you mean 'tick'"),
        (lambda: checked(object), "not a Machine"),
        (lambda m=capped(): checked(lambda: m), "fresh model each time"),  # noqa: B008
        (lambda: checked(counter(Paying), below_3), "tick is fired .* 'amount'"),
        (lambda: checked(counter(Paying, on_exception=print), below_3), "'amount'"),
        (lambda: checked(capped, always(lambda m: m.count)), r"test_spec.py:\d+\) raised Attr"),
        (lambda: checked(capped, always(lambda m: None)), "returned None"),
        (lambda: checked(capped, always(lambda m: m.tick())), "changes the model"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(DesignError, match=message):
        make()
