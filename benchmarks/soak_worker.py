"""A worker for soak.py to kill, and the script that its model follows."""

import asyncio
import logging
import random
import sys
from collections.abc import AsyncIterator

from turnproof.runtime import Policy, Request, Runtime

CHUNKS = 10
CHUNK_MS = 10
STALLING_SHARE = 0.01
STALL_TIMEOUT_MS = 2_000


def pieces(message: str) -> list[str]:
    """No two chunks of a run are alike, so that a doubled or misplaced one shows."""
    return [f"{message}.{number} " for number in range(CHUNKS)]


async def respond(request: Request) -> AsyncIterator[str]:
    message = request.messages[-1].text
    rng = random.Random(f"model {message}")
    stalls = request.kind == "first" and rng.random() < STALLING_SHARE
    stall_at = rng.choice((0, CHUNKS // 2)) if stalls else None
    for number, piece in list(enumerate(pieces(message)))[request.partial.count(" ") :]:
        await asyncio.sleep(3_600 if number == stall_at else CHUNK_MS / 1000)
        yield piece


async def work(store: str, number: int) -> None:
    # Workers differ in this, as they do during a deploy, so that both kinds of recovery occur.
    policy = Policy(stall_timeout_ms=STALL_TIMEOUT_MS, continue_partial=number % 2 == 1)
    async with Runtime(respond, store=store, policy=policy):
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    logging.basicConfig(level=logging.ERROR)
    asyncio.run(work(sys.stdin.readline().strip(), int(sys.argv[1])))
