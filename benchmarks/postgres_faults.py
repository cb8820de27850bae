"""The load of `soak.py --tools` on a throwaway PostgreSQL, under the faults of many machines.

Exits 1 as soak.py does, and also if any turn ended without its answer.
"""

import argparse
import asyncio
import signal
import sys
from asyncio.subprocess import Process
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from soak import Fault, has_passed, soak
from soak_worker import LEASE_MS, Workers
from throwaway import Cluster, Proxy, schema_of, through

LOOK_MS = 50
PATIENCE_S = 120
OUTAGE_IN_LEASES = 1.25

HOLDS_CONVERSATIONS = """
    SELECT FROM pg_stat_activity JOIN pg_locks USING (pid)
    WHERE application_name = %s AND state = 'idle in transaction' AND locktype = 'advisory'
"""
IS_IN_A_TRANSACTION = "SELECT FROM pg_stat_activity WHERE application_name = %s AND state <> 'idle'"


class Faults:
    def __init__(self, cluster: Cluster, proxy: Proxy, workers: Workers) -> None:
        self._cluster, self._proxy, self._workers = cluster, proxy, workers

    def one_round(self) -> list[Fault]:
        often = [self._workers.kill, self.lost_acknowledgement, self.cut_connections]
        return [
            *often,
            self.freeze,
            self._workers.rolling_deploy,
            *often,
            self.freeze_in_a_transaction,
            self.crash_of_postgresql,
        ]

    async def freeze(self) -> None:
        await self._freeze_one(IS_IN_A_TRANSACTION, wanted=False)

    async def freeze_in_a_transaction(self) -> None:
        await self._freeze_one(HOLDS_CONVERSATIONS, wanted=True)

    async def cut_connections(self) -> None:
        self._proxy.cut()

    async def lost_acknowledgement(self) -> None:
        self._proxy.losing_text = True
        async with asyncio.timeout(PATIENCE_S):
            while self._proxy.losing_text:
                await asyncio.sleep(LOOK_MS / 1000)

    async def crash_of_postgresql(self) -> None:
        await asyncio.to_thread(self._cluster.stop)
        await asyncio.sleep(OUTAGE_IN_LEASES * self._workers.lease_ms / 1000)
        await asyncio.to_thread(self._cluster.start)

    async def _freeze_one(self, query: str, *, wanted: bool) -> None:
        """Catch a worker in the right state, and let it wake only after it was taken for dead."""
        async with asyncio.timeout(PATIENCE_S):
            for worker in cycle(self._workers.alive):
                with frozen(worker):
                    if bool(await self._sql(query, str(worker.pid))) == wanted:
                        return await self._outlast_leases()
                await asyncio.sleep(LOOK_MS / 1000)
        return None

    async def _outlast_leases(self) -> None:
        """Until each lease that there is now has been renewed, or its worker removed."""
        workers = f"{schema_of(self._workers.store)}.workers"
        [(last_ms,)] = await self._sql(f"SELECT max(expires_at_ms) FROM {workers}")
        while await self._sql(f"SELECT FROM {workers} WHERE expires_at_ms <= %s", last_ms):
            await asyncio.sleep(5 * LOOK_MS / 1000)

    async def _sql(self, query: str, *values: object) -> list[Any]:
        return await asyncio.to_thread(self._cluster.sql, query, *values)


@contextmanager
def frozen(worker: Process) -> Iterator[None]:
    worker.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        worker.send_signal(signal.SIGCONT)


async def main(options: argparse.Namespace, cluster: Cluster, hosts: Path) -> bool:
    async with Proxy(cluster) as proxy:
        workers = Workers(through(proxy, cluster.new_store()), options.lease_ms, hosts)
        faults = Faults(cluster, proxy, workers).one_round() * options.rounds
        counts = await soak(options, workers, faults)
    return has_passed(counts) and counts["completed"] == counts["turns"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=20_000, help="at least")
    parser.add_argument("--rounds", type=int, default=4, help="of every kind of fault")
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--in-flight", type=int, default=400, help="unended turns at a time")
    parser.add_argument("--lease-ms", type=int, default=LEASE_MS)
    parser.set_defaults(tools=True)
    options = parser.parse_args()
    with Cluster() as cluster, TemporaryDirectory() as hosts:
        sys.exit(not asyncio.run(main(options, cluster, Path(hosts))))
