"""What the vetting refuses and lets pass, alike on every Python."""

import operator
import time
from contextlib import suppress
from dataclasses import dataclass, fields, make_dataclass
from functools import cache, partial
from textwrap import indent
from typing import Any

import pytest

from turnproof.model import DEFAULT, DesignError, Frame, Policy, Step, Turn
from turnproof.properties import always, load_design
from turnproof.properties.loading import BUILT_IN
from turnproof.properties.spec import PROPERTIES
from turnproof.properties.subject import vet
from turnproof.vetting import attributes_read, design_errors, function_error
from turnproof.vetting.errors import row_functions


@dataclass(slots=True, kw_only=True)
class Placed(Turn):
    position: int = 0
    result: str = ""
    before: int = 0

    def advance(self):
        self.position += 1


@dataclass(frozen=True, kw_only=True)
class Patient(Policy):
    def __post_init__(self):
        super().__post_init__()
        if type(self.max_attempts) is not int:
            raise ValueError("only the engines' own values reach this")

    def backoff_ms(self, attempt, jitter=1.0):
        return super().backoff_ms(attempt, jitter) + 1


@dataclass(frozen=True)
class Lottery:
    def __contains__(self, item):
        return time.time() < 0


def bump(turn):
    turn.position += 1


def forge(step):
    step.event.lease = 0


def kind_of(value):
    return type(value)


@cache
def cached_clock():
    return time.time()


DESIGN = DEFAULT.using(turn=Placed, policy=Patient)
SCOPE = {
    **{each.__name__: each for each in (operator, time, suppress, Any, Frame, Step)},
    **{each.__name__: each for each in (bump, forge, kind_of, cached_clock)},
    "LOTTERY": Lottery(),
    "SAME": partial(operator.is_, True),
    "STATES": ("open", "streeming"),
    "ENDS": frozenset({"failed", "cancelled"}),
    "WATCHED": ("frames", "after.lease"),
}


def function(body):
    scope = {"__name__": "ours", **SCOPE}
    exec(f"def mine(s):\n{indent(body, '    ')}", scope)
    return scope["mine"]


def fault(body, role):
    return function_error(function(body), role, DESIGN)


@pytest.mark.parametrize("role", ["guard", "update", "property"])
@pytest.mark.parametrize(
    "body",
    [
        "return any(s.turn.attempt > n for n in (1, 2))",
        "return all(n for n in tuple(m for m in (1, 2))) and list(n for n in ()) == []",
        "return [e for e in s.effects if isinstance(e, Frame)] == [{n: n for n in (1,)}]",
        "return s.turn.reason is None or (s.turn.kind is not None) == s.turn.leased",
        "def over(n: Any, t: type[Step] = 0):\n    return s.turn.attempt > n\nreturn over(3)",
        "def over(n: Any) -> Any:\n    return n > 3\nreturn over(s.turn.attempt)",
        "def each():\n    yield s.turn.attempt\nreturn sum(each()) > 0",
        "n = 0\nfor step in (1, 2):\n    n += step\nreturn any(n > m for m in (1, 2))",
        "return s.policy.backoff_ms(1) > 5",
        "return s.turn.reason.startswith('max_')",
        "return getattr(s.turn, 'reason') == '__none__'",
        "mine = list(s.effects)\nmine.append(1)\nmine[0] = s.effects[0]\nreturn bool(mine)",
        "match s.event.name, s.effects:\n    case 'wake', []:\n        return True\nreturn False",
    ],
)
def test_ordinary_python_passes(body, role):
    assert fault(body, role) is None


