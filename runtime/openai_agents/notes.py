"""What is stored beside a turn's steps and results, so that any worker can go on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from ..values import Message, Reasoning, Request
from .context import Changes

VERSION = {"openai_agents": 1}


class Versioned:
    def to_json(self) -> dict[str, Any]:
        return VERSION | {name: value for name, value in vars(self).items() if value}

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        """What another responder or version has stored is read as an empty note."""
        if not (isinstance(stored, dict) and VERSION.items() <= stored.items()):
            return cls()
        return cls(**{name: value for name, value in stored.items() if name not in VERSION})


@dataclass
class StepNote(Versioned):
    """This is stored with each step. Its `agent` is also the checkpoint."""

    agent: str | None = None
    turn_id: str | None = None
    """It differs from the request's if the step was inherited."""
    earlier_agents: list[str] = field(default_factory=list)
    """The agent of each of the turn's earlier steps."""
    changes: Changes = field(default_factory=dict)
    """All that the turn has changed in its context, up to this step's calls."""
    items: list[Any] = field(default_factory=list)
    """The model's whole response, reasoning included."""
    clock: int = 0
    """It is above that of each step that the conversation had until then."""


@dataclass
class ResultNote(Versioned):
    """This is stored with each result."""

    sent: Any = None
    """What the model is sent, unless that is the result itself."""
    handed_to: str | None = None
    changes: Changes = field(default_factory=dict)
    tripped: str | None = None
    """The guardrail that ends the turn."""
    clock: int = 0
    """That of the conversation's latest step when the call ran."""


@dataclass
class NotedStep:
    """A message with the results of its calls, if it has any."""

    message: Message
    results: list[Message] = field(default_factory=list)

    @property
    def note(self) -> StepNote:
        return StepNote.from_json(next((b.metadata for b in self.message.reasoning), None))

    @property
    def result_notes(self) -> list[ResultNote]:
        return [ResultNote.from_json(result.metadata) for result in self.results]

    @property
    def handed_to(self) -> str | None:
        return next((note.handed_to for note in self.result_notes if note.handed_to), None)


def noted_steps(messages: Iterable[Message]) -> list[NotedStep]:
    steps: list[NotedStep] = []
    for message in messages:
        if message.role == "tool":
            steps[-1].results.append(message)
        else:
            steps.append(NotedStep(message))
    return steps


def left_by_earlier_turns(request: Request) -> NotedStep:
    """Returns their last step. The checkpoint lacks its results, but outlasts the history."""
    earlier = (message for message in request.messages if message.turn_id != request.turn_id)
    steps = [step for step in noted_steps(earlier) if step.note.agent or step.results]
    if steps and steps[-1].note.agent:
        return steps[-1]
    return NotedStep(Message("assistant", "", reasoning=[Reasoning("", request.checkpoint)]))


def clock_of(steps: Iterable[NotedStep]) -> int:
    return max((step.note.clock for step in steps), default=0)


def clock_at(request: Request) -> int:
    steps = [*noted_steps(request.messages), last_step(request)]
    return max(clock_of(steps), StepNote.from_json(request.checkpoint).clock)


def steps_of_others(request: Request) -> list[NotedStep]:
    steps = noted_steps(each for each in request.messages if each.turn_id != request.turn_id)
    return [step for step in steps if step.note.agent]


def last_step(request: Request) -> NotedStep:
    """Returns the turn's latest step, or else its message."""
    return noted_steps(request.steps or request.messages[-1:])[-1]
