"""Small machines, each fired as its user would, and the verdict that agrees with that."""

import asyncio
from enum import Enum

import pytest
from transitions import Machine, MachineError
from transitions.extensions import HierarchicalGraphMachine, HierarchicalMachine
from transitions.extensions.asyncio import AsyncMachine, AsyncTimeout
from transitions.extensions.states import Error, Retry, Tags, Timeout, Volatile, add_state_features

from turnproof.properties import Spec, check

CRASHES, REACHABLE = "no_trigger_crashes", "every_state_is_reachable"
GO, BACK = ["go", "a", "b"], ["back", "b", "a"]


class Model:
    def __init__(self, states, rows, kind=Machine, **options):
        self.n = 0
        options.setdefault("auto_transitions", False)
        self.machine = kind(self, states, "a", rows, **options)

    def ready(self):
        return self.n == 0

    def note(self):
        pass


def row(trigger, source, dest, **more):
    return {"trigger": trigger, "source": source, "dest": dest, **more}


def featured(*features, base=Machine):
    return add_state_features(*features)(type("Featured", (base,), {}))


def faults(subject):
    return {v.name: v.outcome for v in check(subject).verdicts if v.outcome != "holds"}


@pytest.fixture(params=["plain", "spec"])
def either(request):
    return (lambda factory: factory) if request.param == "plain" else Spec


def test_a_method_with_a_triggers_name_hides_it(either):
    class Hiding(Model):
        def go(self):
            pass

    def factory():
        return Hiding(["a", "b"], [GO])

    (model := factory()).go()
    assert model.state == "a"
    assert faults(either(factory)) == {"triggers_are_bound": "violated", REACHABLE: "violated"}


def test_it_hides_it_too_on_a_machine_that_is_its_own_model():
    class Own(Machine):
        def go(self):
            pass

    (model := Own("self", ["a", "b"], "a", [GO])).go()
    assert model.state == "a"
    assert faults(model) == {"triggers_are_bound": "violated", REACHABLE: "violated"}


def test_model_override_leaves_a_trigger_unbound_that_is_not_declared(either):
    class Declaring(Model):
        def go(self): ...

    def factory():
        return Declaring(["a", "b"], [GO, BACK], model_override=True)

    assert factory().go()
    assert not hasattr(factory(), "back")
    assert faults(either(factory)) == {"triggers_are_bound": "violated"}


def test_a_callback_that_is_a_trigger_leads_on(either):
    def factory():
        states = ["a", {"name": "b", "on_enter": "to_c"}, "c"]
        return Model(states, [GO], auto_transitions=True)

    (model := factory()).go()
    assert model.state == "c"
    assert faults(either(factory)) == {}


@pytest.mark.parametrize("slot", ["prepare", "before", "after"])
def test_a_callback_that_is_a_trigger_crashes_where_that_has_no_transition(either, slot):
    def factory():
        return Model(["a", "b", "c"], [row(*GO, **{slot: "rest"}), ["rest", "c", "a"]])

    with pytest.raises(MachineError):
        factory().go()
    assert faults(either(factory))[CRASHES] == "violated"


def test_a_declared_to_x_loses_to_the_automatic_one(either):
    def factory():
        return Model(["a", "b"], [row("to_b", "a", "b", unless="ready")], auto_transitions=True)

    assert factory().to_b()
    assert faults(either(factory)) == {"no_transition_is_shadowed": "violated"}


def test_a_declared_to_x_also_leaves_a_final_state(either):
    def factory():
        states = ["a", "b", {"name": "c", "final": True}]
        return Model(states, [["to_b", "a", "b"], ["end", "b", "c"]], auto_transitions=True)

    model = factory()
    assert model.to_b() and model.end() and model.to_b()
    assert faults(either(factory)) == {"final_states_are_never_left": "violated"}


@pytest.mark.parametrize("accepted", [False, True])
def test_an_error_state_raises_unless_it_is_accepted(either, accepted):
    def factory():
        return Model(["a", {"name": "b", "accepted": accepted}], [GO], featured(Error))

    if accepted:
        assert factory().go()
    else:
        with pytest.raises(MachineError):
            factory().go()
    assert faults(either(factory)) == ({} if accepted else {CRASHES: "violated"})


