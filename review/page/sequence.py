"""A counterexample as a sequence diagram: who tells the turn what, and what it does in return."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...model import CallModel, Design, Effect, Frame, Report, StopModel
from ...properties.counterexample import Counterexample, Moment
from ...properties.history import History
from ...properties.language import State
from .facts import facts

LANES = ("User", "Application", "Turn", "Worker", "Model")
SENT_BY = {
    "User": ("cancel", "supersede", "new_message"),
    "Application": ("allow", "veto", "outcome_delivered"),
    "Model": ("open", "chunk", "finish", "transient_error", "permanent_error"),
}  # whatever else happens, it is a worker that notices


class Message(NamedTuple):
    source: int  # in LANES
    target: int
    label: str


def messages(moment: Moment) -> list[Message]:
    sender = next((lane for lane, events in SENT_BY.items() if moment.name in events), "Worker")
    told = [(sender, "Turn", moment.name)] if moment.event or moment.name == "new_message" else []
    for effect in moment.change.effects if moment.change else ():
        told += [("Turn", lane, label) for lane, label in _sent(effect)]
    return [Message(LANES.index(a), LANES.index(b), label) for a, b, label in told]


def _sent(effect: Effect) -> Iterator[tuple[str, str]]:
    match effect:
        case CallModel():
            yield "Model", f"call ({effect.kind})"
        case StopModel():
            yield "Model", "stop"
        case Report():
            yield "Application", effect.type.rpartition(":")[2]
        case Frame(kind="end"):
            yield "User", f"end: {effect.status}"
        case Frame(kind="text" | "reset"):
            yield "User", effect.kind


def positions(design: Design, story: Counterexample) -> list[dict[str, Any]]:
    """What to light up at the start and after each step: the turn that the step concerns."""
    new = State(design.turn_type(), History(), story.policy)
    turns, at = {0: new}, 0
    found = [{"facts": facts(design, new), "fired": []}]
    for moment in story.moments:
        at = at if moment.turn is None else moment.turn
        if change := moment.change:
            seen = change.seen.after(change.event, change.effects)
            turns[at] = State(change.after, seen, moment.policy)
        found.append({"facts": facts(design, turns.get(at, new)), "fired": moment.fired})
    return found
