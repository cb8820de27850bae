"""Whatever a model holds is state, and comes back just as it was."""

import copy
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from types import SimpleNamespace
from typing import NamedTuple

import django
import pydantic
import pytest
from django.conf import settings
from django.db import models
from specs import model_of, outcome, steps, summary
from transitions import Machine, State
from transitions.extensions.states import Retry, add_state_features

from turnproof.properties import Spec, always, check, explore, on_each_step


@dataclass(slots=True)
class Slotted:
    items: list = field(default_factory=list)


class Pair(NamedTuple):
    left: int
    right: list


class Bag(list):
    label = ""


def grow(value):
    if isinstance(value, Slotted | SimpleNamespace):
        value.items.append(0)
    elif isinstance(value, Pair):
        value.right.append(0)
    elif isinstance(value, dict):
        value[len(value)] = 1
    elif isinstance(value, set):
        value.add(len(value))
    elif isinstance(value, list | deque | bytearray):
        value.append(0)
    else:
        return value + {date: timedelta(1), tuple: (0,), Decimal: 1}.get(type(value), 1.0)
    return value


def size(value):
    if isinstance(value, date):
        return value.day - 1
    if isinstance(value, Slotted | SimpleNamespace | Pair):
        return len(value[1] if isinstance(value, Pair) else value.items)
    return value if isinstance(value, float | Decimal) else len(value)


MAKERS = [
    list,
    dict,
    set,
    deque,
    tuple,
    float,
    Decimal,
    bytearray,
    Counter,
    OrderedDict,
    Slotted,
    Bag,
]
MAKERS += [lambda: defaultdict(int), lambda: date(2020, 1, 1), lambda: Pair(0, [])]
MAKERS += [lambda: SimpleNamespace(items=[])]


@pytest.mark.parametrize("make", MAKERS)
def test_each_kind_of_value_is_state(make):
    def add(self):
        self.value = grow(self.value)

    def clear(self):
        self.value = make()

    rows = (
        ("add", {"conditions": lambda m: size(m.value) < 3, "after": add}),
        ("clear", {"after": clear}),
    )
    factory = model_of(*rows, value=make)
    assert (
        summary(factory, always(lambda m: size(m.value) <= 3)) == "holds in all 4 reachable states"
    )
    assert outcome(factory, lambda m: size(m.value) < 3) == "violated"


def setting(**values):
    def setter(value):
        return lambda self: setattr(self, "value", value())

    return [(name, {"after": setter(value)}) for name, value in values.items()]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (lambda: [1], lambda: [True]),
        (lambda: {1}, lambda: {1.0}),
        (lambda: 0.0, lambda: -0.0),
        (lambda: Decimal("1.0"), lambda: Decimal("1.00")),
        (lambda: {"a": 1, "b": 2}, lambda: {"b": 2, "a": 1}),
        (lambda: [[], []], lambda: [[]] * 2),
        (lambda: deque(maxlen=1), lambda: deque(maxlen=2)),
        (lambda: float("nan"), lambda: Decimal("nan")),
        (lambda: KeyError("a"), lambda: KeyError("b")),
    ],
)
def test_values_that_only_look_alike_are_two_states(one, other):
    graph = explore(Spec(model_of(*setting(one=one, other=other), value=one)))
    values = [data["values"]["value"] for _, data in graph.nodes(data=True)]
    assert list(map(repr, values)) == [repr(one()), repr(other())]


def test_two_names_for_one_list_stay_so_until_one_is_given_a_copy():
    def pick(self):
        self.current = self.jobs[0]

    def copy(self):
        self.current = list(self.jobs[0])

    def work(self):
        self.current[:] = ["done"]

    def outcome_with(way):
        rows = (
            ("pick", {"after": way}),
            ("work", {"conditions": lambda m: m.current is not None, "after": work}),
        )
        factory = model_of(*rows, jobs=lambda: [[]], current=None)
        return outcome(factory, lambda m: m.current in (None, m.jobs[0]))

    assert (outcome_with(pick), outcome_with(copy)) == ("holds", "violated")