def retrying():
    states = ["a", {"name": "b", "retries": 1, "on_failure": "to_c"}, "c"]
    return Model(states, [GO, ["again", "b", "="]], featured(Retry), auto_transitions=True)


def test_retry_leads_where_its_on_failure_does():
    model = retrying()
    assert model.go() and model.again() and model.again()
    assert model.state == "c"
    assert faults(retrying) == {}


def test_a_spec_counts_retries():
    assert check(Spec(retrying)).outcome == "holds"


@pytest.mark.parametrize(("timed", "expected"), [("b", {}), ("a", {REACHABLE: "violated"})])
def test_a_timeout_runs_only_in_a_state_that_is_entered(timed, expected):
    timer = {"timeout": 3600, "on_timeout": "to_c"}
    states = [{"name": name} | (timer if name == timed else {}) for name in "abc"]
    model = Model(states, [GO], featured(Timeout), auto_transitions=True)
    assert not model.machine.get_state("a").runner
    assert faults(model) == expected


def test_a_timer_outlives_a_state_that_is_not_left_properly():
    states = ["a", {"name": "b", "timeout": 3600, "on_timeout": "back"}, "c"]
    rows = [row("skip", "a", "c", before="go"), GO, BACK]
    model = Model(states, rows, featured(Timeout))
    assert faults(model) == {CRASHES: "violated"}
    model.skip()
    (timer,) = model.machine.get_state("b").runner.values()
    assert model.state == "c" and not timer.finished.is_set()
    timer.cancel()


def test_volatile_changes_no_move():
    def factory():
        return Model(["a", "b"], [GO, BACK], featured(Volatile))

    assert faults(factory) == {}
    assert check(Spec(factory))[CRASHES].outcome == "holds"


def test_tags_change_nothing(either):
    states = ["a", {"name": "b", "tags": ["busy"]}]
    assert faults(either(lambda: Model(states, [GO, BACK], featured(Tags)))) == {}


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("feature", [Error, Retry, Volatile])
def test_these_features_crash_an_async_machine(feature):
    model = Model(["a", "b"], [GO, BACK], featured(feature, base=AsyncMachine))
    assert faults(model)[CRASHES] == "violated"
    with pytest.raises(TypeError):
        asyncio.run(model.go())


def test_a_feature_after_async_timeout_is_never_called():
    model = Model(["a", "b"], [GO, BACK], featured(AsyncTimeout, Retry, base=AsyncMachine))
    assert faults(model) == {}
    assert asyncio.run(model.go())


class Branching(Model):
    def perhaps(self):
        if self.n == 0:
            self.back()

    def one_or_the_other(self):
        if self.n:
            self.back()
        else:
            self.rest()

    def carefully(self):
        if self.may_back():
            self.back()

    def passing_on(self, *args, **named):
        self.trigger("back", *args, **named)


def test_a_call_that_may_crash_gets_no_verdict():
    model = Branching(["a", "b"], [row(*GO, before="perhaps"), BACK])
    assert "if perhaps calls back()" in check(model)[CRASHES].why_open
    with pytest.raises(MachineError):
        model.go()


def test_the_calls_of_an_if_and_its_else_are_not_both_made():
    rows = [row(*GO, after="one_or_the_other"), BACK, ["rest", "b", "c"]]
    model = Branching(["a", "b", "c"], rows)
    assert faults(model) == {}
    assert model.go()


def test_a_call_behind_its_may_is_no_crash():
    model = Branching(["a", "b"], [row(*GO, before="carefully"), BACK])
    assert faults(model) == {}
    assert model.go()


def test_a_call_that_passes_on_its_arguments_is_certain():
    model = Branching(["a", "b"], [row(*GO, before="passing_on"), BACK])
    assert faults(model)[CRASHES] == "violated"
    with pytest.raises(MachineError):
        model.go()


