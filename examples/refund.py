"""A refund that needs approval. Its worker is killed twice, and the customer is paid once.

Run this with no arguments. It starts itself as the worker, in a temporary folder.
"""

import asyncio
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path

from turnproof.runtime import Request, Runtime, Tool, ToolCall, current_call


def refund(order: int) -> str:
    """Pay an order back."""
    with Path("ledger.txt").open("a") as ledger:  # your payment provider goes here
        print(f"order {order}, key {current_call().key}", file=ledger)
    return f"order {order} is refunded"


async def respond(request: Request) -> AsyncIterator[str | ToolCall]:
    """Stands in for a model: it asks for the refund, then reports the result."""
    last = request.messages[-1]
    if last.role == "user":
        yield ToolCall("refund", {"order": 7})
        return
    for word in f"Good news: {last.result}.".split(" "):
        yield f"{word} "
        if request.kind == "first":
            await asyncio.sleep(60)  # so that the second kill falls inside the reply


async def work() -> None:
    async with Runtime(respond, store="turns.db", tools=[Tool(refund, needs_approval=True)]):
        await asyncio.Event().wait()


@contextmanager
def worker_until_killed(folder: Path) -> Iterator[None]:
    process = subprocess.Popen([sys.executable, Path(__file__).resolve(), "work"], cwd=folder)
    try:
        yield
    finally:
        process.kill()
        process.wait()


async def main(folder: Path) -> None:
    async with Runtime(respond, store=folder / "turns.db", worker=False) as web:
        turn = await web.submit("chat-1", "Please refund order 7.")
        with worker_until_killed(folder):
            await anext(frame async for frame in web.follow(turn.id) if frame.status == "waiting")
        [call] = (await web.get(turn.id)).pending
        print(f"Killed the worker while {call.name} {call.arguments} waits for approval.")

        await web.decide(turn.id, call.key, approve=True)
        print("Approved it, with no worker running.")
        with worker_until_killed(folder):
            await anext(frame async for frame in web.follow(turn.id) if frame.kind == "text")
        print("Killed the next worker after the refund, in the middle of its reply.")

        with worker_until_killed(folder):
            turn = await web.wait(turn.id)
        print(f"{turn.status}: {turn.text.strip()}")
        print("Refunds in the ledger:", len((folder / "ledger.txt").read_text().splitlines()))


if sys.argv[1:] == ["work"]:
    asyncio.run(work())
else:
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary)))
