"""Which schemas this release opens, and when it may bring an older one up to date."""

from pathlib import Path

from ..errors import StoreError
from .presence import has_died
from .transaction import Transaction

SCHEMA_VERSION = 4


def check_version(store: str, version: int) -> None:
    if not 1 <= version <= SCHEMA_VERSION:
        raise StoreError(
            f"{store} has schema version {version}, and this release reads up to"
            f" {SCHEMA_VERSION}; upgrade Turnproof"
        )


def expect_no_worker(store: str, tx: Transaction, presence_folder: Path) -> None:
    """A worker of an older release could store nothing afterwards, not even a tool's result."""
    left_ms = [
        expires_at_ms - tx.now_ms
        for worker, expires_at_ms in tx.run("workers")
        if expires_at_ms >= tx.now_ms and not has_died(presence_folder, worker)
    ]
    if left_ms:
        raise StoreError(
            f"{store} must be migrated to schema {SCHEMA_VERSION}, but a worker of an older release"
            " is running on it. Stop all of those, and start again. One that was killed on another"
            f" host counts until its lease ends, in {max(left_ms) / 1000:.0f} s"
        )
