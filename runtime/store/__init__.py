"""Where turns are kept. A store knows no rule of a turn's life."""

import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from .base import Store
from .sqlite.store import SQLiteStore

URL = re.compile(r"([A-Za-z][\w+.-]*)://")
# Taken for a path, these would show a password in errors and in a file's name.
NEAR_MISS = re.compile(
    r"://|^\s*postgres(ql)?:|:[^/\\]*@|password\s*=|(^|\s)(host|hostaddr|dbname|service)\s*=",
    re.IGNORECASE,
)


def store_at(location: "str | os.PathLike[str] | Store", *, create: bool = True) -> Store:
    """Returns the store for a path or a URL. It is not opened yet."""
    if isinstance(location, Store):
        return location
    location = os.fspath(location)
    if not (url := URL.match(location)):
        if NEAR_MISS.search(location):
            raise ValueError(
                "store looks like a database's address, but is no URL. Give a file's path, or"
                " postgresql://user:password@host:port/database"
            )
        return SQLiteStore(location, create=create)
    scheme = url[1]  # the rest may hold a password
    if scheme not in ("postgresql", "postgres"):
        raise ValueError(
            f"store must be a file's path or a postgresql:// URL, not a {scheme}:// URL"
        )
    try:
        from .postgres.store import PostgresStore
    except ImportError as error:
        raise ImportError(
            f"a postgresql:// store needs psycopg: pip install 'turnproof[postgres]' ({error})"
        ) from None
    return PostgresStore(location, create=create)


@asynccontextmanager
async def opened(
    location: "str | os.PathLike[str] | Store", *, migrate: bool = False
) -> AsyncIterator[Store]:
    """Opens a store, by default with its schema as it is. A `Store` must not be open already."""
    store = store_at(location, create=migrate)
    await store.open()
    try:
        yield store
    finally:
        await store.close()
