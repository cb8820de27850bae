"""A small model for the tests of `Spec`."""

from transitions import Machine

from turnproof.properties.plain.spec import Spec, check_spec

TICK = [{"trigger": "tick", "source": "a", "dest": "a", "after": "bump"}]


class Counter:
    def __init__(self, rows, kind=Machine, **options):
        self.n = 0
        self.machine = kind(self, ["a", "b", "c", "done"], "a", rows, **options)

    def bump(self):
        self.n += 1


def counter(model=Counter, **options):
    return lambda: model(TICK, **options)


def checked(factory, *properties, max_states=20, **more):
    return check_spec(Spec(factory, properties, **more), max_states=max_states)


def summary(factory, subject, **more):
    return checked(factory, subject, **more)[subject.name].summary
