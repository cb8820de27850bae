"""Whether a turn, or doing nothing, costs more in a larger store."""

import argparse
import asyncio
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from support import Cost, asking, in_new_process, measure, model, print_table

from turnproof.runtime import Runtime

FILLING_CONVERSATIONS = 256
SETTLE_S = 3  # a worker polls faster for two seconds after any change


async def add_turns(store: Path | str, turns: int, conversations: int) -> Cost:
    async with Runtime(model, store=store) as runtime:
        return await measure(asking(runtime), conversations, lambda started: started < turns)


async def idle_share(store: Path, seconds: float) -> float:
    async with Runtime(model, store=store):
        await asyncio.sleep(SETTLE_S)
        cpu_s = time.process_time()
        await asyncio.sleep(seconds)
        return (time.process_time() - cpu_s) / seconds


def main(options: argparse.Namespace, folder: Path) -> None:
    stores = {size: folder / f"{size}.db" for size in options.stored}
    costs: dict[int, list[Cost]] = {size: [] for size in stores}
    for size, store in stores.items():
        in_new_process(add_turns, store, size, FILLING_CONVERSATIONS)
    for _ in range(options.runs):  # in turn, so that a noisy minute falls on all alike
        for size, store in stores.items():
            costs[size].append(in_new_process(add_turns, store, options.turns, 1))

    wall_ms = {size: 1000 / median(run.turns_per_s for run in costs[size]) for size in stores}
    rows = [["Turns stored", "File MB", "ms/turn", "Ratio", "CPU ms/turn", "Idle CPU"]]
    for size, store in stores.items():
        rows.append(
            [
                f"{size:,}",
                f"{store.stat().st_size / 1e6:,.0f}",
                f"{wall_ms[size]:.2f}",
                f"{wall_ms[size] / wall_ms[min(stores)]:.2f}",
                f"{median(run.cpu_ms_per_turn for run in costs[size]):.2f}",
                f"{in_new_process(idle_share, store, options.idle_seconds):.2%}",
            ]
        )
    print_table(*rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stored", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--turns", type=int, default=300, help="in each run, one at a time")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--idle-seconds", type=float, default=10)
    with TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
