"""Shares numbered tasks between this process and forks of it.

A user's design cannot be pickled, so only a fork can search it. Where forking is not safe, or a
fork fails, its tasks are simply left to the caller.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Self

MOST_HELPERS = 3  # each repeats some work of the others, so more would gain little


class ForkPool:
    def __init__(self, work: Callable[[int], object], tasks: Sequence[int]) -> None:
        self._work, self._tasks, self._children = work, tasks, dict[int, Connection]()

    @property
    def count(self) -> int:
        return len(self._children)

    def __enter__(self) -> Self:
        # A task is a byte in a pipe, so that each goes to whichever process is free first.
        self._queue, filling = os.pipe()
        with os.fdopen(filling, "wb") as queue:
            queue.write(bytes(range(len(self._tasks[:256]))))
        with suppress(OSError):  # such as too little memory for a fork
            for _ in range(min(_spare_cores(), len(self._tasks), MOST_HELPERS)):
                self._fork()
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._queue)
        for pid, reports in self._children.items():
            reports.close()
            with suppress(OSError):  # a program that ignores SIGCHLD has no child left
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)

    def tasks_left(self) -> Iterator[int]:
        while taken := os.read(self._queue, 1):
            yield self._tasks[taken[0]]

    def results(self) -> dict[int, Any]:
        """Waits for the forks and returns their results, but for tasks that gave None or raised."""
        results = {}
        for reports in self._children.values():
            with suppress(EOFError):
                while True:
                    results.update(reports.recv())
        return results

    def _fork(self) -> None:
        reports, reporting = multiprocessing.Pipe(duplex=False)
        with reporting:
            if pid := os.fork():
                self._children[pid] = reports
                return
            try:
                reports.close()  # so that its next report ends it, if the parent has died
                for task in self.tasks_left():
                    if (result := self._work(task)) is None:
                        break
                    reporting.send({task: result})
            finally:
                os._exit(0)


def _spare_cores() -> int:
    """Counts the cores for forks.

    With threads there are none, as a fork could inherit a held lock.
    """
    if sys.platform != "linux" or threading.active_count() > 1:
        return 0
    return len(os.sched_getaffinity(0)) - 1
