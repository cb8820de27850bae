"""Fresh real models, with a fake clock, a fake outside and a hook around each callback."""

from contextlib import suppress
from functools import partial
from types import SimpleNamespace

from .writing import TRIGGERS


class Death(BaseException):
    pass


class Program:
    """A copy of the source for the oracle alone."""

    def __init__(self, plan):
        self.plan = plan
        self.names = {"__name__": "oracle_copy"}
        exec(plan.source, self.names)

    def broken_by(self, root):
        return {name for name in self.plan.properties if not self.names[name](root)}


class World:
    """One run. `choose(n)` settles each choice among n ways."""

    def __init__(self, program, choose, between=None):
        self.program, self.choose = program, choose
        self.between = between or (lambda: None)
        self.now, self.timers = 1_700_000_000.0, []
        self.crashes_left = program.plan.feature.crashes
        program.names["time"] = SimpleNamespace(time=lambda: self.now)
        self.root = program.names["factory"]()
        self.models = self.root if program.plan.is_pair else (self.root,)
        for model in self.models:
            model.client = SimpleNamespace(ask=self.ask)
            if not program.plan.is_async:
                for name in program.plan.methods:
                    setattr(model, name, partial(self.call, getattr(model, name)))

    def broken(self):
        return self.program.broken_by(self.root)

    def call(self, callback):
        self.pause()
        result = callback()
        self.pause()
        return result

    def pause(self):
        self.between()
        if self.crashes_left and self.choose(2):
            raise Death

    def ask(self):
        self.pause()
        result = self.program.names["RESULTS"][self.choose(3)]
        if isinstance(result, type):
            raise result
        return result

    def step(self):
        """Any trigger of any model, or a crash."""
        try:
            self.pause()
            model = self.models[self.choose(len(self.models))]
            with suppress(self.program.names["Declined"]):
                model.trigger(TRIGGERS[self.choose(len(TRIGGERS))])
        except Death:
            self.crashes_left -= 1
            self.program.names["restart"](self.root)

    def tick(self):
        """A timer that is due fires before the clock may move."""
        if due := [timer for timer in self.timers if timer.due <= self.now]:
            timer = due[self.choose(len(due))]
            timer.cancel()
            timer.fire()
        else:
            self.now += 0.5

    def fingerprint(self):
        """Equal only if the data is, down to order, types and shared lists."""
        numbers = {}

        def describe(value):
            if isinstance(value, int | str | tuple):
                return repr(value)
            if id(value) in numbers:
                return numbers[id(value)]
            numbers[id(value)] = len(numbers)
            if isinstance(value, list):
                return ("list", *map(describe, value))
            items = (value if isinstance(value, dict) else vars(value)).items()
            return tuple(
                (key, describe(each))
                for key, each in items
                if key not in ("machine", "client") and not callable(each)
            )

        return (self.crashes_left, *map(describe, self.models))


class FakeTimer:
    def __init__(self, world, seconds, function, args):
        self.timers, self.due = world.timers, world.now + seconds
        self.fire = partial(function, *args)

    def start(self):
        self.timers.append(self)

    def is_alive(self):
        return self in self.timers

    def cancel(self):
        self.timers.remove(self)