@pytest.mark.parametrize("slot", ["on_exception", "finalize_event"])
def test_a_handler_that_fires_a_refused_trigger_never_ends(either, slot):
    def factory():
        return Model(["a", "b"], [GO, BACK], **{slot: "back"})

    assert "without end" in str(check(either(factory))[CRASHES].counterexamples[0])


@pytest.mark.parametrize("frames", range(7))
def test_endless_triggers_are_found_wherever_the_stack_runs_out(frames):
    def beneath(frames):
        spec = Spec(lambda: Model(["a", "b"], [GO, BACK], finalize_event="back"))
        return beneath(frames - 1) if frames else check(spec)

    assert beneath(frames)[CRASHES].outcome == "violated"


def test_a_circle_never_ends_if_every_answer_goes_round():
    rows = [row("go", "a", "a", after="go", **{slot: "ready"}) for slot in ("conditions", "unless")]
    model = Model(["a"], rows)
    assert faults(model)[CRASHES] == "violated"
    with pytest.raises(RecursionError):
        model.go()


def test_a_circle_that_a_skipped_condition_can_end_is_no_crash():
    def factory():
        return Model(["a"], [row("go", "a", "a", after="go", conditions="ready")])

    assert check(Spec(factory, skip=["ready"]))[CRASHES].outcome == "unknown"


def test_a_trigger_that_three_nested_states_refuse_reaches_the_fourth():
    inner = {"name": "c", "children": ["d"], "initial": "d"}
    outer = {"name": "b", "children": [inner], "initial": "c"}
    states = [{"name": "a", "children": [outer], "initial": "b"}, {"name": "e", "on_enter": "stay"}]
    rows = [
        row("go", at, None, prepare="note", unless="ready") for at in ("a_b_c_d", "a_b_c", "a_b")
    ]
    model = Model(states, [*rows, ["go", "a", "e"], ["stay", "e", None]], HierarchicalMachine)
    assert faults(model) == {}
    assert model.go() and model.state == "e"


def test_a_refused_trigger_is_no_crash_though_finalize_event_raises():
    class Raising(Model):
        def note(self):
            raise KeyError

    assert faults(Spec(lambda: Raising(["a", "b"], [GO, BACK], finalize_event="note"))) == {}


def test_a_refused_trigger_is_no_crash_in_parallel_states_inside_parallel_ones(either):
    def factory():
        regions = [{"name": "x", "parallel": ["p", "q"]}, "y"]
        return Model([{"name": "a", "parallel": regions}, "b"], [GO, BACK], HierarchicalMachine)

    with pytest.raises(ValueError):
        factory().back()
    assert faults(either(factory)) == {}


def test_a_nested_final_state_may_go_with_a_parent_that_is_entered_again(either):
    def factory():
        end = {"name": "end", "final": True}
        parent = {"name": "a", "children": ["x", end], "initial": "x", "on_final": "note"}
        return Model(
            [parent], [["go", "a_x", "a_end"], ["anew", "a_end", "a"]], HierarchicalMachine
        )

    assert faults(either(factory)) == {}


def test_a_declared_to_x_into_a_states_own_substate_is_the_users(either):
    def factory():
        states = [{"name": "a", "children": ["x", "y"], "initial": "x"}]
        rows = [["to_a_y", "a", "a_y"]]
        return Model(states, rows, HierarchicalMachine, auto_transitions=True)

    assert factory().to_a_y()
    assert faults(either(factory)) == {}


def test_a_graph_machine_that_loses_an_enum_gets_no_verdict():
    names = Enum("Names", "a x y p")
    region = {"name": names.x, "children": [names.p], "initial": "p"}
    region["transitions"] = [["go", "p", "p"]]
    states = [{"name": names.a, "parallel": [region, {"name": names.y}]}]
    model = Model(states, [], HierarchicalGraphMachine, graph_engine="mermaid")
    assert faults(model)[CRASHES] == "unknown"
    with pytest.raises(ValueError, match="Could not find path"):
        model.go()
