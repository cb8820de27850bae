"""Says when other nodes have written. Notifications make it soon, and polling makes it sure."""

import asyncio
from collections.abc import AsyncIterator

import psycopg
from psycopg.sql import SQL, Identifier

from ...logs import log
from .url import Address

POLL_MS = 100
POLL_WHILE_LISTENING_MS = 1_000
POLLS_BEFORE_LISTENING_AGAIN = 20
REST_MS = 20  # after each wake-up, so that many busy nodes cost a listener no more than one does
CANNOT_LISTEN = "%s: notifications cannot be heard here, so it is polled every %d ms: %s"


async def changes(address: Address, node: str) -> AsyncIterator[None]:
    only_polls = False
    while True:
        if not only_polls:
            try:
                connecting = psycopg.AsyncConnection.connect(**address.parameters, autocommit=True)
                async with await connecting as connection:
                    if not (only_polls := await _is_pooled(connection)):
                        await connection.execute(
                            SQL("LISTEN {}").format(Identifier(address.schema))
                        )
                        while True:
                            yield
                            await _news(connection, node)
            except psycopg.InterfaceError as error:  # as for the default event loop on Windows
                log.warning(CANNOT_LISTEN, address.name, POLL_MS, error)
                only_polls = True
            except psycopg.Error:
                pass
        for _ in range(POLLS_BEFORE_LISTENING_AGAIN):
            yield
            await asyncio.sleep(POLL_MS / 1000)


async def _is_pooled(connection: psycopg.AsyncConnection) -> bool:
    """There LISTEN would hear nothing, and stay on a session that others borrow."""
    cursor = await connection.execute("SELECT pg_backend_pid()")
    return await cursor.fetchone() != (connection.info.backend_pid,)  # a pooler makes its own up


async def _news(connection: psycopg.AsyncConnection, node: str) -> None:
    """Returns once another node has written, or it is time to look anyway."""
    loop = asyncio.get_running_loop()
    look_at = loop.time() + POLL_WHILE_LISTENING_MS / 1000
    while (wait_s := look_at - loop.time()) > 0:
        await asyncio.sleep(REST_MS / 1000)
        writers = {
            heard.payload async for heard in connection.notifies(timeout=wait_s, stop_after=1)
        }
        if writers - {node}:
            return
