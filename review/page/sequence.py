"""A counterexample as a sequence diagram: who tells a turn what, and what it does in return."""

from collections.abc import Iterator

from ...model import CallModel, Effect, Frame, Report, RunTool, StopModel
from ...model.events import DECISIONS, RESULTS, TOOL_NEWS
from ...properties.counterexample import Moment, TurnStory
from .content import SequenceMessage

STREAMED = ("open", "chunk", "part")
SENT_BY = {
    "User": ("cancel", "supersede", "new_message", "inherit", "defer", *DECISIONS),
    "App": ("allow", "veto", "request_refused", "notice_delivered", "outcome_delivered"),
    "Model": (*STREAMED, "finish", "transient_error", "permanent_error", "call_tools", "spend"),
    "Tools": (*RESULTS, *TOOL_NEWS),
}  # whatever else happens, it is a worker that notices


def lanes(story: TurnStory) -> list[str]:
    return ["User", "App", *_turns(story), "Worker", "Model", "Tools"]


def _turns(story: TurnStory) -> list[str]:
    count = len(story.accepted_at_ms)
    return [f"Turn {n + 1}" for n in range(count)] if count > 1 else ["Turn"]


def messages(story: TurnStory) -> Iterator[list[SequenceMessage]]:
    """Yields the diagram's messages for each moment of a story."""
    turns, place, newest = _turns(story), lanes(story).index, 0
    for moment in story.moments:
        accepts = moment.turn is None and moment.name in SENT_BY["User"]
        newest = min(newest + accepts, len(turns) - 1)
        turn = turns[newest if moment.turn is None else moment.turn]
        told = [(_sender(moment), turn, moment.name)] if moment.event or accepts else []
        if change := moment.change:
            sent = (each for e in change.effects for each in _sent(e, change.seen.call == "tools"))
            told += [(turn, lane, label) for lane, label in sent]
        yield [
            SequenceMessage(place(source), place(target), label) for source, target, label in told
        ]


def _sender(moment: Moment) -> str:
    if moment.change and (own := moment.change.before.vocabulary.event(moment.name)):
        return "App" if own.sender == "service" else "Model"
    return next((lane for lane, events in SENT_BY.items() if moment.name in events), "Worker")


def _sent(effect: Effect, acting: bool) -> Iterator[tuple[str, str]]:
    match effect:
        case CallModel():
            yield "Model", f"call ({effect.kind})"
        case RunTool():
            yield "Tools", f"run call {effect.position + 1}"
        case StopModel():
            yield "Tools" if acting else "Model", "stop"
        case Report():
            yield "App", effect.type.rpartition(":")[2]
        case Frame(kind="end"):
            yield "User", f"end: {effect.status}"
        case Frame(kind="call", status="awaiting_approval"):
            yield "User", f"approve call {effect.position + 1}?"
        case Frame(kind="text" | "reset" | "release" | "part" | "reset_parts"):
            yield "User", effect.kind
