"""Guards and updates about newer messages that steer a turn.

Such a message is a turn of its own from the moment that it is accepted, so no race can leave it
in a turn that has ended. The turn ahead only makes way: at its next model step it lets the newer
one take over, whose history then holds both messages and all that was done between them.
"""

from .batch import batch_settled, sub_agents_at_work
from .table import Step


def must_make_way(s: Step) -> bool:
    """A sub-agent's steps belong to its parent's call, which is not cut."""
    return is_steering(s) and not sub_agents_at_work(s) and s.event.name != "tool_delegate"


def is_steering(s: Step) -> bool:
    return s.event.steered


def between_steps(s: Step) -> bool:
    return batch_settled(s) and not sub_agents_at_work(s)
