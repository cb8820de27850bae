"""Small real stores for the tests of replay, audit and show."""

import asyncio
import sqlite3
from contextlib import closing

from click.testing import CliRunner

from turnproof.cli.main import main
from turnproof.runtime import Policy, Runtime, ToolCall, Transient, Usage

SECRET = "my secret"
QUICK = Policy(retry_delay_ms=1, max_attempts=2)


async def respond(request):
    """The conversation's name says how the model behaves."""
    how = request.conversation
    if how == "stall" and request.kind == "first":
        await asyncio.Event().wait()
    if how == "broken":
        raise ValueError(f"no model for {SECRET}")
    if how == "tools" and request.messages[-1].role == "user":
        for order in 7, "no number":
            yield ToolCall("lookup", {"order": order})
        return
    yield f"{SECRET} reply"
    if how == "down" or (how == "flaky" and request.kind == "first"):
        raise Transient("overloaded")
    yield Usage(3, 5)


async def lookup(order: int):
    return f"{SECRET} result"


async def fill(store, *conversations, **options):
    """Run one turn in each conversation to its end. Returns their ids."""
    runtime = Runtime(respond, store=store, **{"policy": QUICK, "tools": [lookup]} | options)
    async with asyncio.timeout(30), runtime:
        turns = await asyncio.gather(*(runtime.submit(name, SECRET) for name in conversations))
        return [(await runtime.wait(turn.id)).id for turn in turns]


def edit(store, statement, **values):
    with closing(sqlite3.connect(store)) as connection, connection:
        assert connection.execute(statement, values).rowcount > 0


async def turnproof(*arguments):
    """The command starts its own event loop, so it gets its own thread."""
    return await asyncio.to_thread(
        CliRunner().invoke, main, list(map(str, arguments)), catch_exceptions=False
    )
