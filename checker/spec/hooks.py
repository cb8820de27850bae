"""Intercepts the real machines' calls to their callbacks, for the length of one step."""

import inspect
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from transitions import EventData, Machine
from transitions.extensions.asyncio import AsyncMachine

from ..machine.async_steps import awaited
from ..machine.discovery import models_of, own_attributes
from ..machine.outline import Callback
from ..machine.overrides import own_method
from ..smt.symbolic import Symbol
from .callers import TimeSlice
from .calls import SchedulerState
from .choices import Choose
from .clock import SpecClock
from .declaration import Spec
from .members import Member
from .patches import running
from .switch_points import BETWEEN, SwitchPoints
from .trigger_log import AbortTrigger, TriggerLog

SPARE_FRAMES = 60  # more than lie between a callback and those of a trigger that it fires


class _Returned:
    """Stands for a callback's return value, which `transitions` compares only for a condition."""

    def __init__(self, equals: Callable[[bool], bool]) -> None:
        self._equals = equals

    def __eq__(self, target: Any) -> bool:
        return self._equals(target)


class Hooks(SwitchPoints):
    def __init__(self, spec: Spec, clock: SpecClock) -> None:
        super().__init__()
        self.clock, self._skip = clock, frozenset(spec.skip)
        self.world, self.models = SchedulerState(), list[Any]()
        self.errors: Sequence[type[Exception]] = [Exception]
        """What a skipped callback may raise."""
        self._hooked: list[tuple[dict[str, Any], dict[str, Any]]] = []

    def attach(self, machines: Sequence[Machine], members: Sequence[Member], callers: int) -> None:
        self.models += (model for machine in machines for model in models_of(machine))
        self._machines, self._members, self._callers = machines, members, callers
        self._hooked = [(own_attributes(each), self._hooks_for(each)) for each in machines]

    def _hooks_for(self, machine: Any) -> dict[str, Any]:
        is_async = isinstance(machine, AsyncMachine)
        may_await = is_async or bool(own_method(type(machine), ("callback", "callbacks")))
        hooks: dict[str, Any] = {
            "resolve_callable": partial(self._resolved, machine.resolve_callable, may_await),
            "callbacks": partial(self._round, machine, machine.callbacks),
        }
        if is_async:
            hooks["await_all"] = partial(self._gather, machine.await_all)
        if self._callers > 1 and is_async:
            hooks["_process_async"] = partial(self._process_async, machine, machine._process_async)
        elif self._callers > 1:
            hooks["_process"] = partial(self._process, machine, machine._process)
        return hooks

    def __enter__(self) -> TriggerLog:
        self._reset()
        for own, hooks in self._hooked:
            own.update(hooks)
        self._token = running.set(self)
        if self.clock.is_used:
            self.clock.show()
        return self.seen

    def __exit__(self, *_: object) -> None:
        if self.clock.is_used:
            self.clock.hide()
        running.reset(self._token)
        for own, hooks in self._hooked:
            for name in hooks:
                own.pop(name, None)  # two models may share a machine

    @property
    def is_in_a_step(self) -> bool:
        return bool(self._hooked)

    def run(
        self,
        start: Callable[[], Any],
        choose: Choose,
        turn: TimeSlice | None = None,
        may_crash: bool = False,
    ) -> TriggerLog:
        with self as seen:
            self._choose, self._turn, self._may_crash = choose, turn, may_crash
            try:
                result = start()
                self._is_async = inspect.iscoroutine(result)
                awaited(result)
            except (Exception, SystemExit, AbortTrigger) as error:
                seen.escaped = None if seen.stop else error
        return seen

    def _process(self, machine: Any, process: Any, trigger: Any) -> Any:
        with self._working(machine, None):
            return process(trigger)

    async def _process_async(self, machine: Any, process: Any, trigger: Any, model: Any) -> Any:
        with self._working(machine, model):
            return await process(trigger, model)

    async def _gather(self, await_all: Any, callables: Sequence[Any]) -> Any:
        """Runs a list of async callbacks. Other tasks run while it waits, but not between them."""
        if not callables:
            return []
        first = callables[0]
        condition = getattr(getattr(getattr(first, "func", None), "__self__", None), "func", None)
        name = Callback("", condition or next(iter(getattr(first, "args", ())), first)).name
        await self.suspension(f"before {name}")
        self._siblings += len(callables) - 1
        try:
            results = await await_all(callables)
        finally:
            self._siblings -= len(callables) - 1
        await self.suspension(f"after {name}")
        return results

    def _round(self, machine: Any, run_all: Any, callbacks: Any, event: EventData) -> Any:
        self._count_round()
        seen, model = self.seen, event.model
        seen.event = seen.event or event
        seen.events.append(event)
        seen.lists.append(id(callbacks))
        state = getattr(model, machine.model_attribute)
        if self._last != (place := (id(machine), id(model), state)):
            seen.trail.append(place)
            self._last, self._news = place, BETWEEN
        # Only a transition whose conditions have passed runs these.
        if type(callbacks) is chain or callbacks is machine.before_state_change:
            seen.taken.append((model, event.transition))
            self._news = BETWEEN if self._is_async else self._news  # it may have cancelled a task
        elif self._turn and not self._is_async and callbacks is machine.prepare_event:
            self._news = BETWEEN
            self._switch("once the state is checked")
        return run_all(callbacks, event)

    def _resolved(self, resolve: Any, may_await: bool, callback: Any, event: EventData) -> Any:
        name = callback if type(callback) is str else Callback("", callback).name
        return partial(self._call, name, partial(resolve, callback, event), may_await, event)

    def _call(
        self,
        name: str,
        resolve: Any,
        may_await: bool,
        event: EventData,
        /,
        *args: Any,
        **named: Any,
    ) -> Any:
        seen, has_points = self.seen, self._turn or self._may_crash
        self._raise_if_stopped()
        if has_points:
            self.point(f"before {name}")
        seen.entanglements += 1
        self._count = number = self._count + 1
        if self._turn and number in self._turn.results:
            return self._returned(name, self._turn.results[number])
        if name in self._skip:
            return self._returned(name, self._skipped(name))
        function, is_outermost, mark = None, event is seen.event, self._mark(event)
        try:
            if not is_outermost:
                _raise_near_the_recursion_limit()
            function = resolve()
            seen.ran += [function] * is_outermost
            result = function(*args, **named)
        except Exception as error:
            seen.raised.append(error)
            if is_outermost and (why := _misfit(function, args, named, error)):
                seen.misfit = f"{name} {why}"
            raise
        if type(result) is Symbol:  # an `AsyncMachine` would ask for its class
            result = _Returned(partial(_equals, result))
        elif inspect.iscoroutine(result):
            if may_await:
                return self._awaited(name, number, event, result)
            seen.unawaited = name
            result.close()  # or Python warns of it
        return self._returned(name, result, number, event, mark) if has_points else result

    async def _awaited(self, name: str, number: int, event: Any, pending: Awaitable[Any]) -> Any:
        mark = self._mark(event)
        try:
            result = await pending
        except Exception as error:
            self.seen.raised.append(error)
            raise
        result = _Returned(partial(_equals, result)) if type(result) is Symbol else result
        return self._returned(name, result, number, event, mark)

    def _mark(self, event: Any) -> Any:
        """Returns a snapshot of what a callback must leave unchanged if it is not to be rerun."""
        self._news = BETWEEN
        if not self._turn:
            return None
        self._turn.enter_callback()
        return self._shared_state(event)

    def _shared_state(self, event: Any) -> Any:
        return self.seen.entanglements, [*map(id, (*vars(event).values(), *event.kwargs.values()))]

    def _returned(
        self, name: str, result: Any, number: int = 0, event: Any = None, mark: Any = None
    ) -> Any:
        self._raise_if_stopped()
        if mark and self._turn and mark == self._shared_state(event):
            result = next((each for each in (True, False) if result == each), None)
            self._turn.leave_callback(number, result)
        self._news = BETWEEN
        if self._turn or self._may_crash:
            self.point(f"after {name}")
        return result

    def _skipped(self, name: str) -> _Returned:
        errors = {f"{name} raises {kind.__name__}": kind for kind in self.errors}
        if kind := errors.get(words := self.choose([f"{name} returns", *errors])):
            self.seen.notes.append(words)
            raise self.injected(kind.__new__(kind))
        answers = [f"{name} says True", f"{name} says False"]
        return _Returned(lambda target: (self.outcome(name, answers) == answers[0]) == target)


def _equals(result: Any, target: bool) -> bool:
    return bool(result + 0 == int(target))


def _raise_near_the_recursion_limit() -> None:
    """Raises `RecursionError` a little early, where it is sure to be recorded.

    Python's own may strike inside `transitions`, whose `finalize_event` swallows it unseen.
    """
    with suppress(ValueError):  # the stack is not that deep
        sys._getframe(sys.getrecursionlimit() - SPARE_FRAMES)
        raise RecursionError("maximum recursion depth exceeded")


def _misfit(function: Any, args: tuple[Any, ...], named: dict[str, Any], error: Exception) -> str:
    if function and isinstance(error, TypeError):
        try:
            inspect.signature(function).bind(*args, **named)
        except TypeError as why:
            return f"does not accept them: {why}"
        except ValueError:  # a built-in function without a signature
            pass
    return ""
