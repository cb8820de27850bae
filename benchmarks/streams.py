"""The delay that the runtime adds to each chunk of many paced streams, and its memory.

The baseline passes the same chunks through an `asyncio.Queue` and stores nothing.
"""

import argparse
import asyncio
import time
from array import array
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from support import CHUNK_CHARACTERS, in_new_process, in_release, peak_mb, print_table

from turnproof.runtime import Runtime

RAMP_S = 1  # the streams start evenly over this time


async def model(options: argparse.Namespace) -> AsyncIterator[str]:
    """Each chunk is the time at which it was due, so that a busy event loop counts as delay."""
    start_s = time.perf_counter()
    for number in range(1, chunks(options) + 1):
        due_s = start_s + number / options.rate
        await asyncio.sleep(due_s - time.perf_counter())
        yield f"{due_s:{CHUNK_CHARACTERS}.6f}"


def chunks(options: argparse.Namespace) -> int:
    return round(options.seconds * options.rate)


async def through_runtime(options: argparse.Namespace) -> list[str]:
    with TemporaryDirectory() as folder:
        store = Path(folder, "turns.db")
        runtime = Runtime(lambda _: model(options), store=store, concurrency=options.streams)

        async def stream(number: int) -> AsyncIterator[str]:
            turn = await runtime.submit(f"chat-{number}", "Hi")
            async for frame in runtime.follow(turn.id):
                yield frame.text

        async with runtime:
            return await read_all(stream, options)


async def through_queue(options: argparse.Namespace) -> list[str]:
    async def stream(_: int) -> AsyncIterator[str]:
        queue: asyncio.Queue[str] = asyncio.Queue()

        async def write() -> None:
            async for chunk in model(options):
                queue.put_nowait(chunk)

        writing = asyncio.create_task(write())
        for _ in range(chunks(options)):
            yield await queue.get()
        await writing

    return await read_all(stream, options)


async def read_all(
    stream: Callable[[int], AsyncIterator[str]], options: argparse.Namespace
) -> list[str]:
    delays_s = array("f")

    async def read(number: int) -> None:
        await asyncio.sleep(RAMP_S * number / options.streams)
        async for text in stream(number):
            now_s = time.perf_counter()
            for at in range(0, len(text), CHUNK_CHARACTERS):
                delays_s.append(now_s - float(text[at : at + CHUNK_CHARACTERS]))

    wall_s, cpu_s = time.perf_counter(), time.process_time()
    await asyncio.gather(*map(read, range(options.streams)))
    busy = (time.process_time() - cpu_s) / (time.perf_counter() - wall_s)
    memory_mb, ordered = peak_mb(), sorted(delays_s)
    if len(ordered) != options.streams * chunks(options):
        raise AssertionError("chunks were lost or repeated")
    shares = (ordered[round(share * (len(ordered) - 1))] for share in (0.5, 0.99, 1))
    return [*(f"{1000 * delay_s:.1f}" for delay_s in shares), f"{busy:.0%}", f"{memory_mb:.0f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=1_000)
    parser.add_argument("--rate", type=float, default=20, help="chunks a second in each stream")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--against", default="ae1fdcc", metavar="COMMIT")
    options = parser.parse_args()
    print_table(
        ["Path", "p50 ms", "p99 ms", "Worst ms", "CPU", "Peak MB"],
        ["asyncio.Queue", *in_new_process(through_queue, options)],
        [options.against, *in_release(options.against, through_runtime, options)],
        ["Turnproof", *in_new_process(through_runtime, options)],
    )
