"""A turn that replaces another inherits its settled calls, as steps that are already over.

That each such step is sent, and that a request holds every stored step, is up to the runtime.
"""

from ...checker.rules import all_of
from ...model import Fired, Frame
from ..language import Change, on_each_step
from .budget import COUNTERS


@on_each_step
def inherited_steps_are_kept(c: Change) -> bool:
    """An inherited step is stored as a `step` frame, past which no later reset reaches."""
    return c.event.name != "inherit" or c.frames == [Frame("step", text=c.event.text)]


@on_each_step
def inherited_calls_never_run(c: Change) -> bool:
    """Nothing is set going for an inherited step, and the turn still waits for its start."""
    if c.event.name != "inherit":
        return True
    only_shows = all(isinstance(effect, Fired | Frame) for effect in c.effects)
    return only_shows and not c.signals and c.keeps("state", "incident", "duty")


@on_each_step
def inheriting_is_free(c: Change) -> bool:
    """An inherited step is none of `max_steps`, and neither spends the budget nor renews it."""
    return c.event.name != "inherit" or c.keeps("batches", "progress", "idle_ms", *COUNTERS)


@on_each_step
def only_a_new_turn_inherits(c: Change) -> bool:
    """A turn that has started inherits nothing, so every one of its requests has those steps."""
    return c.event.name != "inherit" or not c.seen.started


retry_repeats_nothing = all_of(
    "retry_repeats_nothing",
    "A retry repeats no effect, and the model knows of them: the calls that it inherits are stored"
    " before its first request, never run and cost nothing.",
    inherited_steps_are_kept,
    inherited_calls_never_run,
    inheriting_is_free,
    only_a_new_turn_inherits,
)
