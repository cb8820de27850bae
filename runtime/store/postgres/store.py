"""The store for many machines: a schema in PostgreSQL, which does all the coordinating."""

import asyncio
import os
import secrets
import tempfile
from collections.abc import AsyncIterator, Callable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import psycopg

from ...errors import StoreError
from ...logs import log
from ..base import Store
from ..migration import SCHEMA_VERSION, check_version, expect_no_worker
from ..transaction import Transaction
from .changes import changes
from .connection import Connection
from .pool import Pool
from .statements import SQL
from .transaction import PostgresTransaction
from .url import parse

T = TypeVar("T")

# Silence inside a transaction, after which the server ends it. Others may be waiting for a
# writer's locks, and must still have time to renew their leases.
FROZEN_WRITER_MS = 5_000
FROZEN_READER_MS = 60_000
LOGS_PARAMETERS = (
    "%s: the server logs statements with their parameters, which hold what users write."
    " Have its administrator run: ALTER ROLE ... SET log_parameter_max_length = 0"
)
CANNOT_END_FROZEN = (
    "%s: this role cannot end a node that freezes while it sends, whose conversations would wait."
    " It needs to read pg_stat_activity, and to execute pg_terminate_backend"
)


class PostgresStore(Store):
    def __init__(self, url: str, *, create: bool = True) -> None:
        self._address, self._create = parse(url), create
        self._node, self._ends_frozen = secrets.token_hex(8), False

    @cached_property
    def lock_folder(self) -> Path:  # pyright: ignore[reportIncompatibleVariableOverride]
        """Workers' ids are random, so one folder serves all of a user's stores."""
        user = os.getuid() if hasattr(os, "getuid") else 0
        folder = Path(tempfile.gettempdir(), f"turnproof-workers-{user}")
        folder.mkdir(0o700, exist_ok=True)
        if folder.lstat().st_uid != user:
            raise StoreError(f"{folder} belongs to another user; set TMPDIR to a private folder")
        return folder

    async def open(self) -> None:
        self._pool = pool = Pool(self._address)
        try:
            await self._run(self._ensure_schema, writes=True)
        except BaseException:
            pool.begin_closing()
            raise

    async def close(self) -> None:
        await self._pool.close()

    def write(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        return self._run(work, writes=True)

    def read(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        return self._run(work, writes=False)

    async def wipe_deleted(self) -> None:
        """The server's files are its own: it reuses the space after a vacuum."""

    def changes(self) -> AsyncIterator[None]:
        return changes(self._address, self._node)

    def _run(self, work: Callable[[PostgresTransaction], T], *, writes: bool) -> asyncio.Future[T]:
        pool, loop = self._pool, asyncio.get_running_loop()
        threads = pool.writing if writes else pool.reading
        return loop.run_in_executor(threads, self._try, pool, work, writes)

    def _try(self, pool: Pool, work: Callable[[PostgresTransaction], T], writes: bool) -> T:
        try:
            with pool.connection() as connection:
                return self._transact(connection, work, writes)
        except psycopg.Error as error:
            cause = " ".join(str(error).split())
        # Raised out here, so that the driver's error, which holds the password, is not chained.
        raise StoreError(f"{self._address.name}: {cause}")

    def _transact(
        self, connection: Connection, work: Callable[[PostgresTransaction], T], writes: bool
    ) -> T:
        frozen_after_ms = FROZEN_WRITER_MS if writes else FROZEN_READER_MS
        tx = PostgresTransaction(
            connection,
            writes=writes,
            frozen_after_ms=frozen_after_ms,
            ends_frozen=self._ends_frozen,
        )
        try:
            result = work(tx)
            tx.commit(self._node)
            return result
        except BaseException:
            tx.roll_back()
            raise

    def _ensure_schema(self, tx: PostgresTransaction) -> None:
        name, schema = self._address.name, self._address.schema
        tx.run("lock_schema", schema)  # many nodes may be starting at once
        if tx.run("logs_parameters")[0][0]:
            log.warning(LOGS_PARAMETERS, name)
        [(self._ends_frozen,)] = tx.run("may_end_frozen")
        if self._create and not self._ends_frozen:
            log.warning(CANNOT_END_FROZEN, name)
        contents = {relation for (relation,) in tx.run("schema_contents", schema)}
        version = 0
        if "turnproof_version" in contents:
            check_version(name, version := tx.run("schema_version")[0][0])
        elif contents - {None}:
            raise StoreError(f"{name} is not a Turnproof store: the schema holds other tables")
        elif not self._create:
            raise StoreError(f"{name}: no such store")
        elif not contents:  # an administrator may have made it, for a role that cannot
            tx.run_script(f'CREATE SCHEMA "{schema}"')
        if self._create and version < SCHEMA_VERSION:
            if version:
                expect_no_worker(name, tx, self.lock_folder)
            for older in range(version, SCHEMA_VERSION):
                tx.run_script(SQL[f"schema_{older + 1}"])
            tx.run("set_schema_version", SCHEMA_VERSION)
