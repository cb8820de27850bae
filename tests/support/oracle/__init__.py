"""A second opinion on a design, from long random runs of `step` with real-sized values, and from a
few turns on the real runtime.

It imports nothing from the engines, so it cannot share their blind spots. A fault that it reports
is real. If it reports none, that proves nothing.
"""

from random import Random

from .promises import Fault
from .replaying import replays
from .run import Run
from .running import fault_in_running

__all__ = ["fault_in_running", "fault_of", "replays"]

STEPS = 4_500  # not a time limit, so that a seed gives the same answer on every machine


def fault_of(design, seed):
    """The first broken promise that the runs come across, in words, or None."""
    random, steps = Random(seed), 0
    while steps < STEPS:
        run = Run(design, random)
        try:
            run.play()
        except Fault as fault:
            return f"{fault} (step {run.steps}, weather: {run.world.weather.name})"
        steps += run.steps
    return None