@pytest.mark.parametrize("role", ["guard", "update", "property"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return type(s.turn.attempt) == int", "uses `type`"),
        ("return callable(s.turn.attempt)", "uses `callable`"),
        ("return vars(s.policy)['lease_ms'] > 0", "uses `vars`"),
        ("return hash(s.turn.reason) > 0", "uses `hash`"),
        ("return 'real' in dir(s.now_ms)", "uses `dir`"),
        ("return s.now_ms.__class__ == int", "uses `__class__`"),
        ("return getattr(s.now_ms, '__class__') == int", "uses `__class__`"),
        ("return operator.attrgetter('now_ms.__class__')(s) == int", "uses `__class__`"),
        ("return s.policy.__dict__['lease_ms'] > 0", "uses `__dict__`"),
        ("object.__setattr__(s.event, 'lease', 0)", "uses object.__setattr__"),
        ("s.event.__setattr__('lease', 0)", "uses `__setattr__`"),
        ("return operator.is_(s.turn.leased, True)", "uses `is_`"),
        ("return operator.is_not(s.turn.leased, True)", "uses `is_not`"),
        ("return SAME(s.turn.leased)", "uses `is_`"),
        ("return s.turn.leased is True", "uses `is`"),
        ("return any(flag is s.turn.leased for flag in (True,))", "uses `is`"),
        (
            "try:\n    return s.now_ms / 2 > 1\nexcept BaseException:\n    return False",
            "uses `try`",
        ),
        ("try:\n    s.now_ms / 2\nfinally:\n    s.now_ms + 1", "uses `try`"),
        ("with suppress(BaseException):\n    return s.now_ms / 2 > 1", "uses `with`"),
        ("class Odd: pass\nreturn Odd()", "defines a class"),
        ("return kind_of(s.now_ms) == int", "through kind_of (test_vetting.py:"),
        ("return any(time.time() > n for n in (1, 2))", "uses time.time"),
        ("return cached_clock() > 0", "uses time.time"),
        ("return s.now_ms in LOTTERY", "uses time.time"),
        ("return s.turn.state == 'canceled'", "did you mean 'cancelled'"),
        ("return s.before.state in STATES", "did you mean 'streaming'"),
        ("n, turn = 1, s.turn; return n == (turn.state == 'opn')", "did you mean 'open'"),
        ("return any(s.event.name == 'crsh' for _ in (1,))", "did you mean 'crash'"),
        ("return 'model_eror' != s.turn.reason", "did you mean 'model_error'"),
        ("return s.turn.reason.startswith('maks_')", "'maks_', which it never is"),
        ("return s.turn.duty == 'reveiw'", "did you mean 'review'"),
        ("return all(frame.kind != 'chunk' for frame in s.frames)", "'chunk', which it never is"),
        ("return 'txt' in [frame.kind for frame in s.frames]", "did you mean 'text'"),
        ("match s.turn.state:\n    case 'open' | 'faild':\n        return True", "mean 'failed'"),
        ("return s.turn.state == next(iter(ENDS))", "uses a set in an order"),
    ],
)
def test_what_a_proof_would_miss_is_named(body, cause, role):
    assert fault(body, role).startswith(f"the {role} mine (")
    assert cause in fault(body, role)


@pytest.mark.parametrize("role", ["guard", "property"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("s.turn.attempt += 1", "sets attempt"),
        ("del s.turn.attempt", "sets attempt"),
        ("s.turn.advance()", "sets position"),
        ("setattr(s.turn, 'attempt', 0)", "uses `setattr`"),
        ("delattr(s.turn, 'attempt')", "uses `delattr`"),
        ("s.effects.append(Frame('reset'))", "changes `s.effects`"),
        ("s.effects += [Frame('reset')]", "sets effects"),
        ("s.signals.clear()", "changes `s.signals`"),
        ("effects = s.effects\neffects.pop()", "changes `s.effects`"),
        ("s.effects[-1] = Frame('reset')", "changes `s.effects`"),
        ("del s.effects[:]", "changes `s.effects`"),
        ("s.signals[1:] = []", "changes `s.signals`"),
    ],
)
def test_only_an_update_may_write(body, cause, role):
    assert f"{cause}, which only an update may do" in fault(body, role)
    assert fault(body, "update") is None


@pytest.mark.parametrize(
    ("body", "target"),
    [
        ("s.event = s.event", "s.event"),
        ("s.event.lease = s.turn.lease", "s.event"),
        ("s.event.calls[0].state = 'ok'", "s.event"),
        ("s.before = s.turn", "s.before"),
        ("s.before.attempt += 1 if s.turn.leased else 2", "s.before"),
        ("n = 1; s.before.attempt = n", "s.before"),
        ("s.turn.attempt = s.before.attempt = 0", "s.before"),
        ("s.before.attempt, s.turn.attempt = 0, 0", "s.before"),
        ("del s.before.attempt", "s.before"),
        ("old = s.before; old.attempt = 0", "s.before"),
        ("setattr(s.before, 'attempt', 0)", "s.before"),
        ("s.policy.max_attempts = 99", "s.policy"),
        ("s.now_ms = 0", "s.now_ms"),
        ("s.now_ms -= 1", "s.now_ms"),
        ("setattr(s, 'now_ms', 0)", "s.now_ms"),
        ("s.position += 1", "s.position"),
        ("s.result = 'null'", "s.result"),
        ("forge(s)", "step.event"),
    ],
)
def test_an_update_may_not_change_what_it_is_given(body, target):
    assert f"changes `{target}`, which an update may only read" in fault(body, "update")


