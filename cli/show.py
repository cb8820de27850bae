"""`turnproof show`: one turn's story, from its journal."""

import asyncio
import json
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby

import click

from ..model import CallModel, Frame, Report
from ..model.events import DECISIONS
from ..runtime.replay import Replay, Retaken, replay_turn
from ..runtime.store.rows import TurnRow
from ..runtime.transcript.calls import EncodedResult
from ..runtime.transcript.text import fold
from .exits import FINDING, NO_VERDICT, OK
from .output import columns, excerpt, say
from .stores import design_option, designs_at_hand, reading, store_option
from .times import stamp

EXIT_STATUS = {"tampered": FINDING, "unverified": NO_VERDICT}
HAPPENED = {
    "wake": "a worker takes it",
    "inherit": "it inherits the calls of a turn that it replaces",
    "part": "a part arrives",
    "open": "the stream opens",
    "finish": "the stream ends",
    "crash": "its worker is found dead",
    "stall": "the model has been silent too long",
    "out_of_memory": "out of memory",
    "transient_error": "a transient error",
    "permanent_error": "a permanent error",
    "reply_too_long": "the reply is too long",
    "request_refused": "on_request refuses",
    "spend": "its tokens are counted",
    "overspent": "it has no tokens left",
    "defer": "it waits for a quiet time",
    "handover": "its worker hands it over",
    "outage": "the call fails in an outage",
    "hold": "it is held, since the provider is down",
    "notice_delivered": "on_waiting returns",
    "design_error": "its design fails it",
    "allow": "the budget is consulted",
    "veto": "on_recovery refuses",
    "cancel": "the user cancels",
    "call_tools": "the model asks for tools",
    "dispatch": "its worker sees a decision",
    "tool_ok": "a tool returns",
    "tool_error": "a tool fails",
    "tool_delegate": "a tool starts a sub-agent",
    "tool_progress": "a tool reports its progress",
    "tool_checkpoint": "a tool saves a checkpoint",
    "tool_timeout": "a tool times out",
    "approve": "a person approves",
    "deny": "a person denies",
    "outcome_delivered": "the outcome is delivered",
}


@click.command()
@click.argument("turn")
@store_option
@design_option
def show(turn: str, store: str, designs: tuple[str, ...]) -> None:
    """Tell one turn's story, step by step.

    Exit status: 0 its journal replays, 1 it was tampered with, 2 there is no such turn or store,
    3 its design is not at hand.
    """
    at_hand = designs_at_hand(designs)
    with reading(store):
        replay = asyncio.run(replay_turn(store, turn, at_hand))
    say(*story(replay))
    sys.exit(EXIT_STATUS[replay.problem.kind] if replay.problem else OK)


def story(replay: Replay) -> Iterator[str]:
    row = replay.stored.row
    yield from columns([("Turn", replay.stored.id), *(_facts(replay, row) if row else ())])
    if replay.steps:
        yield ""
        yield from timeline(replay.steps)
    if replay.problem:
        yield ""
        yield f"This turn is {replay.problem.kind}: {replay.problem.what}."
        if replay.problem.kind == "unverified":
            yield "Name its design with --design FILE.py:NAME."
        for entry in replay.stored.journal[len(replay.steps) :]:
            yield f"  step {entry.step}, not replayed: {entry.transitions}"
    elif row and row.pruned:
        yield ""
        yield "Its journal has been pruned."


def timeline(steps: Sequence[Retaken]) -> Iterator[str]:
    rows = [("Seconds", "State", "Transitions", "What happened")]
    names: list[str] = []  # of the latest batch's tools
    # A run of chunks that took the same transitions is one line.
    for _, run in groupby(steps, key=lambda s: (_is_chunk(s) and s.entry.transitions) or s.entry):
        first, *rest = run
        turn = first.taken.turn
        seconds = f"{(first.entry.at_ms - turn.accepted_at_ms) / 1000:7.3f}"
        if first.taken.event.name == "call_tools":
            names = [call["name"] for call in json.loads(first.taken.event.text)["calls"]]
        what = "; ".join([_happened(first, *rest), *_consequences(first), *_calls(first, names)])
        fired = ", ".join(dict.fromkeys(first.entry.transitions.split()))
        rows.append((seconds, turn.state, fired, what))
    return columns(rows)


def _facts(replay: Replay, row: TurnRow) -> Iterator[tuple[str, str]]:
    yield "Conversation", row.conversation
    if not replay.problem:
        record = json.loads(row.record)
        yield "Accepted", stamp(record["accepted_at_ms"])
        yield "State", record["state"] + (f" ({record['reason']})" if record["reason"] else "")
    if replay.stored.message:
        yield "Message", excerpt(replay.stored.message.text)
    if reply := row.reply or fold(replay.stored.frames):
        yield "Reply", excerpt(reply)
    if row.input_tokens or row.output_tokens:
        yield "Tokens", f"{row.input_tokens} in, {row.output_tokens} out"


def _is_chunk(step: Retaken) -> bool:
    return step.taken.event.name == "chunk"


def _happened(*steps: Retaken) -> str:
    event = steps[0].taken.event
    if event.name == "chunk":
        return f"{sum(len(step.taken.event.text) for step in steps):,} characters arrive"
    if event.unasked:
        return "its worker is granted a free restart"
    if event.expired:
        return "nobody has decided in time"
    if event.name in DECISIONS and (by := json.loads(event.text or "{}").get("by")):
        return f"{excerpt(by)} {'approves' if event.name == 'approve' else 'denies'}"
    if event.name == "supersede":
        return f"turn {event.by} takes over"
    error = json.loads(steps[0].entry.note or "{}").get("error")
    if event.name == "tool_error" and not error:
        error = str(EncodedResult.fields_in(event.text)["result"])
    return HAPPENED.get(event.name, event.name) + (f" ({excerpt(error)})" if error else "")


def _consequences(step: Retaken) -> Iterator[str]:
    for effect in step.taken.effects:
        match effect:
            case CallModel(kind):
                yield "the model is called" + ("" if kind == "first" else f" to {kind}")
            case Frame("reset"):
                yield "the earlier attempt's text is withdrawn"
            case Report("chat:recovery:attempt", attempt):
                yield f"charged as attempt {attempt}"
            case Report("chat:recovery:scheduled", _, kind):
                yield f"{kind} in {step.taken.event.delay_ms:,} ms"
            case Report(type, _, _, reason) if type != "chat:recovery:detected":
                yield f"recovery {type.rpartition(':')[2]}" + (f" ({reason})" if reason else "")


def _calls(step: Retaken, names: Sequence[str]) -> Iterator[str]:
    """Where the step left each call that it moved."""
    frames = (e for e in step.taken.effects if isinstance(e, Frame) and e.kind == "call")
    for position, frame in {frame.position: frame for frame in frames}.items():
        reason = f" ({frame.reason})" if frame.reason else ""
        yield f"#{position + 1} {excerpt(names[position])}: {frame.status}{reason}"
