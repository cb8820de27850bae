"""A connection to PostgreSQL, and the one way in which it is spoken to.

Statements go as one message of the simple protocol, with their values quoted by psycopg. That
takes one round trip however many they are, and leaves nothing prepared for a pooler to lose. And
only so can the server time out a client wherever it freezes: between the messages of the extended
protocol no timeout runs, and the client's locks would be held for ever.
"""

from typing import Any

import psycopg
from psycopg.adapt import Transformer
from psycopg.pq import DiagnosticField, ExecStatus

from .url import Address


class _Lost(psycopg.OperationalError):
    """The connection broke, as opposed to a statement being refused."""


class Connection:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._connect()

    @property
    def closed(self) -> bool:
        return self._connection.closed

    def begin(self, statements: bytes) -> list[Any]:
        """Like `execute`, on a new connection if this one was cut while it lay unused."""
        try:
            return self.execute(statements)
        except _Lost:
            self._connect()
            return self.execute(statements)

    def execute(self, statements: bytes) -> list[Any]:
        """The last statement's rows. An error closes the connection: its server may be deposed."""
        # One call into libpq, where a cursor makes many that each must win the GIL back.
        result = self._connection.pgconn.exec_(statements)
        if result.status == ExecStatus.COMMAND_OK:
            return []
        if result.status != ExecStatus.TUPLES_OK:
            # Not the whole message, whose details quote the statement and so what users wrote.
            cause = result.error_field(DiagnosticField.MESSAGE_PRIMARY) or result.error_message
            error = _Lost if self.closed else psycopg.OperationalError
            self.close()
            raise error(cause.decode(errors="replace"))
        self._loader.set_pgresult(result)
        rows = self._loader.load_rows(0, result.ntuples, tuple)
        self._loader.set_pgresult(None)
        return rows

    def close(self) -> None:
        self._connection.close()

    def _connect(self) -> None:
        self._connection = psycopg.connect(**self.address.parameters, autocommit=True)
        self._loader = Transformer(self._connection)
        self.quote = Transformer(self._connection).as_literal
