"""Each structural check, failing and passing."""

import enum
import logging
import weakref

import pytest
from transitions import Machine, State, Transition
from transitions.extensions import HierarchicalMachine as Nested
from transitions.extensions import MachineFactory
from transitions.extensions.nesting import NestedState
from transitions.extensions.states import Timeout, add_state_features

from turnproof.model import DesignError
from turnproof.properties import assert_holds, check, explore


class Model:
    def p(self, *_):
        pytest.fail("a callback ran")

    q = p
    costly = property(p)


def machine(rows, states="ab", final="", kind=Machine, **options):
    if isinstance(states, str):
        states = [{"name": name, "final": name in final} for name in states]
    options = {"model": Model(), "initial": "a", **options}
    return kind(states=states, transitions=[list(row) for row in rows], **options)


def faults(subject):
    return {
        verdict.name: [([m.trigger for m in s.moves], s.breaks) for s in verdict.counterexamples]
        for verdict in check(subject).verdicts
        if verdict.outcome != "holds"
    }


GO = ("go", "a", "b")
BOX = {"name": "b", "children": ["x", {"name": "y", "final": True}], "initial": "x"}


@pytest.mark.parametrize(
    ("subject", "name", "path", "words"),
    [
        (machine([GO, ("on", "b", "bb")]), "states_exist", ["go"], "Did you mean `b`?"),
        (
            machine([GO, ("on", "z", "a")]),
            "states_exist",
            [],
            "`z` is not a state, but is the source",
        ),
        (machine([GO, ("on", "b", "a", "nope")]), "callbacks_exist", ["go"], "has no `nope`"),
        (machine([GO], finalize_event="nope"), "callbacks_exist", [], "of the machine"),
        (machine([(*GO, "os.nope")]), "callbacks_exist", [], "The module os has no `nope`"),
        (machine([(*GO, True)]), "callbacks_exist", [], "bool is not callable"),
        (machine([(*GO, "p")], model=[Model(), State("")]), "callbacks_exist", [], "State has no"),
        (machine([GO], "abc"), "every_state_is_reachable", [], "`c` cannot be reached"),
        (machine([GO], "abcc"), "every_state_is_reachable", [], "`c` cannot be reached"),
        (machine([GO, ("go", "a", "a", "p")]), "no_transition_is_shadowed", [], "by `go: a -> b`"),
        (machine([(*GO, "p"), (*GO, ["p", "q"])]), "no_transition_is_shadowed", [], "p and q`"),
        (machine([(*GO, "p"), (*GO, None, "p"), GO]), "no_transition_is_shadowed", [], "never"),
        (machine([GO, ("on", "b", "a", "p", "p")]), "no_transition_is_shadowed", ["go"], "contra"),
        (machine([("to_b", "a", "b", "p")]), "no_transition_is_shadowed", [], "auto_transitions"),
        (
            machine([GO, ("undo", "*", "a")], final="b"),
            "final_states_are_never_left",
            ["go", "undo"],
            "`b` is final",
        ),
        (
            machine([GO, ("on", "a", "c")], "abc", final="b"),
            "a_final_state_can_be_reached",
            ["on"],
            "from `c`",
        ),
        (
            machine([GO, ("on", "b_x", "b_y"), ("off", "b", "a")], ["a", BOX], kind=Nested),
            "final_states_are_never_left",
            ["go", "on", "off"],
            "`b_y` is final",
        ),
    ],
)
def test_one_fault_is_named_with_its_path(subject, name, path, words):
    ((found, [(triggers, breaks)]),) = faults(subject).items()
    assert (found, triggers) == (name, path)
    assert words in breaks


@pytest.mark.parametrize(
    "subject",
    [
        machine([(*GO, "costly"), ("go", "a", "a")]),
        machine([(*GO, "os.getcwd")]),
        machine([("to_b", "a", "b")]),
        machine([("go", "*", "b"), ("stay", "*", "="), ("note", "*", None)], final="b"),
        machine([("go", "a", "a", "p"), (*GO, "p", None, None, None, "q")]),  # `prepare`
        machine([("go", "a", "a", "p"), (*GO, "p")], send_event=True),
        machine([GO, ("go", "*", "a")]),
        machine(
            [GO, ("on", "b_x", "b_y"), ("off", "b", "a")],
            ["a", BOX | {"on_final": "off"}],
            kind=Nested,
        ),
    ],
)
def test_what_only_looks_like_a_fault_passes(subject):
    assert_holds(subject)


@pytest.mark.parametrize(
    "flags", [(g, n, k == 1, k == 2) for g in (0, 1) for n in (0, 1) for k in range(3)]
)
def test_every_kind_of_machine_with_enum_states(flags, caplog):
    states = enum.Enum("States", "a b c")
    options = {"graph_engine": "mermaid"} if flags[0] else {}
    rows = [("go", states.a, states.b, "p", "costly", "q", "q", "q")]
    kind = MachineFactory.get_predefined(*flags)
    subject = machine(rows, states, kind=kind, initial=states.a, **options)
    with caplog.at_level(logging.DEBUG):
        caplog.clear()
        assert list(faults(subject)) == ["every_state_is_reachable"]
    assert not caplog.records
    assert subject.model.state is states.a


def test_warnings_and_notes_fail_nothing():
    result = check(machine([(*GO, "p"), ("on", "b", "a", "p"), ("on", "b", "b", None, "p")]))
    assert result.outcome == "holds"
    assert result.warnings == (
        "`go()` can do nothing and return False silently, in `a`: it needs `p`.",
    )
    assert "`to_<state>()`" in str(result)
    assert "`to_<state>()`" not in str(check(machine([GO], auto_transitions=False)))