@pytest.mark.parametrize(
    "body",
    [
        "s.turn.position = s.event.position",
        "s.turn.before += s.before.attempt",
        "turn = s.turn; turn.result = 'x'; turn.before += 1",
        "bump(s.turn)",
        "turn = s.before\nn = turn.attempt\nturn = s.turn\nturn.attempt = n",
        "twin = s.before.copy()\ntwin.attempt = 0",
        "s.turn.attempt = (s.before or s.turn).attempt",
    ],
)
def test_an_update_may_change_the_turn_whatever_its_fields_are_called(body):
    assert fault(body, "update") is None


def anything(self, *arguments):
    return True


@pytest.mark.parametrize(
    ("name", "member"),
    [
        ("ended", property(anything)),
        ("status", property(anything)),
        ("copy", anything),
        ("__eq__", anything),
        ("__getattribute__", lambda self, name: object.__getattribute__(self, name)),
        ("__setattr__", lambda self, name, value: object.__setattr__(self, name, value)),
    ],
)
def test_a_turn_may_not_redefine_what_the_checker_trusts(name, member):
    odd = make_dataclass("Odd", [], bases=(Turn,), namespace={name: member}, kw_only=True)
    with pytest.raises(DesignError, match=f"Odd overrides `{name}`"):
        vet(DEFAULT.using(turn=odd))


def test_a_field_may_not_become_a_property_even_by_way_of_a_mixin():
    class Forgetful:
        attempt = property(lambda self: 0, anything)

    odd = make_dataclass("Odd", [], bases=(Forgetful, Turn), kw_only=True)
    with pytest.raises(DesignError, match="Odd turns the field `attempt` into a property"):
        vet(DEFAULT.using(turn=odd))


@pytest.mark.parametrize("slots", [False, True])
def test_a_turn_may_add_fields_and_change_defaults(slots):
    own = [("tier", str, "free"), ("attempt", int, 1)]
    tiered = make_dataclass("Tiered", own, bases=(Turn,), kw_only=True, slots=slots)
    assert fields(tiered)[-1].name == "tier"
    assert list(design_errors(DEFAULT.using(turn=tiered))) == []


def test_each_function_is_named_once_and_properties_are_left_to_the_checker():
    late = function("return time.time() > 0")
    design = DEFAULT.replace("abort", when=late).replace("fail", unless=late).require(always(late))
    assert [fault.partition(" (")[0] for fault in design_errors(design)] == [
        "abort: the guard mine"
    ]
    with pytest.raises(DesignError, match="ours: the property mine"):
        vet(DEFAULT.require(always(late)).named("ours"))


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_built_in_designs_pass(name):
    design = load_design(name)
    functions = {(function, role) for _, role, function in row_functions(design)}
    assert [fault for each in functions if (fault := function_error(*each, design))] == []


def test_the_specification_keeps_the_rules_that_it_sets():
    rules = [rule for each in PROPERTIES for rule in each.rules]
    conditions = [f for rule in rules for f in (rule.holds, rule.given) if f]
    faults = filter(None, (function_error(f, "property", DEFAULT) for f in conditions))
    assert list(faults) == []


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("return any(f.kind == 'end' for f in s.frames)", {"frames", "kind", "end"}),
        ("return [getattr(s, n) for n in WATCHED]", {"frames", "after.lease", "after", "lease"}),
        ("forge(s)", {"event", "lease"}),
        ("s.turn.advance()", {"turn", "advance", "position"}),
        ("return Frame('end', status='x') == s.effects[0]", {"end", "x", "effects"}),
    ],
)
def test_the_attributes_read_include_those_of_helpers_and_constants(body, names):
    assert attributes_read(function(body), DESIGN) == names
