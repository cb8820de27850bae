"""Real tasks on one AsyncMachine, two at a time, with gaps of some turns of the loop."""

import asyncio
from types import SimpleNamespace

from .world import World
from .writing import TRIGGERS


async def broken_by_tasks(program, random, runs):
    broken = set()

    async def wait(_seconds=None):
        for _ in range(random.choice((1, 1, 2, 3, 4, 6, 9, 14))):
            await asyncio.sleep(0)

    program.names["asyncio"] = SimpleNamespace(sleep=wait)
    for _ in range(runs):
        world, tasks = World(program, random.randrange), []
        for _ in range(random.randint(2, 6)):
            tasks.append(asyncio.create_task(getattr(world.root, random.choice(TRIGGERS))()))
            if random.random() < 0.7:
                await wait()
            while sum(not task.done() for task in tasks) > 1:
                await asyncio.sleep(0)
            if random.random() < 0.3:
                await asyncio.gather(*tasks)
                broken |= world.broken()
        await asyncio.gather(*tasks)
        broken |= world.broken()
    return broken
