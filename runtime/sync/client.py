"""The runtime's calls for code that has no event loop, such as Django, Flask or Celery."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from concurrent import futures
from contextlib import aclosing, suppress
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from .. import limits
from ..errors import Closed, StoreError
from ..runtime import HEALTH_TIMEOUT_MS, Runtime
from ..store.sqlite.store import SQLiteStore
from ..values import Frame, HistoryUpdate, TurnInfo, TurnOutline
from . import background
from .background import Background, RuntimeCall

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[Runtime, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["BlockingClient", P], T]:
    @wraps(method)
    def call(self: "BlockingClient", /, *arguments: P.args, **keywords: P.kwargs) -> T:
        return self._call(lambda runtime: method(runtime, *arguments, **keywords))

    return call


class BlockingClient:
    """Submits, follows and decides from any thread, and runs no turn: a worker does that.

    Give it the worker's `Runtime`, for its store, design and limits, or only a store's path or URL.
    It connects when it is first used, and again after a fork.
    """

    _background: Background | None = None

    def __init__(self, runtime: Runtime | str | os.PathLike[str]) -> None:
        if not isinstance(runtime, Runtime):
            runtime = Runtime(lambda _: None, store=runtime)
        self._like, self._is_closed = runtime, False

    submit = _blocking(Runtime.submit)
    retry = _blocking(Runtime.retry)
    import_history = _blocking(Runtime.import_history)
    summarize = _blocking(Runtime.summarize)
    get = _blocking(Runtime.get)
    cancel = _blocking(Runtime.cancel)
    cancel_all = _blocking(Runtime.cancel_all)
    decide = _blocking(Runtime.decide)
    decide_all = _blocking(Runtime.decide_all)
    answer = _blocking(Runtime.answer)
    send = _blocking(Runtime.send)
    supersede_waiting = _blocking(Runtime.supersede_waiting)
    messages = _blocking(Runtime.messages)
    exchanges = _blocking(Runtime.exchanges)
    outline = _blocking(Runtime.outline)
    exchange = _blocking(Runtime.exchange)
    turns = _blocking(Runtime.turns)
    conversations = _blocking(Runtime.conversations)
    path = _blocking(Runtime.path)
    calls_set_aside = _blocking(Runtime.calls_set_aside)
    put_back = _blocking(Runtime.put_back)
    delete = _blocking(Runtime.delete)
    delete_by_prefix = _blocking(Runtime.delete_by_prefix)
    prune = _blocking(Runtime.prune)

    def wait(self, turn_id: str, *, timeout_ms: int | None = None) -> TurnInfo:
        """The turn, once it has ended. A `TimeoutError` leaves it running."""
        return self._await(partial(Runtime.wait, turn_id=turn_id), _seconds(timeout_ms))

    @limits.checked
    def follow(
        self,
        turn_id: limits.TurnId,
        after: limits.Count = 0,
        *,
        onward: bool = True,
        timeout_ms: int | None = None,
    ) -> Generator[Frame, None, None]:
        """Yields the frames with `seq > after`, up to `end`. Each may take `timeout_ms` to come.

        Between frames it holds nothing, so it may be dropped at any point.
        """
        return self._follow(turn_id, after, onward, _seconds(timeout_ms))

    def follow_conversation(
        self, conversation: str, *, limit: int | None = None, timeout_ms: int | None = None
    ) -> Generator[HistoryUpdate, None, None]:
        """Yields the history, and then each change to it. Each may take `timeout_ms` to come."""
        return self._each(lambda it: it.follow_conversation(conversation, limit=limit), timeout_ms)

    def follow_outline(
        self, conversation: str, *, limit: int | None = None, timeout_ms: int | None = None
    ) -> Generator[list[TurnOutline], None, None]:
        """Yields the same without the turns' contents."""
        return self._each(lambda it: it.follow_outline(conversation, limit=limit), timeout_ms)

    def is_healthy(self) -> bool:
        """Returns whether it is open, the store answers, and no write is failing."""
        try:
            return self._await(Runtime.is_healthy, HEALTH_TIMEOUT_MS / 1000)
        except (Closed, StoreError, TimeoutError):
            return False

    def close(self) -> None:
        """Calls under way finish, but `wait` and `follow` raise `Closed`."""
        with background.lock:
            self._is_closed = True
            if stopped := self._background:
                stopped.stop()
        if stopped:
            stopped.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        if self._background:
            self._background.stop()

    def _each(
        self, follow: Callable[[Runtime], AsyncIterator[T]], timeout_ms: int | None
    ) -> Generator[T, None, None]:
        timeout_s, opened = _seconds(timeout_ms), dict[Runtime, AsyncIterator[T]]()

        async def next_one(runtime: Runtime) -> T:
            if runtime not in opened:  # after a fork it is another
                opened.clear()
                opened[runtime] = follow(runtime)
            return await anext(opened[runtime])

        while True:
            yield self._await(next_one, timeout_s)

    def _follow(
        self, turn_id: str, after: int, onward: bool, timeout_s: float | None
    ) -> Generator[Frame, None, None]:
        while frames := self._await(partial(_next_frames, turn_id, after, onward), timeout_s):
            yield from frames
            if frames[-1].kind == "end":
                return
            after = frames[-1].seq

    def _await(self, call: RuntimeCall[T], timeout_s: float | None) -> T:
        """Makes a call that may wait long and changes nothing. After a fork it begins again."""
        began = time.monotonic()
        while True:
            left_s = timeout_s and timeout_s - (time.monotonic() - began)
            try:
                return self._call(call, is_short=False, timeout_s=left_s)
            except Closed:
                if self._is_closed:
                    raise

    def _call(
        self, call: RuntimeCall[T], *, is_short: bool = True, timeout_s: float | None = None
    ) -> T:
        if self._background and self._background.thread is threading.current_thread():
            raise RuntimeError("on_event cannot use its own client without hooks_in_threads=True")
        with background.lock:
            made = self._usable().start(call, is_short=is_short)
        try:
            if not futures.wait([made], timeout_s).done:
                raise TimeoutError(
                    "timeout_ms has passed, and the turn goes on. Is a worker running?"
                )
            return made.result()
        finally:
            made.cancel()  # after a timeout or Ctrl-C

    def _usable(self) -> Background:
        if self._is_closed:
            raise Closed("the client has been closed")
        last = self._background
        if not last or last.is_stopping or last.is_inherited:
            self._background = last = Background(_without_worker(self._like))
        return last


def _without_worker(like: Runtime) -> Runtime:
    changes: dict[str, Any] = {"worker": False, "tools": like._service.tools.values()}
    if isinstance(like._store, SQLiteStore):
        changes["store"] = like._store.path  # the current folder may have changed since
    return Runtime(**like._arguments | changes)


async def _next_frames(turn_id: str, after: int, onward: bool, runtime: Runtime) -> list[Frame]:
    """Waits for one, and takes all that came with it. There are none after the end."""
    frames: list[Frame] = []
    with suppress(TimeoutError):
        following = runtime.follow(turn_id, after, onward=onward)
        async with aclosing(following) as feed, asyncio.timeout(None) as limit:
            async for frame in feed:
                if not frames:
                    limit.reschedule(0)
                frames.append(frame)
    return frames


def _seconds(timeout_ms: int | None) -> float | None:
    if timeout_ms is None:
        return None
    limits.check_count("timeout_ms", timeout_ms, 1)
    return min(timeout_ms / 1000, threading.TIMEOUT_MAX)
