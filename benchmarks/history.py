"""Whether a turn costs more in a longer conversation, with `history=N` and without."""

import argparse
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from support import REPLY, in_new_process, model, print_table

from turnproof.runtime import Message, Runtime


async def ms_of_a_turn(history: int | None, lengths: list[int], turns: int) -> list[float]:
    with TemporaryDirectory() as folder:
        async with Runtime(model, store=Path(folder, "turns.db"), history=history) as runtime:
            taken: dict[int, list[float]] = {length: [] for length in lengths}
            for length in lengths:
                exchange = [Message("user", "Hi"), Message("assistant", REPLY)]
                await runtime.import_history(str(length), exchange * length)
            for _ in range(turns):  # in turn, so that a noisy second falls on all alike
                for length in lengths:
                    start_s = time.perf_counter()
                    await runtime.wait((await runtime.submit(str(length), "Hi")).id)
                    taken[length].append(1000 * (time.perf_counter() - start_s))
    return [median(each) for each in taken.values()]


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    rows = [("history", "ms after 100 turns", "ms after 10,000", "Ratio")]
    for history, turns in (20, 100), (None, 5):
        short, long = in_new_process(ms_of_a_turn, history, [100, 10_000], turns)
        rows.append((str(history), f"{short:.1f}", f"{long:.1f}", f"{long / short:.2f}"))
    print_table(*rows)
