"""The shared workload on each system. A peer is imported only in the process that measures it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypedDict
from uuid import uuid4

from support import CHUNKS, Ask, asking, model

from turnproof.runtime import Runtime


@asynccontextmanager
async def turnproof(store: str) -> AsyncIterator[Ask]:
    async with Runtime(model, store=store) as runtime:
        yield asking(runtime)


@asynccontextmanager
async def langgraph(store: str) -> AsyncIterator[Ask]:
    """It stores the message and the finished reply. Chunks go to the reader unstored."""
    from langgraph.config import get_stream_writer
    from langgraph.graph import START, StateGraph

    class Chat(TypedDict, total=False):
        message: str
        reply: str

    async def respond(_: Chat) -> Chat:
        write, pieces = get_stream_writer(), []
        async for piece in model():
            write(piece)
            pieces.append(piece)
        return {"reply": "".join(pieces)}

    async with _saver(store) as saver:
        graph = StateGraph(Chat).add_node(respond).add_edge(START, "respond").compile(saver)

        async def ask() -> str:
            thread = {"configurable": {"thread_id": uuid4().hex}}
            stream = graph.astream(
                {"message": "Hi"}, thread, stream_mode="custom", durability="sync"
            )
            return "".join([piece async for piece in stream])

        yield ask


@asynccontextmanager
async def _saver(store: str) -> AsyncIterator[Any]:
    if "://" in store:
        from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

        async with AsyncPostgresSaver.from_conn_string(store) as saver:
            await saver.setup()
            yield saver
    else:
        from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

        async with AsyncSqliteSaver.from_conn_string(store) as saver:
            yield saver


@asynccontextmanager
async def dbos(store: str, chunks_in_a_write: int = 1, **settings: Any) -> AsyncIterator[Ask]:
    """A workflow with one step, which writes the chunks to a durable stream."""
    from dbos import DBOS

    url = store if "://" in store else f"sqlite:///{store}"
    DBOS(config={"name": "chat", "system_database_url": url, "log_level": "ERROR", **settings})

    @DBOS.step()
    async def respond() -> str:
        pieces = []
        async for piece in model():
            pieces.append(piece)
            if len(pieces) % chunks_in_a_write == 0:
                await DBOS.write_stream_async("reply", "".join(pieces[-chunks_in_a_write:]))
        return "".join(pieces)

    @DBOS.workflow()
    async def turn(_: str) -> str:
        reply = await respond()
        await DBOS.close_stream_async("reply")
        return reply

    async def ask() -> str:
        handle = await DBOS.start_workflow_async(turn, "Hi")
        stream = DBOS.read_stream_async(handle.workflow_id, "reply")
        return "".join([piece async for piece in stream])

    DBOS.launch()
    try:
        yield ask
    finally:
        DBOS.destroy(workflow_completion_timeout_sec=10)


SYSTEMS = {
    "turnproof": turnproof,
    "langgraph": langgraph,
    "dbos": dbos,
    # By default its readers on SQLite poll once a second, which hides the speed of its writes.
    "dbos-polling-10ms": partial(dbos, notification_listener_polling_interval_sec=0.01),
    "dbos-two-writes": partial(
        dbos, chunks_in_a_write=CHUNKS // 2, notification_listener_polling_interval_sec=0.01
    ),
}
