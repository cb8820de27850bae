"""Runs a deletion to its end: the commands of deleting.py, then the waits and the wipe."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from ..errors import Closed
from ..store.base import Store
from ..store.listing import Listing
from ..store.transaction import Bounds, Transaction, only, starting_with
from ..text import decode
from ..tools.context import running_call
from ..tools.tool import TIMEOUT_MS
from . import deleting
from .command_queue import CommandQueue
from .commit import Commit

CONVERSATIONS_AT_ONCE, TURNS_AT_ONCE = 20, 200  # these keep a write short
WAIT_FOR_OUTCOMES_MS = 5_000
LOOK_AGAIN_MS = 25


class Deleter:
    def __init__(self, store: Store, commands: CommandQueue) -> None:
        self._store, self._run = store, commands.run
        self._under_way: set[asyncio.Task[int]] = set()

    async def delete(self, conversation: str) -> int:
        async def work() -> int:
            erase = partial(deleting.delete, conversation=conversation)
            return await self._finish(only(conversation), [await self._run(erase, conversation)])

        return await self._to_its_end(work())

    async def delete_by_prefix(self, prefix: str) -> int:
        def some(tx: Transaction) -> list[str]:
            return Listing(tx, prefix=prefix).conversations(CONVERSATIONS_AT_ONCE)

        async def work() -> int:
            parts, erase = [], partial(deleting.delete, most=TURNS_AT_ONCE)
            while names := await self._store.read(some):
                each = (self._run(partial(erase, conversation=name), name) for name in names)
                parts += await asyncio.gather(*each)
            return await self._finish(starting_with(prefix), parts)

        return await self._to_its_end(work())

    def close(self) -> None:
        for task in self._under_way:
            task.cancel()

    async def _to_its_end(self, work: Coroutine[Any, Any, int]) -> int:
        """A tool that deletes its own conversation is cancelled half-way."""
        self._under_way.add(task := asyncio.create_task(work))
        task.add_done_callback(self._under_way.discard)
        await asyncio.wait([task])
        if task.cancelled():
            raise Closed("the runtime was closed during the deletion; delete again")
        return task.result()

    async def _finish(self, bounds: Bounds, parts: list[deleting.Erased]) -> int:
        unheard = [turn_id for part in parts for turn_id in part.unheard]
        with suppress(TimeoutError):  # `on_outcome` may need their contexts, which go next
            await self._while(lambda tx: tx.last_seqs(unheard), WAIT_FOR_OUTCOMES_MS)
        await self._drop_contexts(bounds)
        await self._store.wipe_deleted()
        own = running_call.get()

        def tools_at_work(tx: Transaction) -> set[str]:
            turn_ids = {turn_id for (turn_id,) in tx.run("cut_tools_in", *bounds, tx.now_ms)}
            return turn_ids - {own and own.turn_id}

        try:
            await self._while(tools_at_work, TIMEOUT_MS)
        except TimeoutError:
            raise TimeoutError("it is erased, but one of its tools will not end") from None
        return sum(part.turns for part in parts)

    async def _drop_contexts(self, bounds: Bounds) -> None:
        def drop(turn_ids: list[str], commit: Commit) -> None:
            commit.tx.run_over("blank_contexts", turn_ids)

        left = defaultdict[str, list[str]](list)
        for turn_id, name in await self._store.read(
            lambda tx: tx.run("deleted_with_context", *bounds)
        ):
            left[decode(name)].append(turn_id)
        await asyncio.gather(*(self._run(partial(drop, ids), name) for name, ids in left.items()))

    async def _while(self, any_left: Callable[[Transaction], object], limit_ms: int) -> None:
        async with asyncio.timeout(limit_ms / 1000):
            while await self._store.read(any_left):
                await asyncio.sleep(LOOK_AGAIN_MS / 1000)
