"""A node's connections, and the threads that wait on them."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from ...errors import StoreError
from ..threads import StoreThreads
from .connection import Connection
from .url import Address

READERS = 3  # with the writer and the listener, a node has at most five connections


class Pool(StoreThreads):
    def __init__(self, address: Address) -> None:
        super().__init__(READERS)
        self._address, self._closing = address, False
        self._idle: deque[Connection] = deque()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Lends a connection to one of the pool's own threads."""
        connection = self._take()
        try:
            yield connection
        finally:
            if not connection.closed:
                self._idle.append(connection)

    def begin_closing(self) -> Future[None]:
        self._closing = True
        return super().begin_closing()

    def _take(self) -> Connection:
        try:
            return self._idle.pop()
        except IndexError:
            if self._closing:  # or each queued read would wait for a server that is gone
                raise StoreError(f"{self._address.name}: the store has been closed") from None
        return Connection(self._address)

    def _disconnect(self) -> None:
        while self._idle:
            self._idle.pop().close()
