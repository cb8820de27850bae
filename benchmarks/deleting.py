"""What a deletion costs on SQLite, and how long it holds up a writer, beside a `VACUUM`."""

import argparse
import asyncio
import sqlite3
import time
from collections.abc import Awaitable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from support import print_table
from throwaway import fill, typical

from turnproof.runtime import Runtime


def vacuum(file: Path) -> None:
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("VACUUM")


async def main(file: Path, turns: int) -> None:
    async def measure(work: Awaitable[object]) -> tuple[float, float]:
        began, task, longest = time.monotonic(), asyncio.ensure_future(work), 0.0
        while not task.done():
            asked = time.monotonic()
            await runtime.cancel((await runtime.submit("writer", "Hi")).id)
            longest = max(longest, time.monotonic() - asked)
            await asyncio.wait([task], timeout=0.02)
        await task
        return time.monotonic() - began, longest

    await fill(file, typical(turns))
    async with Runtime(None, store=file, worker=False) as runtime:
        await runtime.delete("old/1")  # the first also wipes what the filling has left
        costs = {"delete": await measure(runtime.delete("old/2"))}
    began = time.monotonic()
    vacuum(file)
    costs["VACUUM"] = (time.monotonic() - began,) * 2
    rows = [
        (name, f"{took:.2f} s", f"{took / costs['VACUUM'][0]:.2f}", f"{held * 1000:,.0f} ms")
        for name, (took, held) in costs.items()
    ]
    size = f"{turns:,} turns, {file.stat().st_size / 1e6:,.0f} MB"
    print_table((size, "Time", "Ratio", "A writer's longest wait"), *rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=500_000)
    with TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder, "turns.db"), parser.parse_args().turns))
