"""The embedded store: one SQLite file, which the processes of one host can share."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from ..errors import StoreError
from .base import SCHEMA_VERSION, Store
from .transaction import Transaction, statements

T = TypeVar("T")

APPLICATION_ID = int.from_bytes(b"Turn")
BUSY_TIMEOUT_MS = 5_000
POLL_MS, IDLE_POLL_MS, IDLE_AFTER_POLLS = 20, 100, 100
# Many rows to a statement, because each call into SQLite gives up the GIL and must win it back.
ROWS_AT_ONCE = 128
SQL = statements("queries.sql", "sqlite.sql")


class SQLiteTransaction(Transaction):
    def __init__(self, connection: sqlite3.Connection, now_ms: int) -> None:
        self._connection, self.now_ms = connection, now_ms

    def run(self, name: str, *arguments: Any) -> list[Any]:
        return self._connection.execute(SQL[name], arguments).fetchall()

    def run_over(self, name: str, items: Sequence[Any]) -> list[Any]:
        rows = []
        for at in range(0, len(items), ROWS_AT_ONCE):
            some = items[at : at + ROWS_AT_ONCE]
            width = len(some[0]) if isinstance(some[0], tuple) else 0
            values = list(chain.from_iterable(some)) if width else some
            rows += self._connection.execute(_expanded(name, len(some), width), values).fetchall()
        return rows

    def lock(self, conversations: Collection[str]) -> None:
        """A writer holds the whole file already."""


@lru_cache(maxsize=1024)
def _expanded(name: str, count: int, width: int) -> str:
    item = f"({','.join('?' * width)})" if width else "?"
    return SQL[name].replace("?rows" if width else "?list", ",".join([item] * count))


class SQLiteStore(Store):
    def __init__(self, path: str | Path, *, create: bool = True) -> None:
        if str(path) in ("", ":memory:"):
            raise ValueError("store must be a file: turns kept in memory would not survive a crash")
        self.path = Path(path).expanduser().resolve()
        self.presence_folder = self.path.with_name(f"{self.path.name}-workers")
        self._create = create

    def now_ms(self) -> int:
        return time.time_ns() // 1_000_000

    async def open(self) -> None:
        self._writing = ThreadPoolExecutor(1, "turnproof-write")
        self._reading = ThreadPoolExecutor(1, "turnproof-read")
        self._connections = ExitStack()
        try:
            await self._run(self._writing, self._open)
        except asyncio.CancelledError:
            self._shut_down()
            raise
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        await asyncio.shield(asyncio.wrap_future(self._shut_down()))

    def _shut_down(self) -> Future[None]:
        """Close behind the work under way, whether or not anybody still waits."""
        self._reading.shutdown(wait=False)
        self._writing.submit(self._reading.shutdown)
        closed = self._writing.submit(self._connections.close)
        self._writing.shutdown(wait=False)
        return closed

    def write(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        return self._run(self._writing, self._transact, self._writer, "BEGIN IMMEDIATE", work)

    def read(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        return self._run(self._reading, self._transact, self._reader, "BEGIN", work)

    async def changes(self) -> AsyncIterator[None]:
        seen, quiet_polls = None, 0
        while True:
            quiet_polls += 1
            with suppress(StoreError):
                # This number moves only when some other connection commits.
                version = await self._run(self._writing, self._pragma, "data_version")
                if version != seen:
                    seen, quiet_polls = version, 0
                    yield
            await asyncio.sleep(
                (POLL_MS if quiet_polls < IDLE_AFTER_POLLS else IDLE_POLL_MS) / 1000
            )

    def _run(
        self, thread: ThreadPoolExecutor, function: Callable[..., T], *arguments: Any
    ) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(thread, function, *arguments)

    def _transact(
        self, connection: sqlite3.Connection, begin: str, work: Callable[[Transaction], T]
    ) -> T:
        with self._translating_errors(), connection:
            _insist(connection, begin)
            return work(SQLiteTransaction(connection, self.now_ms()))

    def _pragma(self, name: str) -> Any:
        with self._translating_errors():
            return self._writer.execute(f"PRAGMA {name}").fetchone()[0]

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"{self.path}: {error}") from error

    def _open(self) -> None:
        if not (self.path.parent if self._create else self.path).exists():
            missing = "its folder does not exist" if self._create else "no such file"
            raise StoreError(f"{self.path}: {missing}")
        with self._translating_errors():
            self._writer = self._connect()
            has_schema = self._has_schema()
            if self._create:
                # Each time, since a backup made with VACUUM INTO is not in this mode.
                _insist(self._writer, "PRAGMA journal_mode = WAL")
            self._writer.execute("PRAGMA synchronous = FULL")
            if not has_schema:
                self._create_schema()
            self._writer.execute("PRAGMA busy_timeout = 0")
            self._reader = self._connect()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path,
            timeout=BUSY_TIMEOUT_MS / 1000,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
        )
        self._connections.callback(connection.close)
        return connection

    def _has_schema(self) -> bool:
        owner, version, objects = self._writer.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if (owner, version, objects) == (0, 0, 0) and self._create:
            return False
        if owner != APPLICATION_ID:
            raise StoreError(f"{self.path} is not a Turnproof store")
        if version != SCHEMA_VERSION:
            raise StoreError(
                f"{self.path} has schema version {version}, and this release reads"
                f" {SCHEMA_VERSION}; upgrade Turnproof"
            )
        return True

    def _create_schema(self) -> None:
        with self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            if not self._has_schema():  # another process may have been quicker
                for statement in SQL["schema"].split(";"):
                    self._writer.execute(statement)
                self._writer.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                self._writer.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")


def _insist(connection: sqlite3.Connection, statement: str) -> None:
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
