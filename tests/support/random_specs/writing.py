"""The source of a random model and its properties. It imports nothing from Turnproof."""

from dataclasses import dataclass
from random import Random
from textwrap import indent

STATES = ("s0", "s1", "s2")
TRIGGERS = ("go", "turn", "stop")


@dataclass(frozen=True)
class Feature:
    name: str
    machine: str = "Machine"
    callers: int = 1
    crashes: int = 0
    start: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    """Both conditions and properties draw on these."""


COUNTING = (
    "self.n = min(self.n + 1, 2)",
    "self.n = min(self.n + 1, 2)",
    "self.n = 0",
    "self.k = self.n",
    "self.n = min(self.k + 1, 2)",
)
COMPARING = ("self.n < 1", "self.n < 2", "self.n > 0", "self.n == self.k", "self.k != 1")
COLLECTIONS = Feature(
    "collections",
    start=("self.a = self.b = []", "self.box = Box([])", "self.d = {}", "self.flag = 1"),
    effects=(
        "if len(self.a) < 2:\n    self.a.append(self.n % 2)",
        "if len(self.box.items) < 2:\n    self.box.items.append(1)",
        "self.b = self.a",
        "self.b = list(self.a)",
        "self.a, self.b = self.box.items, self.a",
        "del self.b[:1]",
        "self.box = Box(self.b)",
        "self.box.items = list(self.box.items)",
        "self.d[len(self.a) % 2] = self.d.pop(len(self.a) % 2, self.b)",
        "self.d[self.n % 2] = self.a",
        "self.flag = True",
    ),
    tests=(
        "len(self.b) == 2",
        "self.a != self.b",
        "self.a is self.b",
        "self.box.items == self.a",
        "list(self.d) == [1, 0]",
        "bool(self.d.get(0))",
        "repr(self.flag) == 'True'",
    ),
)
TIMING = {
    "start": ("self.since = time.time()", "self.due = time.time() + 2"),
    "effects": ("self.since = time.time()",) * 2 + ("self.due = time.time() + 3",) * 2,
    "tests": (
        "time.time() - self.since >= 2",
        "time.time() - self.since > 1",
        "time.time() - self.since <= 2",
        "1 < time.time() - self.since < 2",
        "time.time() < self.due",
        "time.time() > self.due",
    ),
}
CALLING = (
    "self.k = self.client.ask()",
    "if self.client.ask() == 1:\n    self.n = min(self.n + 1, 2)",
    "try:\n    self.client.ask()\nexcept Declined:\n    self.k = 2",
    "self.n = self.client.ask() + self.client.ask()",
)
SAVING = ("self.saved = (self.state, self.n)",) * 3 + CALLING[:2]
NAPPING = (
    "await asyncio.sleep(0.01)",
    "seen = self.n\nawait asyncio.sleep(0.01)\nself.n = min(seen + 1, 2)",
)
FEATURES = (
    COLLECTIONS,
    Feature("several models", effects=("self.n = self.peer.n", "self.peer.k = self.n")),
    Feature("clock", **TIMING),
    Feature("Timeout states", "TimedMachine", **TIMING),
    Feature("outcomes", effects=CALLING),
    Feature("crashes", crashes=1, start=("self.saved = ('s0', 0)",), effects=SAVING),
    Feature("race, Machine", callers=2),
    Feature("race, LockedMachine", "LockedMachine", callers=2),
    Feature("race, queued", callers=2),
    Feature("race, AsyncMachine", "AsyncMachine", callers=2, effects=NAPPING),
)

HEAD = """\
import asyncio
import time

from transitions import Machine
from transitions.extensions import AsyncMachine, LockedMachine
from transitions.extensions.states import Timeout, add_state_features


@add_state_features(Timeout)
class TimedMachine(Machine):
    pass


class Declined(Exception):
    pass


class Box:
    def __init__(self, items):
        self.items = items


def restart(model):
    model.state, model.n = model.saved


def pair():
    one, other = Model(), Model()
    one.peer, other.peer = other, one
    return one, other


RESULTS = [0, 1, Declined]
"""


