"""A run of a machine that shows a violation, and its text for the user."""

from dataclasses import dataclass
from typing import Any

from ..counterexample import Counterexample
from .firing import Arguments, Firing
from .outline import Configuration, Path, TransitionRow


@dataclass(frozen=True)
class TraceStep:
    firing: Firing
    state: str
    """Afterwards, with any data that has changed."""
    times: int = 1
    """How often in a row, so that a count to 5,000 is one line."""
    ahead: tuple["TraceStep", ...] = ()
    """Those that come before it each time, and repeat with it."""
    words: str = ""
    """In the place of the trigger's bare name."""

    @property
    def trigger(self) -> str:
        return self.firing.trigger

    @property
    def note(self) -> str:
        return "; ".join(filter(None, (move.firing.note for move in (*self.ahead, self))))

    @property
    def call(self) -> str:
        loop = (*self.ahead, self)
        calls = " then ".join(each.words or f"{each.trigger}()" for each in loop)
        return f"{calls}, {self.times:,} times" if self.times > 1 else calls

    def __str__(self) -> str:
        return f"{self.call} -> {self.state}" + (f"  [{self.note}]" if self.note else "")


@dataclass(frozen=True, kw_only=True)
class MachineTrace(Counterexample):
    start: str | None = None
    """None for a fault that no run leads to, such as a state that cannot be reached."""
    start_at: Configuration = ()
    moves: tuple[TraceStep, ...] = ()
    about: tuple[Path | TransitionRow, ...] = ()
    """What a diagram marks."""
    script: tuple[str, ...] = ()
    """With data: the lines of a test that takes the same steps."""

    @property
    def title(self) -> str:
        if self.start is None:
            return ""
        return f"From {self.start}" if self.moves else f"At the start, in {self.start}"

    @property
    def steps(self) -> list[str]:
        return [str(move) for move in self.moves]

    @property
    def faults(self) -> list[str]:
        moves = (each for move in self.moves for each in (*move.ahead, move))
        return sorted({move.firing.fault for move in moves} - {""})

    def to_dict(self) -> dict[str, Any]:
        triggers = [each.trigger for m in self.moves for each in (*m.ahead, m) * m.times]
        return super().to_dict() | {"start": self.start, "triggers": triggers}


def spelt_arguments(arguments: Arguments) -> str:
    if isinstance(arguments, dict):
        return ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    return ", ".join(map(repr, arguments))
