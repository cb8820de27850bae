"""Whether a page of a listing costs more in a larger store, and how long an upgrade takes."""

import argparse
import asyncio
import os
import subprocess
import sys
import time
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from support import print_table, unpack
from throwaway import PAGES, Cluster

from turnproof.runtime import Runtime

RUNS = 15
RELEASE = "ae1fdcc"
FILL = "import asyncio, bulk; asyncio.run(bulk.fill({!r}, bulk.typical({})))"


def fill_as_released(location: str, turns: int) -> None:
    with TemporaryDirectory() as folder:
        unpack(RELEASE, Path(folder))
        command = [sys.executable, "-c", FILL.format(location, turns)]
        helpers = Path(folder, "turnproof/tests/support")
        subprocess.run(command, cwd=helpers, env=os.environ | {"PYTHONPATH": folder}, check=True)


async def upgraded(location: str, turns: int, stack: AsyncExitStack) -> Runtime:
    await asyncio.to_thread(fill_as_released, location, turns)
    start_s = time.perf_counter()
    runtime = await stack.enter_async_context(Runtime(print, store=location, worker=False))
    print(f"{turns:,} turns: the upgrade from schema 3 took {time.perf_counter() - start_s:.1f} s")
    return runtime


async def ms_of_a_page(
    runtimes: list[Runtime], method: str, filters: dict[str, str]
) -> list[float]:
    taken: list[list[float]] = [[] for _ in runtimes]
    for _ in range(RUNS):  # in turn, so that a noisy second falls on all alike
        for runtime, times in zip(runtimes, taken, strict=True):
            start_s = time.perf_counter()
            await getattr(runtime, method)(**filters)
            times.append(1000 * (time.perf_counter() - start_s))
    return [median(times) for times in taken]


async def main(sizes: dict[str, int]) -> None:
    rows = [("Page", "`turns`, ms", "Ratio", "`conversations`, ms", "Ratio")]
    async with AsyncExitStack() as stack:
        runtimes = [await upgraded(location, turns, stack) for location, turns in sizes.items()]
        for name, filters in PAGES.items():
            cells = []
            for method in "turns", "conversations":
                small, large = await ms_of_a_page(runtimes, method, filters)
                cells += f"{small:.1f}, {large:.1f}", f"{large / small:.1f}"
            rows.append((name, *cells))
    print_table(*rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, nargs=2, default=[10_000, 1_000_000])
    parser.add_argument("--postgres", action="store_true", help="on a throwaway cluster")
    options = parser.parse_args()
    with ExitStack() as stack:
        if options.postgres:
            cluster = stack.enter_context(Cluster())
            stores = [cluster.new_store() for _ in options.turns]
        else:
            folder = stack.enter_context(TemporaryDirectory())
            stores = [str(Path(folder, f"{at}.db")) for at in range(2)]
        asyncio.run(main(dict(zip(stores, options.turns, strict=True))))
