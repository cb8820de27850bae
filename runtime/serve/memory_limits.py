"""Bounds the memory that one caller can take up, however many connections they open."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import AbstractAsyncContextManager, nullcontext
from weakref import WeakValueDictionary

from .. import TurnOutline

SMALL_BYTES = 2**16
LARGE_AT_ONCE = 4
BATCH_BYTES, BATCH_TURNS = 2**20, 200


class MemoryLimiter:
    """Each caller has only a few large bodies or pieces of history in memory. Others wait."""

    def __init__(self) -> None:
        self._by_caller = WeakValueDictionary[object, asyncio.Semaphore]()

    def room_for(self, size: int, caller: object) -> AbstractAsyncContextManager[None]:
        if size < SMALL_BYTES:
            return nullcontext()
        return self._by_caller.setdefault(caller, asyncio.Semaphore(LARGE_AT_ONCE))


def batches(turns: Iterable[TurnOutline]) -> Iterator[tuple[list[str], int]]:
    """Their ids, a few at a time, with the size of each batch."""
    ids, size = [], 0
    for turn in turns:
        if ids and (size + turn.size > BATCH_BYTES or len(ids) == BATCH_TURNS):
            yield ids, size
            ids, size = [], 0
        ids.append(turn.turn_id)
        size += turn.size
    if ids:
        yield ids, size
