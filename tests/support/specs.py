"""A small model for the tests of `Spec`."""

from dataclasses import replace

from transitions import Machine

from turnproof.properties import Spec, check

TICK = [{"trigger": "tick", "source": "a", "dest": "a", "after": "bump"}]


class Counter:
    def __init__(self, rows, kind=Machine, states=("a", "b", "c", "done"), **options):
        self.n = 0
        self.machine = kind(self, list(states), "a", rows, **options)

    def bump(self):
        self.n += 1


def counter(model=Counter, **options):
    return lambda: model(TICK, **options)


def checked(factory, *properties, max_states=20, **more):
    """Without the checks of structure, which the states that a test does not use would fail."""
    result = check(Spec(factory, properties, **more), max_states=max_states)
    return replace(
        result, properties=tuple(v for v in result.properties if v.subject in properties)
    )


def summary(factory, subject, **more):
    return checked(factory, subject, **more)[subject.name].summary
