"""Which properties some real run breaks. Each run starts from fresh models."""

import asyncio
from dataclasses import dataclass
from random import Random
from unittest.mock import patch

from .tasks import broken_by_tasks
from .threads import Race
from .world import FakeTimer, Program, World

MOST_REPLAYS = 2_500
RUNS = 60


@dataclass(frozen=True)
class Findings:
    broken: set[str]
    is_exhaustive: bool


def findings(plan):
    program, random = Program(plan), Random(0)
    at_start = World(program, random.randrange).broken()
    if plan.is_async:
        return Findings(at_start | asyncio.run(broken_by_tasks(program, random, RUNS)), False)
    if plan.feature.callers > 1:
        return Findings(at_start | broken_by_threads(program, random), False)
    if "time.time()" in "".join(plan.feature.start):
        return Findings(at_start | broken_in_time(program, random), False)
    return search(program)


class Script:
    """Gives the choices that it was told, and then always the first way."""

    def __init__(self, told):
        self.told, self.made, self.untried = told, (), []

    def __call__(self, ways):
        is_new = len(self.made) >= len(self.told)
        if is_new:
            self.untried += [(*self.made, way) for way in range(1, ways)]
        self.made += (0 if is_new else self.told[len(self.made)],)
        return self.made[-1]


def search(program, midway=None):
    """Breadth first, through every choice. It adds to `midway` what breaks between callbacks."""

    def note():
        midway.update(world.broken())

    world = World(program, None)
    seen, broken, runs = {world.fingerprint()}, world.broken(), [(1, ())]
    for replays, (steps, told) in enumerate(runs):
        if replays == MOST_REPLAYS:
            return Findings(broken, False)
        script = Script(told)
        world = World(program, script, None if midway is None else note)
        for _ in range(steps):
            world.step()
        runs += [(steps, other) for other in script.untried]
        if (fingerprint := world.fingerprint()) not in seen:
            seen.add(fingerprint)
            broken |= world.broken()
            runs.append((steps + 1, script.made))
    return Findings(broken, True)


def broken_by_threads(program, random):
    """Between callbacks, only what one caller never breaks there counts."""
    midway_alone = set()
    broken = search(program, midway_alone).broken
    for _ in range(RUNS):
        race = Race(program, random, triggers=random.randint(3, 12))
        race.run()
        broken |= race.at_rest | (race.midway - midway_alone)
    return broken


def broken_in_time(program, random):
    def timer(seconds, function, args):
        return FakeTimer(world, seconds, function, args)

    broken = set()
    with patch("transitions.extensions.states.Timer", timer):
        for _ in range(RUNS):
            world, tick_chance = World(program, random.randrange), random.choice((0.3, 0.6, 0.8))
            for _ in range(50):
                (world.tick if random.random() < tick_chance else world.step)()
                broken |= world.broken()
    return broken
