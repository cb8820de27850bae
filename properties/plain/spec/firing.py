"""Fires one trigger of the real machine, without the callbacks that are skipped."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from transitions import EventData, Machine
from transitions.extensions.asyncio import AsyncMachine

from ...engine.symbolic import Symbol
from ..finding import own_attributes
from ..outline import Callback
from ..overrides import own_method
from ..story import Arguments

MOST_ROUNDS = 10_000  # of callbacks in one step; only triggers that fire each other come near it

Answer = Callable[[int], bool]
"""What the nth skipped condition of a step returns."""


class Call(NamedTuple):
    trigger: str
    arguments: Arguments


class Endless(BaseException):
    pass


@dataclass
class Happenings:
    """What one trigger did, besides changing the model."""

    answers: list[tuple[str, bool]] = field(default_factory=list)
    event: EventData | None = None
    ran_callbacks: bool = False
    raised: list[BaseException] = field(default_factory=list)
    """By callbacks, though `on_exception` or `finalize_event` may have swallowed it."""
    escaped: BaseException | None = None
    misfit: str = ""
    """A callback that cannot take the arguments."""
    unawaited: str = ""
    """A callback that gave a coroutine to a machine that awaits none."""
    is_endless: bool = False
    trail: list[Any] = field(default_factory=list)
    """The machine's states in turn, also those that it only passed through."""

    @property
    def is_taken(self) -> bool:
        """A queued trigger returns True whatever comes of it, so this asks the event."""
        return bool(self.raised or (self.event and self.event.result))


class _Returned:
    """`transitions` compares what a condition returns, and ignores what a callback does."""

    def __init__(self, equals: Callable[[bool], bool]) -> None:
        self._equals = equals

    def __eq__(self, target: Any) -> bool:
        return self._equals(target)


class Hooks:
    """Within `with`, every callback of the machine passes through here."""

    def __init__(self, machine: Machine, skip: Collection[str]) -> None:
        self._machine, self._skip = machine, skip
        self._resolve, self._run_all = machine.resolve_callable, machine.callbacks
        runs_its_own_way = own_method(type(machine), ("callback", "callbacks"))
        self._may_await = isinstance(machine, AsyncMachine) or bool(runs_its_own_way)
        self._loop: asyncio.AbstractEventLoop | None = None
        self.seen, self._answer = Happenings(), lambda _: True

    def __enter__(self) -> Happenings:
        vars(self._machine).update(resolve_callable=self._resolved, callbacks=self._callbacks)
        self.seen, self._rounds = Happenings(), 0
        return self.seen

    def __exit__(self, *_: object) -> None:
        for name in ("resolve_callable", "callbacks"):
            vars(self._machine).pop(name, None)

    def fire(self, model: object, call: Call, answer: Answer) -> Happenings:
        self._answer, given = answer, call.arguments
        args, named = ((), given) if isinstance(given, dict) else (given, {})
        with self as seen:
            seen.trail.append(self._state_of(model))
            try:
                # This is `model.trigger`, which a model may have a method of its own for.
                result = self._machine._get_trigger(model, call.trigger, *args, **named)
                if inspect.iscoroutine(result):
                    self._wait_for(result)
            except (Exception, SystemExit, Endless) as error:
                seen.escaped = error
            finally:
                self._answer = lambda _: True
            seen.trail.append(self._state_of(model))
        return seen

    def close(self) -> None:
        if self._loop:
            self._loop.close()

    def _callbacks(self, callbacks: Any, event: EventData) -> Any:
        self.seen.event = self.seen.event or event
        # Parallel regions move one by one, through mixes that are no state of the machine.
        if type(state := self._state_of(event.model)) is not list:
            self.seen.trail.append(state)
        self._rounds += 1
        if self._rounds > MOST_ROUNDS:
            self.seen.is_endless = True
            raise Endless
        return self._run_all(callbacks, event)

    def _state_of(self, model: object) -> Any:
        return own_attributes(model).get(self._machine.model_attribute)

    def _resolved(self, callback: Any, event: EventData) -> Callable[..., Any]:
        self.seen.ran_callbacks = True
        name = Callback("", callback).name
        if name in self._skip:
            return lambda *_, **__: _Returned(partial(self._ask, name))
        return partial(self._call, name, callback, event)

    def _ask(self, name: str, target: bool) -> bool:
        answers = self.seen.answers
        answers.append((name, self._answer(len(answers))))
        return answers[-1][1] == target

    def _call(self, name: str, callback: Any, event: EventData, /, *args: Any, **named: Any) -> Any:
        function = None
        try:
            function = self._resolve(callback, event)
            result = function(*args, **named)
        except Exception as error:
            self.seen.raised.append(error)
            if event is self.seen.event and (why := _misfit(function, args, named, error)):
                self.seen.misfit = f"{name} {why}"
            raise
        if type(result) is Symbol:  # an `AsyncMachine` would ask for its class
            return _Returned(lambda target: bool(result + 0 == int(target)))
        if inspect.iscoroutine(result) and not self._may_await:
            self.seen.unawaited = name
            result.close()  # or Python warns of it
            return result
        return self._awaited(result) if inspect.iscoroutine(result) else result

    async def _awaited(self, result: Awaitable[Any]) -> Any:
        try:
            return await result
        except Exception as error:
            self.seen.raised.append(error)
            raise

    def _wait_for(self, step: Awaitable[Any]) -> None:
        loop = self._loop = self._loop or asyncio.new_event_loop()

        def run() -> None:
            try:
                loop.run_until_complete(step)
            finally:  # a callback that raises leaves its neighbours running
                while left := asyncio.all_tasks(loop):
                    loop.run_until_complete(asyncio.gather(*left, return_exceptions=True))

        if asyncio._get_running_loop() is None:
            run()
        else:  # an async test, whose thread has its loop
            with ThreadPoolExecutor(1) as thread:
                thread.submit(copy_context().run, run).result()


def _misfit(function: Any, args: tuple[Any, ...], named: dict[str, Any], error: Exception) -> str:
    if function and isinstance(error, TypeError):
        try:
            inspect.signature(function).bind(*args, **named)
        except TypeError as why:
            return f"cannot be called so: {why}"
        except ValueError:  # a built-in function without a signature
            pass
    return ""
