"""How long a worker takes to pick up the turns of one that was killed in mid-reply."""

import asyncio
import multiprocessing
import os
import time
from collections.abc import AsyncIterator
from tempfile import TemporaryDirectory

from support import print_table
from throwaway import Cluster, schema_of

from turnproof.runtime import Request, Runtime


async def main(cluster: Cluster, turns: int) -> None:
    rows = [[f"Taking over {turns:,} turns", "Known dead", "All running again", "All answered"]]
    with TemporaryDirectory() as elsewhere:
        for name, host in ("on the same host", None), ("on another host", elsewhere):
            rows.append([name, *(f"{s:.2f} s" for s in await take_over(cluster, turns, host))])
    print_table(*rows)


async def take_over(cluster: Cluster, turns: int, host: str | None) -> tuple[float, float, float]:
    """In seconds from the kill, under the default policy with its lease and its backoff."""

    async def respond(_: Request) -> AsyncIterator[str]:
        called_s.append(time.time())
        yield "Hello"

    async def first_text(turn_id: str) -> None:
        async for frame in web.follow(turn_id):
            if frame.kind == "text":
                return

    store, called_s = cluster.new_store(), []
    doomed = multiprocessing.get_context("spawn").Process(target=hang, args=(store, host, turns))
    doomed.start()
    try:
        async with Runtime(None, store=store, worker=False) as web:
            accepted = await asyncio.gather(*(web.submit(str(n), "Hi") for n in range(turns)))
            await asyncio.gather(*(first_text(turn.id) for turn in accepted))
        async with Runtime(respond, store=store, concurrency=turns) as heir:
            doomed.kill()
            killed_s = time.time()
            ended = await asyncio.gather(*(heir.wait(turn.id) for turn in accepted))
    finally:
        doomed.kill()
        doomed.join()
    if {(turn.status, turn.text) for turn in ended} != {("completed", "Hello")}:
        raise AssertionError("a turn that was taken over did not get its answer")
    [(noticed_ms, answered_ms)] = cluster.sql(
        "SELECT min(at_ms) FILTER (WHERE event LIKE %s), max(at_ms)"
        f" FROM {schema_of(store)}.journal",
        "%crash%",
    )
    return noticed_ms / 1000 - killed_s, max(called_s) - killed_s, answered_ms / 1000 - killed_s


def hang(store: str, host: str | None, turns: int) -> None:
    async def respond(_: Request) -> AsyncIterator[str]:
        yield "Hel"
        await asyncio.Event().wait()

    async def work() -> None:
        async with Runtime(respond, store=store, concurrency=turns):
            await asyncio.Event().wait()

    if host:
        os.environ["TMPDIR"] = host  # where no other worker sees that this one has died
    asyncio.run(work())
