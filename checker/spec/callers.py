"""Lets triggers overlap, by pausing one and later running it again up to where it paused."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from transitions.extensions.asyncio import AsyncMachine

from ..smt.symbolic import CannotFollow, Symbol
from .calls import Caller, Segment, TriggerCall
from .heap import Field, Heap, State, mask_of
from .stale_locals import load_while_running

PAUSE = "pauses"


class TimeSlice:
    """One caller's time slice, which replays its earlier segments and then runs one more."""

    def __init__(
        self,
        heap: Heap,
        state: State,
        call: TriggerCall,
        past: Caller | None,
        others: Sequence[Caller],
        is_rebound: Callable[[str], bool],
    ) -> None:
        self._heap, self._state, self.call, self._past = heap, state, call, past
        self.others = [replace(each, is_blocked=False) for each in others]
        self.may_run_through = not past and not others
        """It begins with nobody else, so one way for it is not to pause at all."""
        self.segments = list(past.segments if past else ())
        self.segments.append(Segment(state, bool(past and past.is_cancelled)))
        self.results = dict(past.results if past else ())
        self.choices = list(past.choices if past else ())
        self.queues: list[Any] = []
        self._replayed, self._at = iter([*self.choices]), 0
        self._needed: set[Field] = set()
        self.doubt, self._is_rebound = "", is_rebound
        if past:
            heap.forget()  # since the frames of an earlier run may still hold its objects
        heap.load(self.segments[0].state)

    @property
    def is_live(self) -> bool:
        return self._at == len(self.segments) - 1

    def earlier_choice(self) -> str:
        return next(self._replayed)

    def go_on(self) -> Segment:
        """Moves to the next segment, with the model as that segment found it."""
        self._at += 1
        heap, needed = self._heap, self._needed | self._heap.touched()
        now = heap.save()
        heap.held |= {each for each in needed if each.has_objects_in(now)}
        if field := load_while_running(heap, self.segments[self._at].state, self._is_rebound):
            self.doubt = (
                f"{self.call.trigger} keeps hold of a part of `{heap.name_of(field)}` while another"
                " caller changes that; look it up again after the wait, or take a lock"
            )
        self._needed.clear()
        return self.segments[self._at]

    def arrive(self, call: TriggerCall) -> None:
        last = self.segments[-1]
        self.segments[-1] = last._replace(arrivals=(*last.arrivals, call))

    @property
    def arrivals(self) -> int:
        return sum(len(each.arrivals) for each in self.segments)

    def enter_callback(self) -> None:
        self._needed |= self._heap.touched()

    def leave_callback(self, number: int, result: bool | None) -> None:
        """Records the result of a callback that only changed the state, so it is not rerun."""
        self._heap.touched()
        self.results[number] = result

    def paused(self) -> Caller:
        needed = self._needed | self._heap.touched()
        if any(type(each.number_in(self._state)) is Symbol for each in needed):
            raise CannotFollow("a callback that pauses after it has used a changing number")
        last = self.segments[-1]._replace(state=self._state & mask_of(needed))
        return Caller(
            self.call,
            (*self.segments[:-1], last),
            (*self.choices,),
            (*self.results.items(),),
            frozenset(self.queues),
        )

    @contextmanager
    def with_other_tasks(self, models: Sequence[Any]) -> Iterator[None]:
        """Registers other callers' tasks, which an `AsyncMachine` cancels once conditions pass."""
        tasks: Any = AsyncMachine.async_tasks
        keys = [id(models[each.call.at]) for each in self.others]
        for at, key in enumerate(keys):
            tasks.setdefault(key, []).append(_Task(self, at))
        try:
            yield
        finally:
            for key in keys:
                tasks.pop(key, None)


class _Task:
    def __init__(self, turn: TimeSlice, at: int) -> None:
        self._turn, self._at = turn, at

    def done(self) -> bool:
        return not self._turn.is_live

    def cancel(self, _: object = None) -> None:
        others = self._turn.others
        others[self._at] = replace(others[self._at], is_cancelled=True)


async def be_cancelled(sleep: Any) -> None:
    task: Any = AsyncMachine.current_context.get() or asyncio.current_task()
    task.cancel()
    await sleep(0)


def enqueue(result: Any) -> None:
    """Finishes a trigger that only joins a queue. It never waits, so it needs no event loop."""
    if asyncio.iscoroutine(result):
        with suppress(StopIteration):
            result.send(None)