class Plan:
    def __init__(self, seed):
        self.random = Random(seed)
        self.feature = feature = FEATURES[seed % len(FEATURES)]
        self.is_pair = feature.name == "several models"
        self.is_async = feature.machine == "AsyncMachine"
        self.methods = {}
        self.states = [self.state(name) for name in STATES]
        # Overlapping triggers multiply the states, so those machines are smaller.
        most_rows = 3 if feature.name in ("race, Machine", "race, AsyncMachine") else 5
        self.rows = [self.row(place) for place in range(self.random.randint(3, most_rows))]
        self.properties = {f"p{n}": self.forbidden() for n in range(12)}

    @property
    def calls_outside(self):
        return any("client.ask" in body for body in self.methods.values())

    def method(self, body):
        name = f"c{len(self.methods)}"
        self.methods[name] = body
        return name

    def draw(self, own, common):
        return self.random.choice(own if own and self.random.random() < 0.6 else common)

    def effect(self):
        return self.method(self.draw(self.feature.effects, COUNTING))

    def state(self, name):
        state = {"name": name}
        for slot in ("on_enter", "on_exit"):
            if self.random.random() < 0.2:
                state[slot] = self.effect()
        if self.feature.machine == "TimedMachine" and name != "s0" and self.random.random() < 0.8:
            body = self.random.choice(("self.stop()", "self.turn()", COUNTING[0]))
            state |= {"timeout": self.random.randint(1, 3), "on_timeout": self.method(body)}
        return state

    def row(self, place):
        random = self.random
        # The first two rows lead to each state, so that few machines are trivial.
        source = STATES[place] if place < 2 else random.choice((*STATES, "*"))
        dest = STATES[place + 1] if place < 2 else random.choice((*STATES, "s0", None))
        trigger = TRIGGERS[place] if place < 3 else random.choice(TRIGGERS)
        row = {"trigger": trigger, "source": source, "dest": dest}
        if random.random() < (0.6 if place else 0.2):
            row["conditions"] = self.method("return " + self.draw(self.feature.tests, COMPARING))
        for slot, chance in (("prepare", 0.1), ("before", 0.5), ("after", 0.7)):
            if random.random() < chance:
                row[slot] = [self.effect() for _ in range(random.choice((1, 1, 2)))]
        # `stop` fires nothing, so that each step ends.
        if trigger != "stop" and random.random() < 0.25:
            call = "self.peer.stop()" if self.is_pair else "self.stop()"
            row.setdefault("after", []).insert(0, self.method("await " * self.is_async + call))
        return row

    def forbidden(self):
        random = self.random
        counts = [f"self.{name} == {value}" for name in "nnk" for value in range(3)]
        parts = [f"self.state == {random.choice(STATES)!r}", self.draw(self.feature.tests, counts)]
        if random.random() < 0.3:
            parts.append(self.draw(self.feature.tests, counts))
        owners = ("m[0].", "m[1].") if self.is_pair else ("m.",)
        return " and ".join(part.replace("self.", random.choice(owners)) for part in parts)

    @property
    def source(self):
        start = ["self.n = self.k = 0", "self.client = None", *self.feature.start]
        start.append(
            f"self.machine = {self.feature.machine}(\n    self, STATES, 's0', ROWS,"
            " auto_transitions=False, ignore_invalid_triggers=True,"
            f" queued={self.feature.name == 'race, queued'}\n)"
        )
        methods = [function("__init__(self)", "\n".join(start))]
        methods += [function(f"{name}(self)", body) for name, body in self.methods.items()]
        rows = "".join(f"    {row},\n" for row in self.rows)
        parts = [
            f"{HEAD}STATES = {self.states}\nROWS = [\n{rows}]\n",
            "class Model:\n" + indent("\n".join(methods), "    "),
            *(function(f"{n}(m)", f"return not ({t})") for n, t in self.properties.items()),
            f"factory = {'pair' if self.is_pair else 'Model'}\n",
        ]
        return "\n\n".join(parts)


def function(head, body):
    return f"{'async ' * ('await ' in body)}def {head}:\n{indent(body, '    ')}\n"