def test_an_automatic_transition_counts_if_a_callback_names_it():
    kind = add_state_features(Timeout)(type("Timed", (Machine,), {}))
    states = [{"name": "a", "timeout": 9, "on_timeout": "to_b"}, "b"]
    assert_holds(machine([("again", "a", "a")], states, kind=kind))
    # The initial state is never entered, so its timer does not start.
    assert list(faults(machine([], states, kind=kind))) == ["every_state_is_reachable"]


def test_a_region_that_cannot_end_is_a_trap():
    def region(name, *rows):
        return BOX | {"name": name, "transitions": list(rows)}

    both = {"name": "b", "parallel": [region("l", ["on", "x", "y"]), region("r")]}
    found = faults(machine([GO], ["a", both], kind=Nested))
    assert set(found) == {"every_state_is_reachable", "a_final_state_can_be_reached"}
    both = {"name": "b", "parallel": [region(name, [name, "x", "y"]) for name in "lr"]}
    graph = explore(subject := machine([GO], ["a", both], kind=Nested))
    assert_holds(subject)
    assert (len(graph), graph.nodes[4]["state"]) == (5, "b_l_y + b_r_y")


def test_a_nested_machine_is_followed_through_its_remap():
    inner = Nested(None, ["x", "y", "done"], "x", [["on", "x", "y"], ["on", "y", "done"]])
    outer = machine([GO], ["a", {"name": "b", "children": inner, "remap": {"done": "c"}}, "c"],
                    kind=Nested)  # fmt: skip
    assert_holds(outer)
    assert [state for _, state in explore(outer).nodes(data="state")] == ["a", "b_x", "b_y", "c"]


def test_a_wrong_initial_substate_and_the_crash_that_it_causes():
    kind = type("Dotted", (Nested,), {"state_cls": type("S", (NestedState,), {"separator": "."})})
    found = faults(
        machine([GO], ["a", {"name": "b", "children": ["x"], "initial": "z"}], kind=kind)
    )
    assert "`z` is not a substate of `b`" in found["states_exist"][0][1]
    assert "KeyError" in found["no_trigger_crashes"][0][1]
    assert "`b.x` cannot be reached" in found["every_state_is_reachable"][1][1]


class Dynamic:
    def __getattr__(self, name):
        if name == "magic":
            pytest.fail("__getattr__ ran")
        raise AttributeError(name)


def test_a_callable_object_is_asked_nothing():
    class Remote:
        __call__ = __eq__ = __hash__ = Model.p

    subject = machine([(*GO, Remote())])
    Remote.__getattribute__ = Model.p
    assert "it needs `Remote`" in str(check(subject))


class Late:
    def start(self):
        self.magic = True


class Detour(Transition):
    def execute(self, event_data): ...


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"model": Dynamic()}, f"`Dynamic.__getattr__` ({__file__}:"),
        ({"model": Late()}, "`Late.start`"),
        ({"model": None}, "no model"),
        ({"kind": type("Own", (Machine,), {"transition_cls": Detour}), "model": None}, "Detour"),
    ],
)
def test_what_only_the_users_code_could_tell_gets_no_verdict(options, why):
    subject = machine([(*GO, "magic")], **options)
    assert check(subject).outcome == "unknown"
    with pytest.raises(AssertionError, match="no verdict") as caught:
        assert_holds(subject)
    assert why in str(caught.value)


def test_a_search_that_is_stopped_gives_no_verdict():
    result = check(machine([GO, ("on", "b", "c")], "abc", final="c"), max_states=1)
    unknown = [v.name for v in result.verdicts if v.outcome == "unknown"]
    assert unknown == [result.verdicts[at].name for at in (2, 4, 5)]


def test_every_fault_is_named_but_few_have_paths():
    names = [f"s{number}" for number in range(30)]
    rows = [("go", a, b) for a, b in zip(["a", *names], names, strict=False)]
    traps = faults(machine(rows, ["a", *names, State("z", final=True)]))
    assert [len(path) for path, _ in traps["a_final_state_can_be_reached"]] == [
        *range(20),
        *[0] * 11,
    ]


def test_the_machine_is_found_however_it_is_held():
    class Heir(Machine, Model):
        def __init__(self):
            self.machine = machine([(*GO, "p")], model=self)

    added, weak = Model(), Model()
    machine([(*GO, "p")], model=added)
    for subject in (Heir, Heir(), added, machine([(*GO, "p")], model=weakref.proxy(weak))):
        assert_holds(subject)


def test_models_start_where_they_are():
    shared = Machine(None, ["a", "b", "c"], transitions=[list(GO)])
    shared.add_model(Model(), initial="a")
    assert [words[:3] for _, words in faults(shared)["every_state_is_reachable"]] == ["`c`"]
    shared.add_model(Model(), initial="c")
    assert_holds(shared)


def test_an_enum_member_of_two_states_means_the_outer():
    states = enum.Enum("States", "a b")
    subject = Nested(states=[states.a, {"name": "c", "children": states, "initial": states.a}],
                     initial="c")  # fmt: skip
    assert list(explore(subject).nodes(data="state")) == [(0, "a")]


def two():
    model = Model()
    model.one, model.other = machine([]), machine([])
    return model


@pytest.mark.parametrize(
    ("subject", "words"),
    [
        (3, "not a Machine"),
        (lambda: None, "NoneType"),
        (lambda needed: None, "without arguments"),
        (lambda: 1 / 0, "ZeroDivisionError"),
        (two, "name one: one, other"),
        (Machine(None, ["a"], None), "no initial state"),
    ],
)
def test_bad_input_is_refused(subject, words):
    with pytest.raises(DesignError, match=words):
        check(subject)
