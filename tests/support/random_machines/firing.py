"""Fires a real machine in every way, by the calls that its user would make, and watches it."""

import asyncio
import inspect
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

MOST_STATES = 150
MOST_ANSWERS = 9  # in one step
MOST_FAILING = 8  # events of one step in which a callback may raise
MOST_EVENTS = 40  # in one step, after its last answer
MOST_STEPS = 1_200
TIMER = "a timer"


class TooLarge(Exception):
    pass


class Cut(BaseException):
    pass


class Failure(Exception):
    """Of the world outside, which is no fault of the machine's."""


class Snapshot(NamedTuple):
    model: int
    state: object
    data: tuple
    retries: tuple
    timers: frozenset


@dataclass
class Firing:
    before: Snapshot
    trigger: str
    script: list
    after: Snapshot = None
    choices: list = field(default_factory=list)
    taken: list = field(default_factory=list)
    trail: list = field(default_factory=list)
    """The values of the state attribute, in turn."""
    exited: set = field(default_factory=set)
    events: int = 0
    answers: int = 0
    since_answer: int = 0
    result: bool = False
    error: BaseException | None = None
    has_a_way: bool = False
    """The state has a transition for the trigger."""
    has_raised: bool = False
    is_endless: bool = False
    is_too_long: bool = False


def frozen(state):
    return tuple(map(frozen, state)) if type(state) is list else state


def thawed(state):
    return list(map(thawed, state)) if type(state) is tuple else state


def scopes(scope):
    yield scope
    for state in vars(scope).get("states", {}).values():
        yield from scopes(state)


