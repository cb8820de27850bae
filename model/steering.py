"""Guards and updates about newer messages that steer a turn.

Such a message is a turn of its own from the moment that it is accepted, so no race can leave it
in a turn that has ended. The turn ahead only makes way: at its next model step it lets the newer
one take over, whose history then holds both messages and all that was done between them.
"""

from .table import Step


def must_make_way(s: Step) -> bool:
    """A sub-agent's steps belong to its parent's call, which is not cut."""
    return s.event.steered and s.turn.delegated <= 0 and s.event.name != "tool_delegate"


def is_steering(s: Step) -> bool:
    return s.event.steered


def between_steps(s: Step) -> bool:
    return s.event.outlook == "settled" and s.turn.delegated <= 0
