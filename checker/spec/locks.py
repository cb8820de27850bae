"""Locks that are part of the state, since the callers take turns in one thread."""

import asyncio
import threading
from typing import Any, Self

from .patches import StatefulStub, running

REENTRANT = type(threading.RLock())


class Lock(StatefulStub):
    def __init__(self, is_reentrant: bool) -> None:
        self.is_reentrant, self.depth = is_reentrant, 0

    def acquire(self, blocking: bool = True, timeout: float = -1) -> Any:
        if hooks := running.get():
            hooks.lock_point("at a lock")
        is_mine = hooks is None or self in hooks.seen.locks
        if hooks:
            hooks.seen.entanglements += 1
        if self.depth and not (is_mine and self.is_reentrant):
            if not blocking or timeout >= 0:
                return False
            if not hooks:
                raise RuntimeError("it waits for a lock that is taken")
            hooks.block("deadlock" if is_mine else "lock")
        self.depth += 1
        if hooks:
            hooks.seen.locks.append(self)
        return True

    def release(self) -> None:
        if not self.depth:
            raise RuntimeError("release unlocked lock")
        self.depth -= 1
        if hooks := running.get():
            hooks.seen.entanglements += 1
            if self in hooks.seen.locks:
                hooks.seen.locks.remove(self)
            hooks.lock_point("after a lock")

    def locked(self) -> bool:
        return self.depth > 0

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()


class AsyncLock(Lock):
    async def acquire(self) -> Any:  # type: ignore[override]
        if self.depth and (hooks := running.get()):
            await hooks.wait_within("at a lock", 0)
        return super().acquire()

    async def __aenter__(self) -> Self:
        await self.acquire()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.release()


def stand_in_for(value: object) -> Lock | None:
    if type(value) is asyncio.Lock:
        return AsyncLock(is_reentrant=False)
    is_lock = type(value) in (REENTRANT, type(threading.Lock()))
    return Lock(type(value) is REENTRANT) if is_lock else None