class RealMachine:
    """It is also the module's `outside`."""

    def __init__(self, plan, module):
        self.plan, self._arguments, made = plan, getattr(module, "ARGUMENTS", {}), module.factory()
        self.machine = machine = vars(made).get("machine", made)
        self.models, self.states = machine.models, list(scopes(machine))[1:]
        self.transitions = [
            (scope, name, transition)
            for scope in scopes(machine)
            for name, event in vars(scope).get("events", {}).items()
            for tried in event.transitions.values()
            for transition in tried
        ]
        handlers = plan.options.get("on_exception", ())
        self._may_fail = plan.is_spec or any(name.endswith((*plan.callable,)) for name in handlers)
        self._known, self._timers, self._now = {}, set(), None
        self.starts = [self._save(number) for number in range(len(self.models))]
        self.firings, self._steps = [], count()
        self._watch()
        module.outside = self

    def either(self):
        now = self._now
        if now.answers == MOST_ANSWERS:
            now.is_too_long = True
            raise Cut
        now.answers, now.since_answer = now.answers + 1, 0
        return self._choice()

    def _choice(self):
        now = self._now
        now.choices.append(now.script[len(now.choices) :][:1] != [False])
        return now.choices[-1]

    def ask(self, name):
        """Without data, an answer keeps until a callback runs."""
        self._fail()
        if self.plan.is_spec or name not in self._known:
            self._known[name] = self.either()
        return self._known[name]

    def work(self):
        self._known = {}
        self._fail()

    def _fail(self):
        if self._may_fail and self._now.events <= MOST_FAILING and not self._choice():
            raise Failure

    def explore(self):
        with (
            closing(asyncio.new_event_loop()) as self._loop,
            patch("transitions.extensions.states.Timer", self._thread_timer),
        ):
            seen = set(queue := [*self.starts])
            for before in queue:
                for firing in self._firings(before):
                    self.firings.append(firing)
                    if firing.after not in seen:
                        seen.add(firing.after)
                        queue.append(firing.after)
                if len(seen) > MOST_STATES:
                    raise TooLarge
        self.reached = queue
        return self

    def _firings(self, before):
        model = self.models[before.model]
        calls = [
            (trigger, partial(self._call, model, trigger, arguments))
            for trigger in self.plan.triggers
            for arguments in self._arguments.get(trigger, [()])
        ]
        calls += [(TIMER, partial(self._ring, model, at)) for at in sorted(before.timers)]
        for trigger, call in calls:
            scripts, ways = [[]], []
            while scripts:
                ways.append(way := self._fire(Firing(before, trigger, scripts.pop()), call))
                fresh = range(len(way.script), len(way.choices))
                scripts += ([*way.choices[:at], False] for at in fresh)
            if all(way.is_too_long for way in ways):
                raise TooLarge
            yield from (way for way in ways if not way.is_too_long)

    def _call(self, model, trigger, arguments):
        if not hasattr(model, trigger) and hasattr(model, "trigger"):
            return model.trigger(trigger, *arguments)
        return getattr(model, trigger)(*arguments)

    def _ring(self, model, at):
        self._timers.remove(at)
        event = SimpleNamespace(machine=self.machine, model=model, args=(), kwargs={}, state=None)
        return self.states[at]._process_timeout(event)

    def _fire(self, now, call):
        if next(self._steps) > MOST_STEPS:
            raise TooLarge
        self._load(now.before)
        self._now, self._known, self._first = now, {}, None
        try:
            if inspect.iscoroutine(result := call()):
                self._loop.run_until_complete(result)
        except (Exception, Cut) as error:
            now.error = error
        while self.plan.is_async and (left := asyncio.all_tasks(self._loop)):
            self._loop.run_until_complete(asyncio.gather(*left, return_exceptions=True))
        self._now = None
        now.after = now.before if now.is_endless else self._save(now.before.model)
        return now

    def _save(self, number):
        model = self.models[number]
        counts = (s.retry_counts[id(model)] if vars(s).get("retries") else 0 for s in self.states)
        return Snapshot(
            number,
            frozen(getattr(model, self.plan.attribute)),
            (model.x, model.flag) if self.plan.is_spec else (),
            tuple(counts),
            frozenset(self._timers),
        )

    def _load(self, snapshot):
        model = self.models[snapshot.model]
        vars(model)[self.plan.attribute] = thawed(snapshot.state)
        vars(model).update(zip(("x", "flag"), snapshot.data, strict=False))
        self._timers = set(snapshot.timers)
        for at, (state, tries) in enumerate(zip(self.states, snapshot.retries, strict=True)):
            if "retry_counts" in vars(state):
                state.retry_counts[id(model)] = tries
            if "runner" in vars(state):
                state.runner[id(model)] = self._timer(at)
            if self.plan.is_nested:  # An async state forgets this when a callback raises.
                state._scope = []

    def _timer(self, at):
        """It rings only when it is told to."""
        return SimpleNamespace(
            start=lambda: self._timers.add(at),
            cancel=lambda: self._timers.discard(at),
            is_alive=lambda: True,
            done=lambda: False,
        )

    def _thread_timer(self, _, ring, args):
        return self._timer(self.states.index(ring.__self__))

    def _task_timer(self, at, _):
        (timer := self._timer(at)).start()
        return timer

    def _watch(self):
        machine = self.machine
        for *_, transition in self.transitions:
            _around(transition, "_eval_conditions", self._on_asking, self._on_answer)
        for at, state in enumerate(self.states):
            _around(state, "exit", lambda state, _: self._now.exited.add(state))
            state.create_timer = partial(self._task_timer, at)
        _around(machine, "set_state", lambda *_: None, self._after_move)
        _around(machine, "callbacks", self._on_callbacks)
        for owner in [machine] if self.plan.is_nested else machine.events.values():
            name = "_trigger_event" if self.plan.is_nested else "_trigger"
            _around(owner, name, self._on_event, self._after_event)

    def _on_event(self, _, event, *__):
        now = self._now
        now.events, now.since_answer = now.events + 1, now.since_answer + 1
        if now.events == 1:
            self._first = event
        now.is_endless |= now.since_answer > MOST_EVENTS and not now.is_too_long
        if now.is_endless or now.is_too_long:
            raise Cut

    def _after_event(self, *_):
        self._now.result = bool(self._first.result)

    def _on_asking(self, transition, _):
        if self.plan.options["send_event"] or transition.prepare:
            self._known = {}

    def _on_answer(self, passes, transition, _):
        if passes:
            self._now.taken.append(transition)
            self._known = {}

    def _on_callbacks(self, machine, callbacks, event):
        now, is_first = self._now, event is self._first
        now.has_a_way |= is_first and callbacks is machine.prepare_event
        now.has_raised |= isinstance(getattr(event, "error", None), ArithmeticError)
        # An async timer only logs what its trigger raises.
        is_unhandled = callbacks is machine.finalize_event and not machine.on_exception
        if now.trigger == TIMER and is_unhandled and (is_first or machine.has_queue):
            now.error = now.error or event.error

    def _after_move(self, _, machine, state, model):
        self._now.trail.append(frozen(getattr(model, self.plan.attribute)))


def _around(owner, name, before, after=lambda *_: None):
    method = getattr(type(owner), name)

    def watched(*args, **named):
        before(owner, *args)
        after(result := method(owner, *args, **named), owner, *args)
        return result

    async def awaited(*args):
        before(owner, *args)
        after(result := await method(owner, *args), owner, *args)
        return result

    setattr(owner, name, awaited if inspect.iscoroutinefunction(method) else watched)
