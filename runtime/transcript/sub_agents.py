"""What a turn's steps hold of its sub-agents, and each one's own history.

A step of theirs has one `Reasoning` block for each that took part. Its metadata is a
`SubAgentStep`, under a key that gives the version of this format. A block under `NO_RERUN`
names a call whose code must not be run again, if that has come to light since it was delegated.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..values import Message, Reasoning
from .calls import StoredCall
from .steps import StoredStep, step_messages

FORMAT, NO_RERUN = "sub_agent_1", "no_rerun"


@dataclass
class SubAgentStep:
    parent: str
    sub_agent: int
    digest: str
    """Of all that it was given."""
    text: str = ""
    blocks: list[tuple[str, Any]] = field(default_factory=list)
    checkpoint: Any = None
    is_last: bool = False
    output: Any = None
    error: str | None = None

    def as_block(self) -> Reasoning:
        return Reasoning("", {FORMAT: vars(self)})


@dataclass
class SubAgentHistory:
    steps: list[SubAgentStep] = field(default_factory=list)
    calls: list[StoredCall] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    has_returned: bool = False
    """Its parent has been resumed since its last step."""

    @property
    def has_ended(self) -> bool:
        return any(step.is_last for step in self.steps[-1:])

    @property
    def checkpoint(self) -> Any:
        return next((s.checkpoint for s in self.steps[::-1] if s.checkpoint is not None), None)


def histories_of(steps: Sequence[StoredStep], key: str, turn_id: str) -> dict[int, SubAgentHistory]:
    """Returns the history of each of one call's sub-agents that has taken a step."""
    histories: dict[int, SubAgentHistory] = {}
    for step in (step for step in steps if step.is_a_sub_agents):
        for own in (SubAgentStep(**each) for each in _under(FORMAT, step)):
            if own.parent == key:
                history = histories.setdefault(own.sub_agent, SubAgentHistory())
                calls = [c for c in step.calls if (c.parent, c.sub_agent) == (key, own.sub_agent)]
                seen = StoredStep(calls, [Reasoning(*block) for block in own.blocks], own.text)
                history.steps.append(own)
                history.calls += calls
                history.messages += step_messages(seen, turn_id, steps)
        for history in histories.values() if key in step.resumes else ():
            history.has_returned = history.has_ended
    return histories


def not_to_rerun(steps: Sequence[StoredStep]) -> set[str]:
    return {key for step in steps if step.is_a_sub_agents for key in _under(NO_RERUN, step)}


def _under(name: str, step: StoredStep) -> list[Any]:
    return [block.metadata[name] for block in step.reasoning if name in block.metadata]
