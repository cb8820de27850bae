"""Fires one trigger of the real machine, without the callbacks that are skipped."""

import inspect
import sys
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from transitions import EventData, Machine
from transitions.extensions.asyncio import AsyncMachine

from ..machine.awaiting import awaited
from ..machine.finding import own_attributes
from ..machine.firing import Arguments
from ..machine.outline import Callback
from ..machine.overrides import own_method
from ..smt.symbolic import Symbol

MOST_ROUNDS = 10_000  # of callbacks in one step; only triggers that fire each other come near it
SPARE_FRAMES = 60

Choose = Callable[[int], bool]
"""The nth choice of a step: that a skipped callback returns, or that a skipped condition agrees."""


class Call(NamedTuple):
    trigger: str
    arguments: Arguments


class Endless(BaseException):
    pass


@dataclass
class Happenings:
    """What one trigger did, besides changing the model."""

    choices: list[bool] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)
    """The skipped conditions whose answers were used."""
    event: EventData | None = None
    taken: list[Any] = field(default_factory=list)
    ran: list[Any] = field(default_factory=list)
    """The callbacks that were given the trigger's own arguments."""
    ran_callbacks: bool = False
    raised: list[BaseException] = field(default_factory=list)
    """By callbacks, though `on_exception` or `finalize_event` may have swallowed it."""
    injected: list[BaseException] = field(default_factory=list)
    """What the skipped ones were made to raise."""
    escaped: BaseException | None = None
    misfit: str = ""
    """A callback that cannot take the arguments."""
    unawaited: str = ""
    """A callback that gave a coroutine to a machine that awaits none."""
    is_endless: bool = False
    trail: list[Any] = field(default_factory=list)
    """The machine's states in turn, also those that it only passed through."""
    lists: list[int] = field(default_factory=list)
    """The id of each list of callbacks that was run, even an empty one."""

    @property
    def is_taken(self) -> bool:
        """A queued trigger returns True whatever comes of it, so this asks the event."""
        return any(map(self.is_own, self.raised)) or bool(self.event and self.event.result)

    @property
    def never_ends(self) -> bool:
        errors = (self.escaped, *self.raised)
        return self.is_endless or any(isinstance(each, RecursionError) for each in errors)

    def is_own(self, error: BaseException) -> bool:
        """Not what a skipped callback raised, nor raised `from` that."""
        return not any(each is error or each is error.__cause__ for each in self.injected)


class _Returned:
    """`transitions` compares what a condition returns, and ignores what a callback does."""

    def __init__(self, equals: Callable[[bool], bool]) -> None:
        self._equals = equals

    def __eq__(self, target: Any) -> bool:
        return self._equals(target)


class Hooks:
    """Within `with`, every callback of the machine passes through here."""

    def __init__(self, machine: Machine, model: object, skip: Collection[str]) -> None:
        self._machine, self._model, self._skip = machine, model, skip
        self._resolve, self._run_all = machine.resolve_callable, machine.callbacks
        runs_its_own_way = own_method(type(machine), ("callback", "callbacks"))
        self._may_await = isinstance(machine, AsyncMachine) or bool(runs_its_own_way)
        self.errors: Sequence[type[Exception]] = [Exception]
        """What a skipped callback may raise."""
        self.seen, self._choose = Happenings(), lambda _: True

    def __enter__(self) -> Happenings:
        vars(self._machine).update(resolve_callable=self._resolved, callbacks=self._callbacks)
        self.seen, self._rounds = Happenings(), 0
        return self.seen

    def __exit__(self, *_: object) -> None:
        for name in ("resolve_callable", "callbacks"):
            vars(self._machine).pop(name, None)

    def fire(self, call: Call, choose: Choose) -> Happenings:
        self._choose, given = choose, call.arguments
        args, named = ((), given) if isinstance(given, dict) else (given, {})
        with self as seen:
            try:
                # This is `model.trigger`, which a model may have a method of its own for.
                awaited(self._machine._get_trigger(self._model, call.trigger, *args, **named))
            except (Exception, SystemExit, Endless) as error:
                seen.escaped = error
            finally:
                self._choose = lambda _: True
        return seen

    def _callbacks(self, callbacks: Any, event: EventData) -> Any:
        seen, machine = self.seen, self._machine
        seen.event = seen.event or event
        state = own_attributes(self._model).get(machine.model_attribute)
        if not seen.trail or seen.trail[-1] is not state:
            seen.trail.append(state)
        # Only a transition whose conditions have passed runs these.
        if type(callbacks) is chain or callbacks is machine.before_state_change:
            seen.taken.append(event.transition)
        seen.lists.append(id(callbacks))
        self._rounds += 1
        if seen.is_endless or self._rounds > MOST_ROUNDS or _is_stack_full():
            seen.is_endless = True
            raise Endless
        return self._run_all(callbacks, event)

    def _resolved(self, callback: Any, event: EventData) -> Callable[..., Any]:
        self.seen.ran_callbacks = True
        name = Callback("", callback).name
        if name in self._skip:
            return lambda *_, **__: self._skipped(name)
        return partial(self._call, name, callback, event)

    def _skipped(self, name: str) -> _Returned:
        for kind in self.errors:
            if not self._choice():
                self.seen.notes.append(f"{name} raises {kind.__name__}")
                self.seen.injected.append(error := kind.__new__(kind))
                raise error
        return _Returned(partial(self._ask, name))

    def _ask(self, name: str, target: bool) -> bool:
        self.seen.asked.append(name)
        self.seen.notes.append(f"{name} says {(answer := self._choice())}")
        return answer == target

    def _choice(self) -> bool:
        choices = self.seen.choices
        choices.append(self._choose(len(choices)))
        return choices[-1]

    def _call(self, name: str, callback: Any, event: EventData, /, *args: Any, **named: Any) -> Any:
        function, is_outermost = None, event is self.seen.event
        try:
            function = self._resolve(callback, event)
            self.seen.ran += [function] * is_outermost
            result = function(*args, **named)
        except Exception as error:
            self.seen.raised.append(error)
            if is_outermost and (why := _misfit(function, args, named, error)):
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


def _is_stack_full() -> bool:
    """`on_exception` and `finalize_event` would swallow the `RecursionError`, and go on."""
    try:
        return bool(sys._getframe(sys.getrecursionlimit() - SPARE_FRAMES))
    except ValueError:
        return False


def _misfit(function: Any, args: tuple[Any, ...], named: dict[str, Any], error: Exception) -> str:
    if function and isinstance(error, TypeError):
        try:
            inspect.signature(function).bind(*args, **named)
        except TypeError as why:
            return f"cannot be called so: {why}"
        except ValueError:  # a built-in function without a signature
            pass
    return ""
