"""A call that runs a sub-agent is `delegated`, and the sub-agent's steps are then the turn's own.

So its requests and calls have all other properties too: `calls_are_paired` says that each of its
calls has a result before the step that resumes the parent, and before any ending. Which call is
whose parent is up to the runtime.
"""

from ...checker.rules import all_of
from ..language import CallChange, Change, on_each_call_step, on_each_step


@on_each_call_step
def only_a_sub_agent_delegates(c: CallChange) -> bool:
    """A call is `delegated` exactly when its tool has started a sub-agent."""
    return (c.event == "tool_delegate") == (c.after.state == "delegated")


@on_each_step
def parents_are_counted(c: Change) -> bool:
    """A delegated call counts as open until a later step resumes it."""
    opened = 1 if c.event.name == "tool_delegate" else 0
    resumed = c.event.resumed if c.event.name == "call_tools" else 0
    return c.after.delegated == c.before.delegated + opened - resumed


@on_each_step
def no_answer_leaves_a_child_behind(c: Change) -> bool:
    """No turn completes while a delegated call is open."""
    return c.before.ended or c.after.state != "completed" or c.after.delegated <= 0


parents_outlast_their_children = all_of(
    "parents_outlast_their_children",
    "A call that runs a sub-agent stays open until it is resumed, and no turn is answered while one"
    " is open.",
    only_a_sub_agent_delegates,
    parents_are_counted,
    no_answer_leaves_a_child_behind,
)
