"""A step of a machine, with its data or without."""

from typing import Any, NamedTuple

from .outline import Configuration, Path, TransitionRow

Arguments = tuple[Any, ...] | dict[str, Any]
"""Of one call: by position, or by keyword."""

CRASH = "a crash"


class Firing(NamedTuple):
    """One way that a trigger can go, with all that it sets off."""

    trigger: str
    after: Configuration
    taken: tuple[TransitionRow, ...] = ()
    """None if every transition's conditions failed."""
    refused: tuple[TransitionRow, ...] = ()
    left: tuple[Path, ...] = ()
    entered: tuple[Path, ...] = ()
    error: str = ""
    """Why the trigger crashed, if it did."""
    note: str = ""
    """What went one way, and could have gone another."""
    is_step: bool = True
    """A trigger that is refused, and changes nothing, is none."""
    fault: str = ""
    guess: str = ""
    """Without data: a call that it takes a callback to make, though that may never be so."""
    call: Any = None
    """With data: what was called."""
    choices: tuple[str, ...] = ()
    """With data: the way that it took wherever it had several, for a replay."""
    owed: str | None = None
    """What fairness knows it by, if not by its trigger. It is empty if nothing makes it come."""

    @property
    def discharges(self) -> str:
        return self.trigger if self.owed is None else self.owed