def test_a_list_that_only_a_closure_holds_is_state():
    def factory():
        sent = []
        model = model_of()()
        model.machine.add_transition(
            "send", "on", None, lambda: len(sent) < 2, after=lambda: sent.append(1)
        )
        model.count = lambda: len(sent)
        return model

    assert steps(factory, lambda m: m.count() < 2) == [
        "send() -> on (sent=[1])",
        "send() -> on (sent=[1, 1])",
    ]


@pytest.mark.parametrize(
    "read",
    [
        lambda m: vars(m).get("flag"),
        lambda m: getattr(m, "flag", False),
        lambda m: hasattr(copy.copy(m), "flag"),
    ],
)
def test_a_step_is_not_reused_where_something_that_it_reads_is_new(read):
    def note(self):
        self.noted = bool(read(self))

    rows = ("note", {"after": note}), ("flag_it", {"after": lambda m: setattr(m, "flag", True)})
    assert outcome(model_of(*rows, noted=False), lambda m: not m.noted) == "violated"


def test_a_write_of_the_same_value_is_not_taken_for_none():
    def reset(self):
        self.n, self.was_reset = 0, True

    def count(self):
        self.n, self.was_reset = 1, False

    factory = model_of(
        ("reset", {"after": reset}), ("count", {"after": count}), n=0, was_reset=False
    )
    assert outcome(factory, lambda m: not (m.was_reset and m.n)) == "holds"


def test_a_collection_with_no_bound_is_named():
    factory = model_of(("note", {"after": lambda m: m.log.append(1)}), log=list)
    told = summary(factory, always(lambda m: True), max_states=100_000)
    assert "makes `log` grow past 1,000 items" in told
    noting = model_of(("note", {"after": lambda m, n: m.log.append(n)}), log=list)
    result = check(Spec(noting, arguments={"note": [(1,), (2,)]}), max_states=2_100)
    assert (result.outcome, "`log` has had" in str(result)) == ("unknown", True)


def test_a_set_that_fills_up_with_texts_has_no_order():
    def tag(self, text):
        self.tags.add(text)

    def pick(self):
        self.picked = next(iter(self.tags), None)

    factory = model_of(("tag", {"after": tag}), ("pick", {"after": pick}), tags=set)
    assert outcome(factory, lambda m: True, arguments={"tag": [("a",)]}) == "holds"
    assert outcome(factory, lambda m: True, arguments={"tag": [("a",), ("b",)]}) == "unknown"


def test_what_cannot_be_copied_is_named():
    factory = model_of(*setting(go=lambda: iter([1])))
    assert "puts a new list_iterator into `value`" in summary(factory, always(lambda m: True))


if not settings.configured:
    settings.configure()
    django.setup()


class Counting:
    def count(self):
        self.tries += 1

    def has_tries(self):
        return self.tries < 2


class OfPydantic(Counting, pydantic.BaseModel, extra="allow", validate_assignment=True):
    tries: int = 0


class OfDjango(Counting, models.Model):
    tries = models.IntegerField(default=0)
    state = models.CharField(max_length=9)

    class Meta:
        app_label = "jobs"

    def persist(self):
        self.save()


class WithSlots(Counting):
    __slots__ = ("tries",)

    def __init__(self):
        self.tries = 0


class WithProperty(WithSlots):
    state = property(lambda self: self.row["status"], lambda self, to: self.row.update(status=to))

    def __init__(self):
        self.row, self.tries = {}, 0


ROWS = [
    {
        "trigger": "start",
        "source": "idle",
        "dest": "busy",
        "conditions": "has_tries",
        "after": "count",
    },
    ["fail", "busy", "idle"],
]


@pytest.mark.parametrize("kind", [OfPydantic, OfDjango, WithSlots, WithProperty])
def test_each_style_of_record(kind):
    def factory():
        return Machine(kind(), ["idle", "busy"], "idle", ROWS)

    result = check(Spec(factory, [always(lambda job: job.tries <= 2)]))
    assert (result.outcome, result.states) == ("holds", 5)
    assert outcome(factory, lambda job: job.tries < 2) == "violated"


def test_a_django_model_is_not_saved():
    def factory():
        return Machine(OfDjango(), ["idle", "busy"], "idle", ROWS, after_state_change="persist")

    assert check(Spec(factory)).outcome == "unknown"
    assert check(Spec(factory, outcomes={"save": [None]})).outcome == "holds"


