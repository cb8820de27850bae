"""A run that breaks a rule, and its text for the user."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

C = TypeVar("C", bound="Counterexample")


@dataclass(frozen=True)
class Counterexample:
    """A violation. This base class has no steps, which suits an unreachable state, say."""

    breaks: str
    repeats: int | None = None
    """For liveness: how many of the last steps repeat for ever. With 0, the run just stops."""

    @property
    def title(self) -> str:
        return ""

    @property
    def steps(self) -> list[str]:
        return []

    @property
    def faults(self) -> list[str]:
        return []

    @property
    def way(self) -> str:
        return " + ".join(self.faults)

    @property
    def rank(self) -> tuple[Any, ...]:
        """Returns a sort key. Of counterexamples with the same faults, the lowest is shown."""
        return (len(self.steps),)

    @property
    def sequel(self) -> str:
        if self.repeats is None:
            return ""
        if self.repeats == 0:
            return "Nothing more is due, so it stays like this for ever."
        return f"From step {len(self.steps) - self.repeats + 1} on, this repeats for ever."

    @property
    def conclusion(self) -> str:
        return self.breaks

    def lines(self) -> Iterator[str]:
        return (f"{number:4}. {step}" for number, step in enumerate(self.steps, 1))

    def __str__(self) -> str:
        if not self.title:
            return self.breaks
        ending = (f"  {line}" for line in (self.sequel, self.conclusion) if line)
        return "\n".join([f"{self.title}:", *self.lines(), *ending])

    def to_dict(self) -> dict[str, Any]:
        steps = self.steps + ([self.sequel] if self.sequel else [])
        return {"faults": self.faults, "steps": steps, "breaks": self.breaks}


def minimal(counterexamples: Iterable[C]) -> list[C]:
    """Keeps the shortest for each set of faults, leaving out the sets that contain another."""
    best: dict[frozenset[str], C] = {}
    for each in sorted(counterexamples, key=lambda each: (len(each.faults), each.rank)):
        best.setdefault(frozenset(each.faults), each)
    return [each for faults, each in best.items() if not any(other < faults for other in best)]
