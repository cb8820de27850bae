"""The timers of `Timeout` and `AsyncTimeout` states, and of `threading`, as part of the state."""

import threading
import time
from types import FunctionType
from typing import Any, NamedTuple

from transitions import EventData
from transitions.extensions import states
from transitions.extensions.asyncio import AsyncTimeout

from ...vetting.values import name_of
from .patches import Patches, Stub, running

REAL_TIMER = threading.Timer


class Pending(NamedTuple):
    due: float
    state: Any
    model: Any
    event: Any
    args: tuple[Any, ...]
    keywords: dict[str, Any]

    @property
    def words(self) -> str:
        return f"`{self.state.name}` times out"

    def fire(self) -> Any:
        machine = self.event.machine
        data = EventData(self.state, self.event, machine, self.model, self.args, self.keywords)
        return self.state._process_timeout(data)


class Timer:
    """Replaces a `threading.Timer`. Like any object, it is part of the state."""

    def __init__(
        self, interval: float, function: Any, args: Any = None, kwargs: Any = None
    ) -> None:
        self.interval, self.function, self.args, self.kwargs = interval, function, args, kwargs

    def start(self) -> None:
        _world().timers += (_Started(time.time() + self.interval, self),)

    def cancel(self) -> None:
        world = _world()
        world.timers = tuple(each for each in world.timers if each[1] is not self)

    def is_alive(self) -> bool:
        return any(each[1] is self for each in _world().timers)


class _Started(NamedTuple):
    due: float
    timer: Timer

    @property
    def words(self) -> str:
        return f"its timer calls {name_of(self.timer.function)}"

    def fire(self) -> Any:
        return self.timer.function(*self.timer.args or (), **self.timer.kwargs or {})


class Timers(Stub):
    """Replaces the class `threading.Timer`."""

    def __call__(self, *args: Any, **named: Any) -> Any:
        return (Timer if running.get() else REAL_TIMER)(*args, **named)


def _world() -> Any:
    hooks = running.get()
    assert hooks, "only a step has timers"
    return hooks.world


class _Unstarted:
    """Replaces the thread or task of a state's timeout, until its `runner` takes it over."""

    def __init__(self, event: EventData) -> None:
        self.event = event

    def start(self) -> None:
        pass

    def is_alive(self) -> bool:
        return self.event is not None

    def cancel(self) -> None:
        self.event: Any = None


class Runner(Stub):
    """Replaces a state's `runner`, which holds the latest timer of each model."""

    def __init__(self, state: Any, world: Any) -> None:
        self._state, self._world = state, world

    def __setitem__(self, _: int, timer: _Unstarted) -> None:
        data, due = timer.event, time.time() + self._state.timeout
        pending = Pending(due, self._state, data.model, data.event, data.args, data.kwargs)
        self._world.timers += (pending,)

    def get(self, model: int, _: None = None) -> "_Running | None":
        timers = self._world.timers
        mine = (n for n, t in enumerate(timers) if t[1] is self._state and id(t.model) == model)
        return None if (at := max(mine, default=None)) is None else _Running(self._world, at)


class _Running(NamedTuple):
    world: Any
    at: int

    def is_alive(self) -> bool:
        return True

    def done(self) -> bool:
        return False

    def cancel(self) -> None:
        timers = self.world.timers
        self.world.timers = timers[: self.at] + timers[self.at + 1 :]


def stand_in_for_timers(patches: Patches, functions: list[FunctionType]) -> None:
    def timer(*given: Any, args: Any) -> Any:
        return _Unstarted(*args) if running.get() else REAL_TIMER(*given, args=args)

    def task(state: Any, event: EventData, real: Any = AsyncTimeout.create_timer) -> Any:
        return _Unstarted(event) if running.get() else real(state, event)

    patches.add(vars(threading), "Timer", timers := Timers())
    patches.rebind(functions, lambda value: timers if value is REAL_TIMER else value)
    patches.add(vars(states), "Timer", timer)
    patches.add(AsyncTimeout, "create_timer", task)


def take_over(parts: list[Any], world: Any) -> bool:
    """Stubs these states' timeouts, keeping any that have started.

    Returns whether there are any.
    """
    timed = [part for part in parts if "runner" in vars(part) and vars(part).get("timeout")]
    for state in timed:
        started, state.runner = state.runner, Runner(state, world)
        for model, timer in started.items():
            if isinstance(timer, _Unstarted) and timer.is_alive():
                state.runner[model] = timer
    return bool(timed)
