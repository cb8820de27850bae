"""What an onlooker knows of a turn, from its events and effects alone.

Properties lean on these facts so that they need not trust the record that they are checking.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..model import CallModel, Effect, Event, Frame, StopModel
from ..model.events import INTERRUPTIONS


@dataclass(frozen=True, slots=True)
class History:
    call: str = "none"
    """How far the model call in flight has got: none, made, open or writing."""
    continuing: bool = False
    """That call carries on from stored text."""
    text_shown: bool = False
    answered: bool = False
    """The model finished a reply that has text."""
    end_frame: str = ""
    """The status in the client's `end` frame, once there is one."""
    cancelled: bool = False
    outcome_delivered: bool = False
    next_call_is_free: bool = True
    """No fault causes the first call, or the one after a handover."""
    calls_after_faults: int = 0
    crashes_in_a_row: int = 0

    @property
    def finish_would_answer(self) -> bool:
        return self.call == "writing" or (self.call == "open" and self.continuing)

    def is_interrupted_by(self, event: str) -> bool:
        return event in INTERRUPTIONS or (event == "finish" and not self.finish_would_answer)

    def after(self, event: Event, effects: Sequence[Effect]) -> "History":
        seen = self._after_event(event.name)
        for effect in effects:
            seen = seen._after_effect(effect)
        return seen

    def _after_event(self, event: str) -> "History":
        if self.is_interrupted_by(event):
            crashes = self.crashes_in_a_row + 1 if event == "crash" else 0
            return replace(self, crashes_in_a_row=crashes)
        match event:
            case "open":
                return replace(self, call="open")
            case "chunk":
                return replace(self, call="writing")
            case "finish":
                return replace(self, answered=True)
            case "handover":
                return replace(self, next_call_is_free=True)
            case "cancel":
                return replace(self, cancelled=True)
            case "outcome_delivered":
                return replace(self, outcome_delivered=True)
        return self

    def _after_effect(self, effect: Effect) -> "History":
        match effect:
            case CallModel(kind=kind):
                return replace(
                    self,
                    call="made",
                    continuing=kind == "continue",
                    calls_after_faults=self.calls_after_faults + (not self.next_call_is_free),
                    next_call_is_free=False,
                )
            case StopModel():
                return replace(self, call="none", continuing=False)
            case Frame(kind="text" | "reset"):
                return replace(self, text_shown=effect.kind == "text")
            case Frame(kind="end"):
                return replace(self, end_frame=effect.status)
        return self
