"""A small model for the tests of `Spec`."""

from dataclasses import replace
from types import FunctionType, MethodType

from transitions import Machine

from turnproof.properties import Spec, always, check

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


def model_of(*rows, kind=Machine, states=("on",), options=(), **attributes):
    """A factory. A row is a trigger's name and its columns, and stays in its state by default.

    An attribute that is a class or a lambda without arguments is called for each model.
    """

    def factory():
        model = Model()
        for name, value in attributes.items():
            is_maker = isinstance(value, type) or getattr(value, "__name__", "") == "<lambda>"
            setattr(model, name, value() if is_maker else value)
        model.machine = kind(model, list(states), "on", **dict(options))
        for trigger, columns in rows:
            bound = {
                slot: MethodType(value, model) if type(value) is FunctionType else value
                for slot, value in columns.items()
            }
            model.machine.add_transition(trigger, **{"source": "*", "dest": None} | bound)
        return model

    return factory


class Model:
    pass


def outcome(factory, test, **options):
    """Of one property, which a plain function is if it must always hold."""
    subject = test if hasattr(test, "rules") else always(test)
    verdict = checked(factory, subject, max_states=options.pop("max_states", 5_000), **options)
    return verdict.properties[0].outcome


def steps(factory, test, **options):
    subject = test if hasattr(test, "rules") else always(test)
    return (
        checked(factory, subject, max_states=5_000, **options)
        .properties[0]
        .counterexamples[0]
        .steps
    )
