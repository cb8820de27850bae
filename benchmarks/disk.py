"""The bytes that a turn takes in a SQLite store, as a ratio to an earlier commit."""

import argparse
import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory

from support import PIECES, asking, in_new_process, in_release, measure, model, print_table

from turnproof.runtime import Runtime


async def paced(_: object) -> AsyncIterator[str]:
    for piece in PIECES:
        await asyncio.sleep(0.05)
        yield piece


async def bytes_of_a_turn(is_paced: bool, turns: int) -> float:
    with TemporaryDirectory() as folder:
        store, conversations = Path(folder, "turns.db"), 100 if is_paced else 256
        async with Runtime(paced if is_paced else model, store=store) as runtime:
            await measure(asking(runtime), conversations, lambda started: started < turns)
        return store.stat().st_size / turns


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="ae1fdcc", metavar="COMMIT")
    against = parser.parse_args().against
    rows = [("Model", f"{against} kB", "Now kB", "Ratio")]
    for name, *load in ("instant", False, 5_000), ("20 chunks a second", True, 300):
        was, now = (
            in_release(against, bytes_of_a_turn, *load),
            in_new_process(bytes_of_a_turn, *load),
        )
        rows.append((name, f"{was / 1000:.1f}", f"{now / 1000:.1f}", f"{now / was:.2f}"))
    print_table(*rows)
