"""Tells a dead process on this host from a slow one, without waiting for its lease.

Each worker locks a file, and the kernel drops the lock when the process dies. Unlike a process id,
that holds across containers that share the folder, and is never reused. SQLite takes the lock,
since it knows how on every platform.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path


class LockFile:
    def __init__(self, folder: Path, worker: str) -> None:
        self._folder, self._worker = folder, worker
        self._held = self._hold()

    def restore(self) -> None:
        """Whoever takes a frozen worker for dead removes its file, though it may wake again."""
        if not (self._folder / self._worker).exists():
            with suppress(OSError, sqlite3.Error):
                lost, self._held = self._held, self._hold()
                lost.close()

    def has_died(self, worker: str) -> bool:
        return has_died(self._folder, worker)

    def forget(self, worker: str) -> None:
        with suppress(OSError):
            (self._folder / worker).unlink()

    def leave(self, *, tidily: bool) -> None:
        """A file that is left behind tells the others to take over at once."""
        self._held.close()
        if tidily:
            self.forget(self._worker)

    def _hold(self) -> sqlite3.Connection:
        self._folder.mkdir(0o700, exist_ok=True)
        return lock(created(self._folder / self._worker))


def has_died(folder: Path, worker: str) -> bool:
    """Returns False also for a worker without a file here, which may be on another host."""
    try:
        with closing(lock(folder / worker)):
            return True
    except sqlite3.Error:
        return False


def created(file: Path) -> Path:
    """Creates a file with its folder's rights. To open one that exists would drop its lock."""
    with suppress(FileExistsError):
        file.touch(file.parent.stat().st_mode & 0o666, exist_ok=False)
    return file


def lock(file: Path, wait_ms: int = 0) -> sqlite3.Connection:
    """It is held until the connection is closed."""
    connection = sqlite3.connect(
        f"{file.as_uri()}?mode=rw", uri=True, timeout=wait_ms / 1000, check_same_thread=False
    )
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error:
        connection.close()
        raise
    return connection
