"""The SQLite files that this process has open. Their locks belong to the process as a whole.

So closing any handle on a file drops them all. And a forked child believes that it holds its
parent's, even on a new connection: it would write to a log that others have since deleted.
"""

import ctypes
import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from ...errors import StoreError

FORKED = (
    "{}: the file was open when this process was forked, so SQLite cannot lock it here. Fork before"
    " the store is first used, or start the process with multiprocessing's spawn"
)

Identity = tuple[int, int]
"""A device and an inode, by which SQLite knows a file."""


@dataclass
class Use:
    """Of one store, by all its openings in this process."""

    log: Path
    pid: int = field(default_factory=os.getpid)
    openings: list[ExitStack] = field(default_factory=list)
    handles: list[BinaryIO] = field(default_factory=list)
    spare: dict[Identity, list[BinaryIO]] = field(default_factory=lambda: defaultdict(list))

    @contextmanager
    def borrowing(self, path: Path) -> Iterator[BinaryIO]:
        """A handle on one of the store's files, which is kept for the next borrower."""
        with _lock:
            if not (spare := self.spare[_identity(path)]):
                spare.append(path.open("r+b" if os.access(path, os.W_OK) else "rb", buffering=0))
                self.handles += spare
            handle = spare.pop()
        try:
            yield handle
        finally:
            spare.append(handle)

    def close_handles(self) -> None:
        for handle in self.handles:
            handle.close()


_uses: dict[Identity, Use] = {}
_lock = threading.Lock()


@contextmanager
def using(path: Path, connections: ExitStack, *, create: bool) -> Iterator[Use]:
    with _lock:
        if create:
            with suppress(FileExistsError):  # SQLite gives its other files the same mode
                path.touch(0o600, exist_ok=False)
        if (use := _uses.setdefault(_identity(path), Use(Path(f"{path}-wal")))).pid != os.getpid():
            raise StoreError(FORKED.format(path))
        use.openings.append(connections)
    try:
        yield use
    finally:
        with _lock:
            use.openings.remove(connections)
            for identity, each in list(_uses.items()):
                # While there is a log, the application may have a connection of its own.
                if not (each.openings or os.path.exists(each.log)):  # noqa: PTH110 (never raises)
                    _uses.pop(identity).close_handles()


def _identity(path: Path) -> Identity:
    return (status := path.stat()).st_dev, status.st_ino


def _abandon_in_child() -> None:
    global _lock
    _lock = threading.Lock()
    for identity, use in list(_uses.items()):
        use.close_handles()  # or their locks would outlive the parent
        if (
            use.openings
        ):  # to close its connections, as Python does at exit, could delete a live log
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(use))
        else:
            del _uses[identity]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_in_child)
