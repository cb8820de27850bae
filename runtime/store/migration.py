"""Which schemas this release opens, and when it may bring an older one up to date."""

from pathlib import Path

from ..errors import StoreError
from .lock_files import has_died
from .transaction import Transaction

SCHEMA_VERSION = 5


def check_version(store: str, version: int) -> None:
    if not 1 <= version <= SCHEMA_VERSION:
        raise StoreError(
            f"{store} has schema version {version}, and this release reads up to"
            f" {SCHEMA_VERSION}; upgrade Turnproof"
        )


def expect_no_worker(store: str, tx: Transaction, lock_folder: Path) -> None:
    """A worker of an older release could store nothing afterwards, not even a tool's result."""
    left_ms = [
        expires_at_ms - tx.now_ms
        for worker, expires_at_ms in tx.run("workers")
        if expires_at_ms >= tx.now_ms and not has_died(lock_folder, worker)
    ]
    if left_ms:
        raise StoreError(
            f"{store} must be migrated to schema {SCHEMA_VERSION}, but a worker of an older release"
            " is running on it. Stop all of those, and try again. One that was killed on another"
            f" host counts until its lease ends, in {max(left_ms) / 1000:.0f} s"
        )


def version_of(tx: Transaction) -> int:
    return tx.run("schema_version")[0][0]


def expect_migrated(tx: Transaction) -> None:
    """A command that migrated in passing would keep the service's older release from starting."""
    if (version := version_of(tx)) < SCHEMA_VERSION:
        raise StoreError(
            f"the store has an older schema ({version}). Stop the service's older release, and"
            " run `turnproof migrate`"
        )
