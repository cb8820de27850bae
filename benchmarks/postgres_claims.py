"""Whether claiming costs more with many ended turns stored."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from statistics import median

from support import print_table
from throwaway import Cluster, schema_of

from turnproof.runtime import Runtime
from turnproof.runtime.commit.lanes import START
from turnproof.runtime.store import store_at
from turnproof.runtime.store.transaction import Transaction

WAITING, CLAIMED, CLAIMS, ROUNDS = 256, 64, 50, 5

# A claim reads no other table, so the copies get no messages, frames or journals.
COPY_ENDED_TURN = """
    INSERT INTO {schema}.turns SELECT {columns}
    FROM {schema}.turns, generate_series(2, %s) AS number
"""
OWN_VALUES = {"id": "lpad(to_hex(number), 32, '0')", "conversation": "md5(number::text)::bytea"}
PAGES = "SELECT sum(shared_blks_hit + shared_blks_read) FROM pg_stat_statements(false)"


async def main(cluster: Cluster, sizes: Sequence[int]) -> None:
    stores = {size: await filled(cluster, size) for size in sizes}
    cluster.sql("CHECKPOINT")  # or writing all that out would fall on the claims
    costs: dict[int, list[tuple[float, float]]] = {size: [] for size in sizes}
    for _ in range(ROUNDS):  # in turn, so that a noisy minute falls on all alike
        for size, store in stores.items():
            costs[size].append(await claim_cost(cluster, store))
    middle = {size: [*map(median, zip(*each, strict=True))] for size, each in costs.items()}
    print_table(
        ["Ended turns stored", f"ms to claim {CLAIMED}", "Ratio", "Pages read"],
        *(
            [f"{size:,}", f"{ms:.2f}", f"{ms / middle[min(sizes)][0]:.2f}", f"{pages:.0f}"]
            for size, (ms, pages) in middle.items()
        ),
    )


async def filled(cluster: Cluster, size: int) -> str:
    async def respond(_: object) -> AsyncIterator[str]:
        yield "Hello"

    schema = schema_of(store := cluster.new_store())
    async with Runtime(respond, store=store) as runtime:
        await runtime.wait((await runtime.submit("ended", "Hi")).id)
    names = cluster.sql(
        "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0"
        " ORDER BY attnum",
        f"{schema}.turns",
    )
    columns = ", ".join(OWN_VALUES.get(name, name) for (name,) in names)
    cluster.sql(COPY_ENDED_TURN.format(schema=schema, columns=columns), size)
    cluster.sql(f"ANALYZE {schema}.turns")  # as autovacuum would have, long before the millionth
    async with Runtime(None, store=store, worker=False) as web:
        await asyncio.gather(*(web.submit(str(number), "Hi") for number in range(WAITING)))
    return store


async def claim_cost(cluster: Cluster, location: str) -> tuple[float, float]:
    """Milliseconds and pages for what a worker asks when it looks for work. The turns stay due."""

    def claim(tx: Transaction) -> None:
        tx.owners()
        if len(tx.claim_due(START, CLAIMED)) != CLAIMED:
            raise AssertionError("a claim did not get its turns")
        tx.next_due(START)

    await (store := store_at(location)).open()
    await store.write(claim)  # a new session first reads the catalogue
    cluster.sql("SELECT pg_stat_statements_reset()")
    times_ms = []
    for _ in range(CLAIMS):
        started_s = time.perf_counter()
        await store.write(claim)
        times_ms.append(1000 * (time.perf_counter() - started_s))
    await store.close()
    return median(times_ms), float(cluster.sql(PAGES)[0][0]) / CLAIMS
