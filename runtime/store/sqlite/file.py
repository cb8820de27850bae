"""One opening of a SQLite file: a connection that writes, some that read, and their threads."""

import os
import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from ...errors import StoreError
from ..migration import SCHEMA_VERSION, check_version, expect_no_worker
from ..threads import StoreThreads
from .clock import StoreClock, wall_clock_ms
from .locks import (
    BUSY_TIMEOUT_MS,
    IN_USE,
    execute_when_unlocked,
    marked_in_use,
    sole_writer,
    write_lock,
)
from .pages import MOST_PAGES, Pages
from .process import using
from .transaction import SQL, SQLiteTransaction
from .wal import LOG_BYTES, WriteAheadLog

APPLICATION_ID = int.from_bytes(b"Turn")
READERS = 8  # so that a few long reads keep no short one waiting
STILL_IN_LOG = "deleted text is still in the log, which a long read or write holds; delete again"


class OpenFile(StoreThreads):
    def __init__(self, path: Path, lock_folder: Path, *, create: bool) -> None:
        super().__init__(READERS)
        self._path, self._folder, self._create = path, lock_folder, create
        self._connections = ExitStack()
        self._idle_readers: deque[sqlite3.Connection] = deque()

    def connect(self) -> None:
        """Runs on the writing thread, before anything else."""
        if not (self._path.parent if self._create else self._path).exists():
            missing = "its folder does not exist" if self._create else "no such file"
            raise StoreError(f"{self._path}: {missing}")
        with self.translating_errors():
            use = using(self._path, self._connections, create=self._create)
            self._use = self._connections.enter_context(use)
            self._raw = self._connections.enter_context(self._use.borrowing(self._path))
            self.writer = self._new_connection()
            version = self._version()
            if self._create:
                # Each time, since a backup made with VACUUM INTO is not in this mode.
                execute_when_unlocked(self.writer, "PRAGMA journal_mode = WAL")
                mode = self._path.stat().st_mode & 0o666
                self._folder.mkdir(mode | (mode & 0o444) >> 2, exist_ok=True)
            # A thousand streams write the same thousand pages again and again.
            self.writer.execute("PRAGMA cache_size = -16000")
            self.writer.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")
            if self._create and version < SCHEMA_VERSION:
                self._migrate(version)
            self._log = WriteAheadLog(
                self._path, self._folder, self.writer, own := self._new_connection()
            )
            for connection in self.writer, own:
                connection.execute("PRAGMA busy_timeout = 0")
            self._idle_readers += (self._new_connection() for _ in range(READERS))
            if not self._create and version == 1:
                for reader in self._idle_readers:
                    reader.executescript(SQL["schema_1_as_2"])
            if not self._create and version < 3:
                for connection in *self._idle_readers, self.writer:
                    connection.execute(SQL["without_clocks"])
            if self.writer.execute("PRAGMA journal_mode").fetchall() == [("wal",)]:
                self._mark_in_use()

    @contextmanager
    def reading_transaction(self) -> Iterator[sqlite3.Connection]:
        with self._log.new_reads:
            reader = self._idle_readers.pop()  # the last one used has the warmest cache
        try:
            with self.translating_errors(), reader:
                execute_when_unlocked(reader, "BEGIN")
                yield reader
        finally:
            self._idle_readers.append(reader)

    @contextmanager
    def writing_transaction(self) -> Iterator[sqlite3.Connection]:
        with self.translating_errors(), sole_writer(self._raw):
            self._log.keep_short()
            with write_lock(self.writer):
                yield self.writer

    def data_version(self) -> int:
        """This number moves only when some connection other than the writer commits."""
        with self.translating_errors():
            return self._pragma("data_version")

    def begin_wiping(self) -> Pages | None:
        """Runs on the writing thread. Afterwards deleted rows are only in the pages' residue."""
        with self.translating_errors(), sole_writer(self._raw), self._log.alone():
            # The kinds of page could not be told apart in such a file.
            if is_odd := self._pragma("auto_vacuum") or self._pragma("page_count") >= MOST_PAGES:
                execute_when_unlocked(self.writer, "VACUUM")
            self._empty_log()
            return None if is_odd else Pages(self._raw, self._pragma("page_size"))

    def find_residue(self, pages: Pages) -> list[int]:
        """Runs on a reading thread, since it takes long."""
        with self.translating_errors():
            return pages.with_residue()

    def wipe_residue(self, pages: Pages, offsets: list[int]) -> None:
        """Runs on the writing thread. Others may have put such a page into the log since."""
        with self.translating_errors(), sole_writer(self._raw), self._log.alone():
            while offsets:
                self._empty_log()
                if offsets := pages.wipe(offsets):
                    os.fsync(self._raw.fileno())
                    self._log.touch()

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"{self._path}: {error}") from error
        except OSError as error:
            raise StoreError(f"{error.filename or self._path}: {error.strerror}") from error

    def _mark_in_use(self) -> None:
        """Last, so that it is undone first: the last connection to close then deletes the log."""
        for suffix, (start, length) in IN_USE.items():
            file = self._connections.enter_context(
                self._use.borrowing(Path(f"{self._path}{suffix}"))
            )
            self._connections.enter_context(marked_in_use(file, start, length))

    def _disconnect(self) -> None:
        self._connections.close()

    def _empty_log(self) -> None:
        if not self._log.empty():
            raise StoreError(f"{self._path}: {STILL_IN_LOG}")

    def _pragma(self, name: str) -> int:
        return self.writer.execute(f"PRAGMA {name}").fetchone()[0]

    def _new_connection(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path,
            timeout=BUSY_TIMEOUT_MS / 1000,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
        )
        self._connections.callback(connection.close)
        execute_when_unlocked(connection, "PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync stops at the drive's cache
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA wal_autocheckpoint = 0")  # see `WriteAheadLog`
        return connection

    def _version(self) -> int:
        owner, version, objects = self.writer.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if (owner, version, objects) == (0, 0, 0) and self._create:
            return 0
        if owner != APPLICATION_ID:
            raise StoreError(f"{self._path} is not a Turnproof store")
        check_version(str(self._path), version)
        return version

    def _migrate(self, version: int) -> None:
        if version:
            with write_lock(self.writer):
                version = self._older_version()
        if 0 < version < 4:  # it was written without `secure_delete`
            execute_when_unlocked(self.writer, "VACUUM")
        with write_lock(self.writer):
            for older in range(self._older_version(), SCHEMA_VERSION):
                # Not `executescript`, which would commit first.
                for statement in _statements_in(SQL[f"schema_{older + 1}"]):
                    self.writer.execute(statement)
            self.writer.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self.writer.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def _older_version(self) -> int:
        """Reads the version under the write lock, since another process may have been quicker."""
        if 0 < (version := self._version()) < SCHEMA_VERSION:
            tx = SQLiteTransaction(self.writer, partial(StoreClock().now_ms, writes=False))
            if version < 3:
                tx.now_ms = wall_clock_ms()
            expect_no_worker(str(self._path), tx, self._folder)
        return version


def _statements_in(script: str) -> Iterator[str]:
    statement = ""
    for line in script.splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            yield statement
            statement = ""
