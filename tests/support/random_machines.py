"""Random `transitions` machines, and what firing the real ones reaches."""

import asyncio
import inspect
from contextlib import suppress
from enum import Enum
from itertools import count

from transitions import Machine, MachineError
from transitions.extensions import HierarchicalMachine, LockedHierarchicalMachine, LockedMachine
from transitions.extensions.asyncio import AsyncMachine, HierarchicalAsyncMachine

TRIGGERS, FLAGS = ("go", "stop", "turn"), ("p", "q")


class Model:
    """Its conditions are properties that follow a script, and keep until a transition is taken."""

    def __init__(self):
        self.script, self.given, self.known = [], [], {}

    def answer(self, flag):
        if flag not in self.known:
            self.known[flag] = self.script[len(self.given) :][:1] != [False]
            self.given.append(self.known[flag])
        return self.known[flag]

    p = property(lambda self: self.answer("p"))
    q = property(lambda self: self.answer("q"))

    def moved(self):
        self.known = {}


def flat(rng):
    names = [f"s{number}" for number in range(rng.randint(1, 6))]
    states = list(Enum("States", names)) if rng.random() < 0.3 else names
    kind = rng.choice([Machine, LockedMachine, AsyncMachine])
    return _built(kind, rng, states, states, _rows(rng, states, 10))


def nested(rng):
    numbers = count()
    states = [_state(rng, numbers, 2) for _ in range(rng.randint(1, 3))]
    kind = rng.choice([HierarchicalMachine, LockedHierarchicalMachine, HierarchicalAsyncMachine])
    names = list(_names(states))
    return _built(kind, rng, states, names, _rows(rng, names, 8))


def _built(kind, rng, states, names, rows):
    model = Model()
    auto = rng.random() < 0.3
    model.machine = kind(
        model, states, rng.choice(names), rows, auto_transitions=auto, before_state_change="moved"
    )
    return model


def _state(rng, numbers, depth):
    state = {"name": f"s{next(numbers)}", "final": rng.random() < 0.2}
    if depth and rng.random() < 0.6:
        children = [_state(rng, numbers, depth - 1) for _ in range(rng.randint(2, 3))]
        state["transitions"] = _rows(rng, list(_names(children)), 3)
        if rng.random() < 0.4:
            return state | {"parallel": children}
        initial = rng.choice([None, *(child["name"] for child in children)])
        return state | {"children": children, "initial": initial}
    return state


def _names(states):
    for state in states:
        yield state["name"]
        below = _names(state.get("children") or state.get("parallel") or ())
        yield from (f"{state['name']}_{name}" for name in below)


def _rows(rng, names, most):
    return [
        {
            "trigger": rng.choice(TRIGGERS),
            "source": rng.choice([*names, *names, "*"]),
            "dest": rng.choice([*names, *names, *names, "=", None, "nowhere"]),
            "conditions": [flag for flag in FLAGS if rng.random() < 0.2],
            "unless": [flag for flag in FLAGS if rng.random() < 0.2],
        }
        for _ in range(rng.randint(0, most))
    ]


def leaves(state):
    if isinstance(state, list):
        return tuple(leaf for each in state for leaf in leaves(each))
    return (getattr(state, "name", state),)


def really_reached(model, limit=40):
    """Its states, and (before, trigger, after) for each move. None if there are too many."""
    found, moves = {leaves(model.state): model.state}, set()
    with asyncio.Runner() as runner:
        for before in (queue := list(found)):
            for trigger in TRIGGERS:
                for state in _outcomes(model, found[before], trigger, runner):
                    if (after := leaves(state)) not in found:
                        found[after] = state
                        queue.append(after)
                    moves |= {(before, trigger, after)} if after != before else set()
            if len(found) > limit:
                return None
    return set(found), moves


def _outcomes(model, state, trigger, runner):
    scripts = [[]]
    while scripts:
        model.state, model.script, model.given, model.known = state, scripts.pop(), [], {}
        with suppress(MachineError, AttributeError, KeyError, TypeError, ValueError):
            if inspect.iscoroutine(result := model.trigger(trigger)):
                runner.run(result)
        yield model.state
        fresh = range(len(model.script), len(model.given))
        scripts += ([*model.given[:at], False] for at in fresh)
