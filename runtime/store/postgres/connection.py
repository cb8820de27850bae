"""A connection to PostgreSQL.

Statements go in a pipeline, which takes one round trip however many they are. None has a name, so
nothing is left prepared for a pooler to lose.
"""

import selectors
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.adapt import Transformer
from psycopg.errors import LockNotAvailable
from psycopg.pq import DiagnosticField, ExecStatus, Format
from psycopg.pq.abc import PGresult

from .statements import Statement
from .url import Address

# epoll would be made anew for each wait, and `select` takes no descriptor above 1,023.
Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Lost(psycopg.OperationalError):
    """The connection broke, as opposed to a statement being refused."""


class Connection:
    """An error closes it, since its server may be deposed."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.connect()

    @property
    def closed(self) -> bool:
        return self._connection.closed

    def connect(self) -> None:
        self._connection = psycopg.connect(**self.address.parameters, autocommit=True)
        self._loader = Transformer(self._connection)
        # libpq itself, where a cursor makes many calls that each must win the GIL back.
        self._libpq = self._connection.pgconn

    def pipeline(self, statements: Sequence[Statement]) -> list[Any]:
        """Returns the last statement's rows."""
        with self._closing_on_error():
            self._send(statements)
            return self._rows_in(self._last_result())

    def execute(self, script: bytes) -> list[Any]:
        """Likewise, of statements that have no parameters and need not be told apart."""
        with self._closing_on_error():
            return self._rows_in(_checked(self._libpq.exec_(script)))

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            is_lost = self.closed
            self.close()
            raise Lost(str(error)) if is_lost else error from None

    def _rows_in(self, result: PGresult) -> list[Any]:
        if result.status != ExecStatus.TUPLES_OK:
            return []
        self._loader.set_pgresult(result)
        rows = self._loader.load_rows(0, result.ntuples, tuple)
        self._loader.set_pgresult(None)
        return rows

    def _send(self, statements: Sequence[Statement]) -> None:
        self._libpq.enter_pipeline_mode()
        for text, values, types in statements:
            self._libpq.send_query_params(
                text.encode(), values, types, [Format.BINARY] * len(types)
            )
        self._libpq.pipeline_sync()
        while self._libpq.flush():
            self._wait(selectors.EVENT_READ | selectors.EVENT_WRITE)

    def _last_result(self) -> PGresult:
        results: list[PGresult] = []
        while True:
            while self._libpq.is_busy():  # `get_result` would wait without giving up the GIL
                self._wait(selectors.EVENT_READ)
            if result := self._libpq.get_result():
                if result.status == ExecStatus.PIPELINE_SYNC:
                    self._libpq.exit_pipeline_mode()
                    return results[-1]
                results.append(_checked(result))
            elif self.closed:
                raise Lost("the connection was closed")

    def _wait(self, events: int) -> None:
        with Selector() as selector:
            selector.register(self._libpq.socket, events)
            selector.select()
        self._libpq.consume_input()


def _checked(result: PGresult) -> PGresult:
    if result.status != ExecStatus.FATAL_ERROR:
        return result
    # Not the whole message, whose details may quote a row and so what users wrote.
    cause = result.error_field(DiagnosticField.MESSAGE_PRIMARY) or result.error_message
    state = (result.error_field(DiagnosticField.SQLSTATE) or b"").decode()
    ends_session = result.error_field(DiagnosticField.SEVERITY_NONLOCALIZED) != b"ERROR"
    kind = LockNotAvailable if state == LockNotAvailable.sqlstate else psycopg.OperationalError
    raise (Lost if ends_session else kind)(cause.decode(errors="replace"))
