"""Waiting for the file's locks, and keeping them.

A process loses SQLite's locks when any of its code closes one of the files, as a tool that searches
the folder does. Others would then delete the log that it writes to, or write beside it. Linux also
has locks that belong to one handle, so there those stand in for SQLite's.
"""

import sqlite3
import struct
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

BUSY_TIMEOUT_MS = 5_000
# The bytes on which each connection holds a shared lock: https://sqlite.org/walformat.html#locks
IN_USE = {"": (0x4000_0002, 510), "-shm": (128, 1)}


@contextmanager
def write_lock(connection: sqlite3.Connection) -> Iterator[None]:
    """A transaction, which is committed unless it raises."""
    with connection:
        execute_when_unlocked(connection, "BEGIN IMMEDIATE")
        yield


def execute_when_unlocked(connection: sqlite3.Connection, statement: str) -> None:
    """Wait for the file's lock by asking often.

    SQLite's own wait backs off, so busy processes would starve one until its lease ended. And when
    two processes race to enter WAL mode, it fails one at once.
    """
    _ask_often(lambda: connection.execute(statement).fetchall())


@contextmanager
def marked_in_use(file: BinaryIO, start: int, length: int) -> Iterator[None]:
    if sys.platform != "linux":
        yield
        return
    import fcntl

    def lock(kind: int) -> None:
        fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi0q", kind, 0, start, length, 0))

    _ask_often(lambda: lock(fcntl.F_RDLCK))
    try:
        yield
    finally:
        lock(fcntl.F_UNLCK)


@contextmanager
def sole_writer(file: BinaryIO) -> Iterator[None]:
    if sys.platform != "linux":
        yield
        return
    import fcntl

    _ask_often(lambda: fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB))
    try:
        yield
    finally:
        fcntl.flock(file, fcntl.LOCK_UN)


def _ask_often(attempt: Callable[[], object]) -> None:
    give_up_at = time.monotonic() + BUSY_TIMEOUT_MS / 1000
    while True:
        try:
            attempt()
            return
        except sqlite3.OperationalError as error:
            busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
            if not busy or time.monotonic() > give_up_at:
                raise
        except BlockingIOError:
            if time.monotonic() > give_up_at:
                raise sqlite3.OperationalError("database is locked") from None
        time.sleep(0.001)
