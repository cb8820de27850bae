"""The CPU time of a turn against the number of its steps."""

import asyncio
import time
from collections.abc import AsyncIterator
from itertools import pairwise
from statistics import median
from tempfile import TemporaryDirectory

from support import print_table

from turnproof.runtime import Policy, Request, Runtime, ToolCall

STEPS, RUNS = (10, 100, 1_000), 3


async def look(number: int) -> str:
    return f"{number} " * 200


async def respond(request: Request) -> AsyncIterator[str | ToolCall]:
    yield "Let me look."
    if (number := len(request.messages) // 2) < request.context:
        yield ToolCall("look", {"number": number})


async def main(store: str) -> None:
    async def cost_ms(steps: int, run: int) -> float:
        began = time.process_time()
        turn = await runtime.submit(f"{steps}/{run}", "Go", context=steps)
        assert len((await runtime.wait(turn.id)).calls) == steps
        return (time.process_time() - began) * 1000

    policy = Policy(max_steps=max(STEPS) + 1)
    async with Runtime(respond, store=store, tools=[look], policy=policy) as runtime:
        costs = [median([await cost_ms(steps, run) for run in range(RUNS)]) for steps in STEPS]
    ratios = ["", *(f"{b / a:.1f}" for a, b in pairwise(costs))]
    rows = [(f"{n:,}", f"{ms:,.0f}", r) for n, ms, r in zip(STEPS, costs, ratios, strict=True)]
    print_table(("Steps", "CPU ms", "Ratio to the row above"), *rows)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        asyncio.run(main(f"{folder}/turns.db"))
