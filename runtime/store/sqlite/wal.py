"""Copies the write-ahead log into the file, in the place of SQLite's automatic checkpoints.

Up to SQLite 3.51.2, a commit that starts the log over just as another process begins a checkpoint
can be lost, and the file corrupted: https://sqlite.org/wal.html#walresetbug
"""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..lock_files import created, lock
from ..migration import SCHEMA_VERSION
from .locks import BUSY_TIMEOUT_MS, write_lock

LOG_BYTES = 16_000_000  # a longer log is copied into the file
LOOK_EVERY_MS = 50
WAIT_FOR_READS_MS = 4_000  # writers wait meanwhile, so it is less than their patience


class WriteAheadLog:
    """For the writing thread, with a connection of its own."""

    def __init__(
        self, path: Path, folder: Path, writer: sqlite3.Connection, own: sqlite3.Connection
    ) -> None:
        self._file, self._lock_file = Path(f"{path}-wal"), folder / "checkpoint"
        self._writer, self._own = writer, own
        self._look_at, self._insist_at_bytes = 0.0, 2 * LOG_BYTES
        self.new_reads = threading.Lock()
        """Held while the log is emptied. Reads that kept overlapping would never let it be."""

    def keep_short(self) -> None:
        """Its file is cut back to `LOG_BYTES` whenever the log starts over."""
        if (now := time.monotonic()) < self._look_at:
            return
        self._look_at = now + LOOK_EVERY_MS / 1000
        with suppress(OSError, sqlite3.OperationalError):  # the log keeps all meanwhile
            size = self._file.stat().st_size
            if size <= LOG_BYTES:
                self._insist_at_bytes = 2 * LOG_BYTES
                return
            with self.alone(wait_ms=0):
                if size < self._insist_at_bytes:
                    with write_lock(self._writer):
                        self._own.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
                elif not self.empty():
                    self._insist_at_bytes = 2 * size  # a backup may read for minutes

    @contextmanager
    def alone(self, wait_ms: int = BUSY_TIMEOUT_MS) -> Iterator[None]:
        """Keeps all other checkpoints out, in every process."""
        with closing(lock(created(self._lock_file), wait_ms)):
            yield

    def empty(self) -> bool:
        """Must run while `alone`. Returns False if a read or a write would not end in time."""
        self.touch()  # a log with something left to copy cannot start over
        self._own.execute(f"PRAGMA busy_timeout = {WAIT_FOR_READS_MS}")
        try:
            with self.new_reads:
                [(is_busy, *_)] = self._own.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        finally:
            self._own.execute("PRAGMA busy_timeout = 0")
        return not is_busy

    def touch(self) -> None:
        """Commits no change, which makes all other connections forget their cached pages."""
        with write_lock(self._own):
            self._own.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
