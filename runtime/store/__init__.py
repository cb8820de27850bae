"""Where turns are kept. Stores differ in SQL alone, and know no rule of a turn's life."""

import os

from .base import Store
from .sqlite import SQLiteStore


def store_at(location: "str | os.PathLike[str] | Store", *, create: bool = True) -> Store:
    """The store for a path or a URL. It is not opened yet."""
    if isinstance(location, Store):
        return location
    location = os.fspath(location)
    if "://" not in location:
        return SQLiteStore(location, create=create)
    scheme = location.partition("://")[0]  # the rest may hold a password
    if scheme not in ("postgresql", "postgres"):
        raise ValueError(
            f"store must be a file's path or a postgresql:// URL, not a {scheme}:// URL"
        )
    try:
        from .postgres import PostgresStore
    except ImportError as error:
        raise ImportError(
            f"a postgresql:// store needs psycopg: pip install 'turnproof[postgres]' ({error})"
        ) from None
    return PostgresStore(location, create=create)
