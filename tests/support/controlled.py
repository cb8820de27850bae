"""The real runtime on the real store, under a controlled clock and with faults at the store's seam.

A test marked `@controlled` runs on an event loop whose time jumps whenever all is waiting. Default
timeouts then cost nothing, a loaded machine changes nothing, and a run repeats exactly. Every
runtime in such a test must be a `Process`.
"""

import asyncio
import functools
import selectors
from collections import deque

from turnproof.model import Turn
from turnproof.runtime import Runtime, StoreError
from turnproof.runtime.store import store_at
from turnproof.runtime.store.base import Store

EPOCH_MS = 1_800_000_000_000
LONGEST_TEST_S = 1_200
DAY_MS = 24 * 3_600_000
FAULTS = ("error_before", "error_after", "crash_before", "crash_after")
CHANGING = ("add_", "save_", "delete_", "renew_", "remove_")  # statements, by their names


def controlled(test):
    @functools.wraps(test)
    def run(*arguments, **options):
        with asyncio.Runner(loop_factory=Clock) as runner:
            return runner.run(asyncio.wait_for(test(*arguments, **options), LONGEST_TEST_S))

    return run


def skip_time(ms):
    """Move the store's clock on, as if every process had been suspended."""
    asyncio.get_running_loop().skipped_ms += ms


async def pause(ms):
    await asyncio.sleep(ms / 1000)


class Clock(asyncio.SelectorEventLoop):
    """Runs one store operation at a time, when nothing else can run. Each takes a millisecond."""

    def __init__(self):
        self.seconds, self.skipped_ms = 0.0, 0
        self.stores = []
        self.waiting, self.busy = deque(), False
        super().__init__(_Selector(self))

    def time(self):
        return self.seconds

    @property
    def now_ms(self):
        return EPOCH_MS + round(self.seconds * 1000) + self.skipped_ms

    def operate(self, start):
        """Queue `start`, which returns an awaitable. There is no task for a shutdown to cancel."""
        self.waiting.append((start, done := self.create_future()))
        return done

    def start_next(self):
        start, done = self.waiting.popleft()
        self.seconds += 0.001
        try:
            running = asyncio.ensure_future(start())
        except Exception as error:
            (running := self.create_future()).set_exception(error)
        self.busy = True
        running.add_done_callback(functools.partial(self._finished, done))

    def _finished(self, done, running):
        self.busy, error = False, running.exception()
        if not done.cancelled():
            done.set_exception(error) if error else done.set_result(running.result())


class _Selector(selectors.DefaultSelector):
    def __init__(self, clock):
        super().__init__()
        self.clock = clock

    def select(self, timeout=None):
        clock = self.clock
        if timeout == 0:
            return []
        if clock.waiting and not clock.busy:
            clock.call_soon(clock.start_next)
        elif clock.busy or timeout is None:
            return super().select(None)
        else:
            clock.seconds += timeout
        return []


class FaultyStore(Store):
    """Any store, on the controlled clock, with faults to switch on."""

    def __init__(self, location):
        self.inner, self.location = store_at(location), location
        self.clock = asyncio.get_running_loop()
        self.down = False
        """Reads and writes fail."""
        self.full = False
        """Writes that change anything fail."""
        self.deaf = False
        """It is not told of what other processes write."""
        self.fault = lambda: None
        """Asked at each commit that changes anything. It returns one of `FAULTS`, or None."""
        self.crashed = asyncio.Event()
        self._frozen = None
        self._news = asyncio.Event()

    @property
    def presence_folder(self):
        return self.inner.presence_folder

    def fail_once(self, fault):
        self.fault = functools.partial(next, iter([fault]), None)

    def freeze(self):
        """Hold every operation until `thaw`. To the others the process is alive but silent."""
        self._frozen = []

    def thaw(self):
        held, self._frozen = self._frozen, None
        self.clock.waiting += held

    async def open(self):
        await self.clock.operate(self.inner.open)
        self.clock.stores.append(self)

    async def close(self):
        self.clock.stores.remove(self)
        await self.clock.operate(self.inner.close)

    def read(self, work):
        return self._operate(lambda: self.inner.read(lambda tx: work(self._clocked(tx))))

    def write(self, work):
        return self._operate(lambda: self._write(work))

    async def changes(self):
        while True:
            await self._news.wait()
            self._news.clear()
            yield

    def _operate(self, start):
        def start_if_up():
            if self.down or self.crashed.is_set():
                raise StoreError("the store is down")
            return start()

        done = self.clock.operate(start_if_up)
        if self._frozen is not None:
            self._frozen.append(self.clock.waiting.pop())
        return done

    def _clocked(self, tx):
        tx.now_ms = self.clock.now_ms
        return tx

    def _write(self, work):
        changes, faults, done = [], [], self.clock.create_future()

        def work_until_fault(tx):
            for method in "run", "run_over":
                setattr(tx, method, _noting(getattr(tx, method), changes))
            result = work(self._clocked(tx))
            if changes and (fault := "error_before" if self.full else self.fault()):
                faults.append(fault)
                if fault.endswith("before"):
                    raise StoreError(fault)
            return result

        def finished(writing):
            error = writing.exception()
            if changes and not error:
                self._tell_others()
            if faults and faults[0].startswith("crash"):
                self.crashed.set()
            if error or faults:
                done.set_exception(error or StoreError(faults[0]))
            else:
                done.set_result(writing.result())

        self.inner.write(work_until_fault).add_done_callback(finished)
        return done

    def _tell_others(self):
        for other in self.clock.stores:
            if other is not self and other.location == self.location and not other.deaf:
                other._news.set()


def _noting(method, changes):
    def run(name, *arguments):
        if name.startswith(CHANGING) and arguments[0] != []:
            changes.append(name)
        return method(name, *arguments)

    return run


class Process(Runtime):
    """A runtime that can crash: it loses its store for good, and its sign of life goes out."""

    def __init__(self, respond, store, **options):
        self.store, self.events = FaultyStore(store), []
        super().__init__(respond, store=self.store, **{"on_event": self.events.append} | options)
        self.gone = False

    async def __aexit__(self, *error):
        if not self.gone:
            self.gone = True
            await super().__aexit__(*error)

    async def crash(self):
        self.store.crashed.set()
        await self.__aexit__(BaseException, None, None)

    async def record(self, turn):
        """The model's record of a turn."""
        [row] = await self.store.read(lambda tx: tx.turns([turn.id]))
        return Turn.from_json(row.record)

    async def journal(self, turn):
        return (await self.store.read(lambda tx: tx.journal([turn.id])))[turn.id]


def client(store, **options):
    return Process(None, store, worker=False, **options)
