"""A turn's history, computed from its events and effects alone, apart from the design's record.

Properties lean on these facts so that they need not trust the record that they are checking.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import attrgetter

from ..model import CallModel, Effect, Event, Frame, RunBatch, RunTool, StopModel
from ..model.events import EVENTS, INTERRUPTIONS, RESULTS, TOOL_EVENTS
from ..model.record import SETTLED
from .ledger import Ledger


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
        running = self.running and event not in (*RESULTS, "interrupt", "close")
        awaiting, has_run, settled = self.awaiting, self.has_run, self.settled
        for effect in effects:
            if isinstance(effect, RunTool):
                running = has_run = True
            elif isinstance(effect, Frame):
                awaiting, settled = effect.status == "awaiting_approval", effect.status in SETTLED
        approved = event == "approve" or self.approved
        return CallHistory(True, awaiting, approved, running, has_run, settled)


@dataclass(slots=True, unsafe_hash=True)  # only a fresh copy is ever changed
class TurnHistory(Ledger):
    call: str = "none"
    """How far the model call in flight has got: none, made, open or writing. Or: tools."""
    continuing: bool = False
    """That call carries on from stored text."""
    retrying: bool = False
    """That call tries its step again."""
    text_shown: bool = False
    """Since the latest step that asked for tools."""
    text_held: bool = False
    """Some text is stored that no client has seen. It counts for `text_shown` all the same."""
    parts_shown: bool = False
    """Since the latest step that asked for tools."""
    earlier_text: bool = False
    """A step that asked for tools has left text on screen."""
    untouched: bool = True
    """Nothing has happened since the message was accepted, but that it has inherited steps."""
    started: bool = False
    """A model call or a batch has been set going."""
    answered: bool = False
    """The model finished a reply that has text."""
    end_frame: str = ""
    """The status in the client's `end` frame, once there is one."""
    cancelled: bool = False
    outcome_delivered: bool = False
    next_call_is_free: bool = True
    """No fault causes the first call of a step, or the one after a handover or an outage."""
    calls_after_faults: int = 0
    free_restarts: int = 0
    """Handovers that no deploy asked for. The world reads it, so no search may leave it out."""
    tokens: int = 0
    crashes_in_a_row: int = 0
    batches: int = 0
    batch_open: bool = False
    """The model has asked for tools, and has not been called since."""
    undecided: bool = False
    """No call can run, and a decision is missing."""
    expiring: bool = False
    """A call that awaits a decision has a timeout."""
    calls: tuple[CallHistory, ...] = ()
    """Those of the open batch. They and the ledger are kept by `Change.seen_after`."""

    @property
    def finish_would_answer(self) -> bool:
        return self.call == "writing" or (self.call == "open" and self.continuing)

    @property
    def may_have_said_it_all(self) -> bool:
        """Returns whether a second try brought no text, after some was shown before the tools."""
        return self.earlier_text and self.call == "open" and self.retrying and not self.text_shown

    def waits_for_a_person(self, duty: str) -> bool:
        """Returns whether only a decision or its timeout can move the turn."""
        return self.undecided & (self.call == "none") & ((duty == "none") | (duty == "expire"))

    def is_interrupted_by(self, event: str, earlier_text: bool = False) -> bool:
        if event != "finish":
            return event in INTERRUPTIONS
        return not (self.finish_would_answer or (earlier_text and self.may_have_said_it_all))

    def after(self, event: Event, effects: Sequence[Effect]) -> "TurnHistory":
        seen = object.__new__(TurnHistory)
        for name, value in zip(_NAMES, _values_of(self), strict=True):
            setattr(seen, name, value)
        seen._note_event(event.name, event.earlier_text)
        if event.name != "inherit":
            seen.untouched = False
        if event.name == "handover" and event.unasked:
            seen.free_restarts += 1
        if event.name not in EVENTS and (self.answered or StopModel() in effects):
            seen.next_call_is_free = True  # the design's own rule asks for it, and must bound it
        if event.name in TOOL_EVENTS or event.name == "wake":
            seen.undecided = event.outlook == "undecided"
        if event.name == "spend" and event.tokens > seen.tokens:
            seen.tokens = event.tokens
        seen.expiring = event.timeout_ms > 0
        if event.name in RESULTS and any(isinstance(e, CallModel) for e in effects):
            seen.crashes_in_a_row = 0
        for effect in effects:
            seen._note_effect(effect)
        return seen

    def _note_event(self, event: str, earlier_text: bool) -> None:
        if self.is_interrupted_by(event, earlier_text):
            self.crashes_in_a_row = self.crashes_in_a_row + 1 if event == "crash" else 0
            return
        match event:
            case "open":
                self.call = "open"
            case "chunk":
                self.call = "writing"
            case "finish":
                self.answered = True
            case "handover" | "outage":
                self.next_call_is_free = True
            case "call_tools":
                self.next_call_is_free = self.batch_open = True
                self.batches += 1
            case "cancel":
                self.cancelled = True
            case "outcome_delivered":
                self.outcome_delivered = True

    def _note_effect(self, effect: Effect) -> None:
        match effect:
            case CallModel(kind=kind):
                self.call, self.continuing = "made", kind == "continue"
                self.retrying, self.started, self.answered = kind == "retry", True, False
                if not self.next_call_is_free:
                    self.calls_after_faults += 1
                self.next_call_is_free, self.batch_open, self.calls = False, False, ()
            case RunBatch():
                self.call, self.started = "tools", True
            case StopModel():
                self.call, self.continuing, self.retrying = "none", False, False
            case Frame(kind="text" | "reset"):
                self.text_shown = effect.kind == "text"
            case Frame(kind="held"):
                self.text_shown = self.text_held = True
            case Frame(kind="release"):
                self.text_held = False
            case Frame(kind="part" | "reset_parts"):
                self.parts_shown = effect.kind == "part"
            case Frame(kind="step"):
                self.earlier_text = self.earlier_text | self.text_shown
                self.text_shown = self.parts_shown = False
            case Frame(kind="end"):
                self.end_frame = effect.status


_NAMES = tuple(field.name for field in fields(TurnHistory))
_values_of = attrgetter(*_NAMES)
