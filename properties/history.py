"""What an onlooker knows of a turn, from its events and effects alone.

Properties lean on these facts so that they need not trust the record that they are checking.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..model import CallModel, Effect, Event, Frame, RunBatch, RunTool, StopModel
from ..model.events import INTERRUPTIONS, RESULTS, TOOL_EVENTS
from ..model.record import SETTLED


@dataclass(frozen=True, slots=True)
class CallHistory:
    known: bool = False
    """The model's request for it has been stored."""
    awaiting: bool = False
    """A person has been asked about it, and has not answered."""
    approved: bool = False
    running: bool = False
    has_run: bool = False
    settled: bool = False
    """It has its result."""

    @property
    def ready(self) -> bool:
        return not (self.awaiting or self.running or self.settled)

    def after(self, event: str, effects: Sequence[Effect]) -> "CallHistory":
        seen = replace(self, known=True)
        if event == "approve":
            seen = replace(seen, approved=True)
        elif event in (*RESULTS, "interrupt", "close"):
            seen = replace(seen, running=False)
        for effect in effects:
            if isinstance(effect, RunTool):
                seen = replace(seen, running=True, has_run=True)
            elif isinstance(effect, Frame):
                asked = effect.status == "awaiting_approval"
                seen = replace(seen, awaiting=asked, settled=effect.status in SETTLED)
        return seen


@dataclass(frozen=True, slots=True)
class History:
    call: str = "none"
    """How far the model call in flight has got: none, made, open or writing. Or: tools."""
    continuing: bool = False
    """That call carries on from stored text."""
    text_shown: bool = False
    """Since the latest step that asked for tools."""
    answered: bool = False
    """The model finished a reply that has text."""
    end_frame: str = ""
    """The status in the client's `end` frame, once there is one."""
    cancelled: bool = False
    outcome_delivered: bool = False
    next_call_is_free: bool = True
    """No fault causes the first call of a step, or the one after a handover."""
    calls_after_faults: int = 0
    crashes_in_a_row: int = 0
    batches: int = 0
    batch_open: bool = False
    """The model has asked for tools, and has not been called since."""
    undecided: bool = False
    """No call can run, and a decision is missing."""
    calls: tuple[CallHistory, ...] = ()
    """Those of the open batch. Only `Change.seen_after` keeps them up to date."""

    @property
    def finish_would_answer(self) -> bool:
        return self.call == "writing" or (self.call == "open" and self.continuing)

    def is_interrupted_by(self, event: str) -> bool:
        return event in INTERRUPTIONS or (event == "finish" and not self.finish_would_answer)

    def after(self, event: Event, effects: Sequence[Effect]) -> "History":
        seen = self._after_event(event.name)
        if event.name in TOOL_EVENTS or event.name == "wake":
            seen = replace(seen, undecided=event.outlook == "undecided")
        if event.name in RESULTS and any(isinstance(e, CallModel) for e in effects):
            seen = replace(seen, crashes_in_a_row=0)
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
            case "call_tools":
                return replace(
                    self, next_call_is_free=True, batches=self.batches + 1, batch_open=True
                )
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
                    batch_open=False,
                    calls=(),
                )
            case RunBatch():
                return replace(self, call="tools")
            case StopModel():
                return replace(self, call="none", continuing=False)
            case Frame(kind="text" | "reset" | "step"):
                return replace(self, text_shown=effect.kind == "text")
            case Frame(kind="end"):
                return replace(self, end_frame=effect.status)
        return self
