"""What one trigger did, besides changing the model."""

from dataclasses import dataclass, field
from typing import Any, Literal

from transitions import EventData, MachineError


class AbortTrigger(BaseException):
    """Ends a trigger where it is. The machine may catch it, so every later hook raises it too."""


@dataclass
class TriggerLog:
    choices: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)
    """The skipped or replaced functions whose answers were used."""
    event: EventData | None = None
    events: list[EventData] = field(default_factory=list)
    lists: list[int] = field(default_factory=list)
    """The id of each list of callbacks that was run, even an empty one."""
    taken: list[tuple[Any, Any]] = field(default_factory=list)
    """Each transition, after its model."""
    trail: list[tuple[int, int, Any]] = field(default_factory=list)
    """The ids of a machine and a model, with each state in turn that it passes through."""
    ran: list[Any] = field(default_factory=list)
    """The callbacks that were given the trigger's own arguments."""
    raised: list[BaseException] = field(default_factory=list)
    """By callbacks, though `on_exception` or `finalize_event` may have swallowed it."""
    injected: list[BaseException] = field(default_factory=list)
    """What the skipped and replaced ones were made to raise."""
    escaped: BaseException | None = None
    misfit: str = ""
    """A callback that cannot take the arguments."""
    unawaited: str = ""
    """A callback that gave a coroutine to a machine that awaits none."""
    unlisted: str = ""
    """Something of a replaced client's that has no outcomes."""
    stop: Literal["", "pause", "crash", "block", "lock", "deadlock", "endless"] = ""
    arrived: set[str] = field(default_factory=set)
    """The triggers that other callers have queued."""
    locks: list[Any] = field(default_factory=list)
    entanglements: int = 0
    """Counts all that makes a callback more than a change of the state."""

    @property
    def is_taken(self) -> bool:
        """Returns whether a transition was taken.

        It asks the event, as a queued trigger returns True.
        """
        return any(map(self.is_own, self.raised)) or bool(self.event and self.event.result)

    @property
    def never_ends(self) -> bool:
        """Detects endless triggers, even if `finalize_event` swallowed the `RecursionError`."""
        errors = (self.escaped, *self.raised)
        return self.stop == "endless" or any(isinstance(each, RecursionError) for each in errors)

    @property
    def is_invalid(self) -> bool:
        """Returns whether the state has no transition for the caller's trigger."""
        # With parallel states inside parallel ones, `transitions` refuses by a `ValueError`.
        if not isinstance(self.escaped, MachineError | ValueError) or self.escaped in self.raised:
            return False
        words = {word.strip("'") for word in str(self.escaped).split()}
        return (self.event is not None and self.event.transition is None) or bool(
            words & self.arrived
        )

    def is_own(self, error: BaseException) -> bool:
        """Returns whether the user's code raised this of itself, and not because a stub raised."""
        causes = (error, error.__cause__)
        return not any(each is cause for each in self.injected for cause in causes)
