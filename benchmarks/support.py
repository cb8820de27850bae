"""The workload and the plumbing that the runtime's benchmarks share."""

import asyncio
import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

from turnproof.runtime import Runtime

T = TypeVar("T")

ROOT = Path(__file__).parents[1]
CHUNKS, CHUNK_CHARACTERS = 50, 20
PIECES = [f"{number:>{CHUNK_CHARACTERS}}" for number in range(CHUNKS)]
REPLY = "".join(PIECES)
STORE_HELP = "a scratch store's path or URL, which keeps the turns (default: a temporary file)"

Ask = Callable[[], Awaitable[str]]
"""Sends a message to a new conversation, reads the reply live, and returns its text."""


class Cost(NamedTuple):
    turns_per_s: float
    cpu_ms_per_turn: float


async def model(_: object = None) -> AsyncIterator[str]:
    for piece in PIECES:
        await asyncio.sleep(0)
        yield piece


def asking(runtime: Runtime) -> Ask:
    async def ask() -> str:
        turn = await runtime.submit(uuid4().hex, "Hi")
        return "".join([frame.text async for frame in runtime.follow(turn.id)])

    return ask


async def measure(ask: Ask, conversations: int, more: Callable[[int], bool]) -> Cost:
    """Keep that many conversations busy while `more(turns started)`, and check every reply."""
    turns = 0

    async def converse() -> None:
        nonlocal turns
        while more(turns):
            turns += 1
            if await ask() != REPLY:
                raise AssertionError("a reader got other text than the model wrote")

    wall_s, cpu_s = time.perf_counter(), time.process_time()
    await asyncio.gather(*(converse() for _ in range(conversations)))
    wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
    return Cost(turns / wall_s, 1000 * cpu_s / turns)


def in_new_process(work: Callable[..., Coroutine[Any, Any, T]], *arguments: Any) -> T:
    """So that no run inherits another's threads, heap or caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_run, work, *arguments).result()


def in_release(commit: str, work: Callable[..., Coroutine[Any, Any, T]], *arguments: Any) -> T:
    """Like `in_new_process`, with Turnproof as it was at that commit."""
    with TemporaryDirectory() as folder:
        unpack(commit, Path(folder))
        sys.path.insert(0, folder)  # a spawned process takes this over
        try:
            return in_new_process(work, *arguments)
        finally:
            sys.path.remove(folder)


def unpack(commit: str, folder: Path) -> None:
    """Compiled, as an installed package is."""
    (package := folder / "turnproof").mkdir(parents=True)
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", package], input=archive.stdout, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", package], check=True)


def _run(work: Callable[..., Coroutine[Any, Any, T]], *arguments: Any) -> T:
    return asyncio.run(work(*arguments))


def peak_mb() -> float:
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit_bytes / 1e6


def print_table(*rows: Sequence[object]) -> None:
    """As Markdown. The first row is the header."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(4, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for first, *rest in cells:
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")
