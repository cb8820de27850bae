"""The demo's worker process: `python -m turnproof.cli.demo_worker STORE STALL_TIMEOUT_MS`."""

import asyncio
import sys
from collections.abc import AsyncIterator

from ..runtime import Policy, Request, Runtime

ANSWERS = {
    "Will this be answered if you are killed?": "Yes. Another worker found it and started again.",
    "And if the model goes silent?": "Yes. The silence was noticed and the model called again.",
}
WORD_MS = 60


async def respond(request: Request) -> AsyncIterator[str]:
    """A scripted model, whose first stream for each message opens and then says nothing."""
    if request.kind == "first":
        await asyncio.Event().wait()
    for number, word in enumerate(ANSWERS[request.messages[-1].text].split()):
        await asyncio.sleep(WORD_MS / 1000)
        yield f" {word}" if number else word


async def work(store: str, stall_timeout_ms: int) -> None:
    policy = Policy(stall_timeout_ms=stall_timeout_ms)
    async with Runtime(respond, store=store, policy=policy, drain_ms=0):
        await asyncio.to_thread(sys.stdin.read)  # until the demo ends, however it ends


if __name__ == "__main__":
    asyncio.run(work(sys.argv[1], int(sys.argv[2])))
