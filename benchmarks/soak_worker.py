"""A worker for soak.py to kill, and the script that its model follows."""

import asyncio
import logging
import random
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator

import soak_tools

from turnproof.runtime import Policy, Request, Runtime, ToolCall

CHUNKS = 10
CHUNK_MS = 10
STALLING_SHARE = 0.01
STALL_TIMEOUT_MS = 2_000


def pieces(message: str) -> list[str]:
    """No two chunks of a run are alike, so that a doubled or misplaced one shows."""
    return [f"{message}.{number} " for number in range(CHUNKS)]


async def respond(request: Request) -> AsyncIterator[str | ToolCall]:
    """With tools, it writes half of the reply, calls them, and writes the rest."""
    message = next(m.text for m in reversed(request.messages) if m.role == "user")
    rng = random.Random(f"model {message}")
    stalls = request.kind == "first" and rng.random() < STALLING_SHARE
    stall_at = rng.choice((0, CHUNKS // 2 + 1)) if stalls else None
    has_results = request.messages[-1].role == "tool"
    calling = bool(request.context) and not has_results
    start = (CHUNKS // 2 if has_results else 0) + request.partial.count(" ")
    for number in range(start, CHUNKS // 2 if calling else CHUNKS):
        await asyncio.sleep(3_600 if number == stall_at else CHUNK_MS / 1000)
        yield pieces(message)[number]
    for call in soak_tools.calls(int(message)) if calling else ():
        yield call


async def work(store: str, number: int) -> None:
    # Workers differ in this, as they do during a deploy, so that both kinds of recovery occur.
    policy = Policy(stall_timeout_ms=STALL_TIMEOUT_MS, continue_partial=number % 2 == 1)
    async with Runtime(respond, store=store, policy=policy, tools=soak_tools.TOOLS):
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)


class Workers:
    def __init__(self, store: str) -> None:
        self._store, self._started = store, 0
        self._alive: list[Process] = []

    async def start(self) -> None:
        self._started += 1
        command = sys.executable, __file__, str(self._started)
        self._alive.append(
            new := await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
        )
        assert new.stdin and new.stdout
        new.stdin.write(f"{self._store}\n".encode())  # not an argument: it may hold a password
        if not await new.stdout.readline():
            raise RuntimeError("a worker did not start")

    async def kill_oldest(self) -> None:
        worker = self._alive.pop(0)
        worker.kill()
        await worker.wait()

    async def stop(self) -> None:
        for worker in self._alive:
            assert worker.stdin
            worker.stdin.close()
            await worker.wait()


if __name__ == "__main__":
    logging.basicConfig(level=logging.ERROR)
    asyncio.run(work(sys.stdin.readline().strip(), int(sys.argv[1])))