def test_retries_are_counted():
    kind = add_state_features(Retry)(type("Retrying", (Machine,), {}))
    states = "on", {"name": "trying", "retries": 2, "on_failure": "to_failed"}, "failed"
    factory = model_of(
        ("go", {"source": ["on", "trying"], "dest": "trying"}), kind=kind, states=states
    )
    assert steps(factory, lambda m: m.state != "failed") == ["go() -> trying"] * 3 + [
        "go() -> failed"
    ]


class Light:
    def __init__(self, other=None):
        self.other = other
        self.machine = Machine(self, ["red", "green", State("off", final=True)], "red")
        self.machine.add_transition("go", "red", "green", conditions="is_clear")
        self.machine.add_transition("stop", "green", "red")
        self.machine.add_transition("end", "red", "off")

    def is_clear(self):
        return not self.other or self.other.state != "green"


def crossing(is_mutual):
    north = Light()
    east = Light(north)
    north.other = east if is_mutual else None
    return north, east


@pytest.mark.parametrize(
    ("shape", "lights", "name"),
    [
        (lambda pair: pair, lambda pair: pair, "light2"),
        (lambda pair: dict(zip("ab", pair, strict=True)), dict.values, "b"),
        (lambda pair: SimpleNamespace(n=pair[0], e=pair[1]), lambda m: (m.n, m.e), "e"),
    ],
)
def test_the_triggers_of_several_models_all_come(shape, lights, name):
    @always
    def one_is_red(given):
        return any(light.state != "green" for light in lights(given))

    right = check(Spec(lambda: shape(crossing(True)), [one_is_red]))
    assert (right.outcome, right.states) == ("holds", 8)
    assert steps(lambda: shape(crossing(False)), one_is_red)[0].startswith(f"{name}.go() -> ")


def test_one_machine_may_have_several_models():
    def factory():
        return Machine([Bare(), Bare()], ["a", "b"], "a", [["go", "a", "b"]])

    @on_each_step
    def one_moves(step):
        return sum(a.state != b.state for a, b in zip(step.before, step.after, strict=True)) == 1

    result = check(Spec(factory, [one_moves]))
    assert (result.outcome, result.states) == ("holds", 4)


class Bare:
    pass


def test_a_held_model_moves_only_by_its_owners_callbacks():
    def factory(trigger):
        return model_of(("open", {"after": lambda m: m.light.trigger(trigger)}), light=Light)

    assert outcome(factory("go"), lambda m: m.light.state != "off") == "holds"
    (story,) = check(Spec(factory("go")))["no_trigger_crashes"].counterexamples
    assert story.steps == ["open() -> on (light.state='green')", "open() -> on"]
    assert "Can't trigger event go from state green" in story.breaks


def test_what_no_step_calls_stands_in_no_verdicts_way():
    @dataclass
    class Session(Machine):  # which inherits from a machine, but holds the real one
        label: str = ""

        def __post_init__(self):
            self.machine = Machine(
                self, ["a", "b"], "a", [["go", "a", "b"]], after_state_change="note"
            )

        def note(self):
            self.label = f"in {self.__dict__['state']}"

        def __getstate__(self):
            return input()

        __enter__ = __getstate__

        def __eq__(self, other):
            return isinstance(other, Session) and self.label == other.label

    assert summary(Session, always(lambda m: m.label in ("", "in b"))).startswith("holds in all 2")


def test_a_property_gets_the_owner_of_a_machine_that_is_its_own_model():
    class Owner:
        def __init__(self):
            self.visits = 0
            self.flow = Machine(states=["a", "b"], initial="a", transitions=[["go", "a", "b"]])
            self.flow.on_enter_b(self.count)

        def count(self):
            self.visits += 1

    assert outcome(Owner, lambda m: m.visits == (m.flow.state == "b")) == "holds"


def test_one_machine_may_serve_every_model_of_a_class():
    class Job(Counting):
        machine = Machine(None, ["idle", "busy"], "idle", ROWS)

        def __init__(self):
            self.tries = 0
            self.machine.add_model(self)

    @on_each_step
    def tries_never_fall(step):
        return step.after.tries >= step.before.tries

    assert summary(Job, tries_never_fall) == "holds in all 5 reachable states"
    assert outcome(Job, lambda job: job.tries < 2) == "violated"
