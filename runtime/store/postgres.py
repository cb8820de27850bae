"""The store for many machines: a schema in PostgreSQL, which does all the coordinating."""

import asyncio
import os
import secrets
import tempfile
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import psycopg

from ..errors import StoreError
from . import postgres_changes, postgres_url
from .base import SCHEMA_VERSION, Store
from .postgres_connection import Connection
from .postgres_transaction import PostgresTransaction
from .transaction import Transaction

T = TypeVar("T")

READERS = 3  # with the writer and the listener, a node has at most five connections
# Silence inside a transaction, after which the server ends it. Others may be waiting for a
# writer's locks, and must still have time to renew their leases.
FROZEN_WRITER_MS = 5_000
FROZEN_READER_MS = 60_000


class PostgresStore(Store):
    def __init__(self, url: str, *, create: bool = True) -> None:
        self._address, self._create = postgres_url.parse(url), create
        self._node = secrets.token_hex(8)

    @cached_property
    def presence_folder(self) -> Path:  # pyright: ignore[reportIncompatibleVariableOverride]
        """Workers' ids are random, so one folder serves all of a user's stores."""
        user = os.getuid() if hasattr(os, "getuid") else 0
        folder = Path(tempfile.gettempdir(), f"turnproof-workers-{user}")
        folder.mkdir(0o700, exist_ok=True)
        if folder.lstat().st_uid != user:
            raise StoreError(f"{folder} belongs to another user; set TMPDIR to a private folder")
        return folder

    async def open(self) -> None:
        self._writing = ThreadPoolExecutor(1, "turnproof-write")
        self._reading = ThreadPoolExecutor(READERS, "turnproof-read")
        self._idle: deque[Connection] = deque()  # each thread takes one at a time
        self._closing = False
        try:
            await self._run(self._writing, self._ensure_schema)
        except BaseException:
            self._shut_down()
            raise

    async def close(self) -> None:
        await asyncio.shield(asyncio.wrap_future(self._shut_down()))

    def _shut_down(self) -> Future[None]:
        """Close behind the work under way, whether or not anybody still waits."""
        self._closing = True
        self._reading.shutdown(wait=False)
        closed = self._writing.submit(self._disconnect)
        self._writing.shutdown(wait=False)
        return closed

    def _disconnect(self) -> None:
        self._reading.shutdown()
        while self._idle:
            self._idle.pop().close()

    def write(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        return self._run(self._writing, work)

    def read(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        return self._run(self._reading, work)

    def changes(self) -> AsyncIterator[None]:
        return postgres_changes.changes(self._address, self._node)

    def _run(
        self, threads: ThreadPoolExecutor, work: Callable[[PostgresTransaction], T]
    ) -> asyncio.Future[T]:
        writes = threads is self._writing
        return asyncio.get_running_loop().run_in_executor(threads, self._try, work, writes)

    def _try(self, work: Callable[[PostgresTransaction], T], writes: bool) -> T:
        try:
            return self._transact(self._take_connection(), work, writes)
        except psycopg.Error as error:
            cause = " ".join(str(error).split())
        # Raised out here, so that the driver's error, which holds the password, is not chained.
        raise StoreError(f"{self._address.name}: {cause}")

    def _transact(
        self, connection: Connection, work: Callable[[PostgresTransaction], T], writes: bool
    ) -> T:
        frozen_after_ms = FROZEN_WRITER_MS if writes else FROZEN_READER_MS
        tx = PostgresTransaction(connection, writes=writes, frozen_after_ms=frozen_after_ms)
        try:
            result = work(tx)
            tx.commit(self._node)
            return result
        except BaseException:
            tx.roll_back()
            raise
        finally:
            if not connection.closed:
                self._idle.append(connection)

    def _take_connection(self) -> Connection:
        try:
            return self._idle.pop()
        except IndexError:
            if self._closing:  # or each queued read would wait for a server that is gone
                raise StoreError(f"{self._address.name}: the store has been closed") from None
            return Connection(self._address)

    def _ensure_schema(self, tx: PostgresTransaction) -> None:
        name, schema = self._address.name, self._address.schema
        tx.run("lock_schema", schema)  # many nodes may be starting at once
        contents = {relation for (relation,) in tx.run("schema_contents", schema)}
        if "turnproof_version" in contents:
            if (version := tx.run("schema_version")[0][0]) != SCHEMA_VERSION:
                raise StoreError(
                    f"{name} has schema version {version}, and this release reads"
                    f" {SCHEMA_VERSION}; upgrade Turnproof"
                )
        elif contents - {None}:
            raise StoreError(f"{name} is not a Turnproof store: the schema holds other tables")
        elif not self._create:
            raise StoreError(f"{name}: no such store")
        else:
            if not contents:  # an administrator may have made it, for a role that cannot
                tx.create_schema()
            tx.run("schema", SCHEMA_VERSION)
