"""One opening of a SQLite file: two connections, and a thread for each."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...errors import StoreError
from ..base import SCHEMA_VERSION, check_version
from ..threads import Threads
from ..transaction import statements

APPLICATION_ID = int.from_bytes(b"Turn")
BUSY_TIMEOUT_MS = 5_000
SQL = statements("sqlite/sqlite.sql")


class OpenFile(Threads):
    def __init__(self, path: Path, *, create: bool) -> None:
        super().__init__(readers=1)
        self._path, self._create = path, create
        self._connections = ExitStack()

    def connect(self) -> None:
        """For the writing thread, before anything else."""
        if not (self._path.parent if self._create else self._path).exists():
            missing = "its folder does not exist" if self._create else "no such file"
            raise StoreError(f"{self._path}: {missing}")
        with self.translating_errors():
            self.writer = self._new_connection()
            has_schema = self._has_schema()
            if self._create:
                # Each time, since a backup made with VACUUM INTO is not in this mode.
                insist(self.writer, "PRAGMA journal_mode = WAL")
            self.writer.execute("PRAGMA synchronous = FULL")
            if not has_schema:
                self._create_schema()
            self.writer.execute("PRAGMA busy_timeout = 0")
            self.reader = self._new_connection()

    def data_version(self) -> int:
        """This number moves only when some connection other than the writer commits."""
        with self.translating_errors():
            return self.writer.execute("PRAGMA data_version").fetchone()[0]

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"{self._path}: {error}") from error

    def _disconnect(self) -> None:
        self._connections.close()

    def _new_connection(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path,
            timeout=BUSY_TIMEOUT_MS / 1000,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
        )
        self._connections.callback(connection.close)
        return connection

    def _has_schema(self) -> bool:
        owner, version, objects = self.writer.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if (owner, version, objects) == (0, 0, 0) and self._create:
            return False
        if owner != APPLICATION_ID:
            raise StoreError(f"{self._path} is not a Turnproof store")
        check_version(str(self._path), version)
        return True

    def _create_schema(self) -> None:
        with self.writer:
            self.writer.execute("BEGIN IMMEDIATE")
            if not self._has_schema():  # another process may have been quicker
                for statement in SQL["schema"].split(";"):
                    self.writer.execute(statement)
                self.writer.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                self.writer.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")


def insist(connection: sqlite3.Connection, statement: str) -> None:
    """Wait for the file's lock by asking often.

    SQLite's own wait backs off, so busy processes would starve one until its lease ended. And when
    two processes race to enter WAL mode, it fails one at once.
    """
    give_up_at = time.monotonic() + BUSY_TIMEOUT_MS / 1000
    while True:
        try:
            connection.execute(statement).fetchall()
            return
        except sqlite3.OperationalError as error:
            busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
            if not busy or time.monotonic() > give_up_at:
                raise
            time.sleep(0.001)
