"""Turns a second on PostgreSQL, and what each costs the nodes and the server."""

import argparse
import asyncio
import multiprocessing
import os
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median
from threading import Barrier, BrokenBarrierError
from typing import NamedTuple
from uuid import uuid4

from peers import SYSTEMS
from support import PIECES, Ask, asking, measure, print_table
from throwaway import Cluster, url_at

from turnproof.runtime import Runtime

COMPARED = ("turnproof", "langgraph", "dbos", "dbos-two-writes")
BUSY_CONVERSATIONS = 64
CHUNK_MS = 50
PATIENCE_S = 300


class Node(NamedTuple):
    """A process, and how many conversations it keeps busy."""

    system: Callable[[str], AbstractAsyncContextManager[Ask]]
    conversations: int


class Usage(NamedTuple):
    """The server's, since it started."""

    cpu_ms: float
    statements: float
    wal_bytes: float


class Run(NamedTuple):
    turns_per_s: float
    node_cpu_ms: float  # this and the rest are for one turn
    server_cpu_ms: float
    statements: float
    wal_bytes: float


def beside_peers(cluster: Cluster, options: argparse.Namespace) -> None:
    for conversations in options.conversations:
        cases = {name: [Node(SYSTEMS[name], conversations)] for name in COMPARED}
        compare(cluster, f"{conversations} at a time", cases, options)
        print()


def with_more_workers(cluster: Cluster, options: argparse.Namespace) -> None:
    node = Node(SYSTEMS["turnproof"], BUSY_CONVERSATIONS)
    cases = {str(workers): [node] * workers for workers in options.workers}
    compare(cluster, f"Workers, with {BUSY_CONVERSATIONS} each", cases, options)


def with_a_paced_model(cluster: Cluster, options: argparse.Namespace) -> None:
    web = Node(partial(paced, worker=False), options.streams)
    cases = {
        "readers in the worker": [Node(paced, options.streams)],
        "readers on another node": [web, Node(paced, 0)],
    }
    compare(cluster, f"{options.streams} paced streams", cases, options)


@asynccontextmanager
async def paced(store: str, *, worker: bool = True) -> AsyncIterator[Ask]:
    async def model(_: object) -> AsyncIterator[str]:
        for piece in PIECES:
            await asyncio.sleep(CHUNK_MS / 1000)
            yield piece

    async with Runtime(model, store=store, worker=worker) as runtime:
        yield asking(runtime)


def compare(
    cluster: Cluster, title: str, cases: dict[str, list[Node]], options: argparse.Namespace
) -> None:
    runs: dict[str, list[Run]] = {name: [] for name in cases}
    for _ in range(options.runs):  # in turn, so that a noisy minute falls on all alike
        for name, nodes in cases.items():
            runs[name].append(run(cluster, nodes, options.seconds))
    costs = ["Node CPU ms", "Server CPU ms", "Statements", "WAL bytes"]
    rows, first = [[title, "Turns/s", "Range", "First row's ratio", *costs]], None
    for name, each in runs.items():
        middle = Run(*map(median, zip(*each, strict=True)))
        first = first or middle
        rows.append(
            [
                name,
                f"{middle.turns_per_s:,.1f}",
                f"{min(each).turns_per_s:,.1f} to {max(each).turns_per_s:,.1f}",
                f"{first.turns_per_s / middle.turns_per_s:,.2f}",
                *(f"{cost:,.2f}" for cost in middle[1:-1]),
                f"{middle.wal_bytes:,.0f}",
            ]
        )
    print_table(*rows)


def run(cluster: Cluster, nodes: Sequence[Node], seconds: float) -> Run:
    """New processes on a new database. They keep in step with this one, which reads the meters."""
    cluster.sql(f"CREATE DATABASE {(database := f'run_{uuid4().hex}')}")
    cluster.sql("SELECT pg_stat_statements_reset()")
    url, spawn = url_at(cluster.port, database), multiprocessing.get_context("spawn")
    together = spawn.Barrier(len(nodes) + 1, timeout=PATIENCE_S)
    with ProcessPoolExecutor(len(nodes), spawn, _join, (together,)) as pool:
        running = [pool.submit(_run_node, node, url, seconds) for node in nodes]
        readings = []
        with suppress(BrokenBarrierError):  # a node's result says why
            for _ in "before", "after":
                together.wait()
                readings.append((usage(cluster), time.perf_counter()))
                together.wait()
        turns, node_cpu_ms = map(sum, zip(*(node.result() for node in running), strict=True))
    cluster.sql(f"DROP DATABASE {database} WITH (FORCE)")
    (before, started_s), (after, ended_s) = readings
    server = ((end - start) / turns for start, end in zip(before, after, strict=True))
    return Run(turns / (ended_s - started_s), node_cpu_ms / turns, *server)


def usage(cluster: Cluster) -> Usage:
    [(statements, wal_bytes, backends)] = cluster.sql(
        "SELECT (SELECT sum(calls) FROM pg_stat_statements(false)),"
        " pg_current_wal_insert_lsn() - '0/0',"
        " ARRAY(SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid())"
    )
    ticks = 0
    for pid in (cluster.process.pid, *backends):  # the first counts those that have ended
        with suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15]))
    return Usage(1000 * ticks / os.sysconf("SC_CLK_TCK"), float(statements), float(wal_bytes))


_together: Barrier


def _join(together: Barrier) -> None:
    global _together
    _together = together


def _run_node(node: Node, url: str, seconds: float) -> tuple[int, float]:
    try:
        return asyncio.run(_converse(node, url, seconds))
    except BaseException:
        _together.abort()
        raise


async def _converse(node: Node, url: str, seconds: float) -> tuple[int, float]:
    async def let_the_meters_be_read() -> None:
        for _ in range(2):
            await asyncio.to_thread(_together.wait)

    def more(started: int) -> bool:
        nonlocal turns
        turns = started
        return time.perf_counter() < end_s

    turns = 0
    async with node.system(url) as ask:
        await ask()  # loads what is loaded late
        await let_the_meters_be_read()
        end_s, cpu_s = time.perf_counter() + seconds, time.process_time()
        if node.conversations:
            await measure(ask, node.conversations, more)
        await let_the_meters_be_read()
        return turns, 1000 * (time.process_time() - cpu_s)
