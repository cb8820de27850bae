"""A run of a plain machine that shows a fault, and how it is told."""

from dataclasses import dataclass
from typing import Any

Arguments = tuple[Any, ...] | dict[str, Any]
"""Of one call: by position, or by keyword."""


@dataclass(frozen=True)
class Move:
    trigger: str
    state: str
    """Afterwards."""
    arguments: Arguments = ()
    note: str = ""
    times: int = 1
    """How often in a row, so that a count to 5,000 is one line."""

    @property
    def call(self) -> str:
        given = map(repr, self.arguments)
        if isinstance(self.arguments, dict):
            given = (f"{name}={value!r}" for name, value in self.arguments.items())
        call = f"{self.trigger}({', '.join(given)})"
        return f"{call}, {self.times:,} times" if self.times > 1 else call

    def __str__(self) -> str:
        return f"{self.call} -> {self.state}" + (f"  [{self.note}]" if self.note else "")


@dataclass(frozen=True)
class Story:
    breaks: str
    start: str | None = None
    """None for a fault that no run leads to, such as a state that cannot be reached."""
    moves: tuple[Move, ...] = ()
    repeats: int | None = None
    """For liveness: how many of the last moves repeat for ever. With 0, the run just stops."""

    way = ""

    @property
    def title(self) -> str:
        return "" if self.start is None else f"From {self.start}"

    @property
    def steps(self) -> list[str]:
        return [str(move) for move in self.moves]

    @property
    def sequel(self) -> str:
        if self.repeats is None:
            return ""
        if self.repeats == 0:
            return "Nothing more can happen, so it stays like this for ever."
        return f"From step {len(self.moves) - self.repeats + 1} on, this repeats for ever."

    def __str__(self) -> str:
        if self.start is None:
            return self.breaks
        lines = [f"{self.title}:" if self.moves else f"At the start, in {self.start}:"]
        lines += (f"{number:4}. {step}" for number, step in enumerate(self.steps, 1))
        lines += (f"  {line}" for line in (self.sequel, self.breaks) if line)
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        return {
            "start": self.start,
            "steps": self.steps + ([self.sequel] if self.sequel else []),
            "triggers": [move.trigger for move in self.moves for _ in range(move.times)],
            "breaks": self.breaks,
        }
