"""A stored turn as the page shows it: the words for what has happened, put into view.html."""

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Container
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ... import CallInfo, Exchange, Part
from ..messages import contents, has_ended, has_question, has_reply, metadata
from ..parts import Json
from .markdown import is_link, markdown

PathStep = dict[str, str]

RESULT_CHARACTERS = 10_000
ONE_LINE_CHARACTERS = 60
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
REPEATS = "The same call was cut off earlier, and may have had its effect."
UNDER_WAY = {
    "queued": "Queued.",
    "running": "Working…",
    "recovering": "Recovering. The reply will go on by itself.",
    "on_hold": "On hold: the model's provider is not answering. The reply goes on when it does.",
    "waiting": "Waiting for a decision.",
}
CAUSES = {
    "crash": "the server died",
    "stall": "the model went silent",
    "transient_error": "the call to the model broke off",
    "out_of_memory": "memory ran out",
    "finish": "the model gave no answer",
    "handover": "the server handed it over",
    "outage": "the provider was down",
}


class CallLabel(NamedTuple):
    tone: str
    label: str
    detail: str = ""
    quote: str = ""  # a person's words, which have their own direction


def drawn(
    turn: Exchange, message_id: str, path: list[PathStep], decidable: Container[str]
) -> list[Json]:
    """Returns a turn's messages with their `html`. `decidable` has the viewer's calls."""
    messages = []
    if has_question(turn):
        messages.append({"id": message_id, "role": "user", "html": _view.question(turn)})
    if has_reply(turn):
        ended = has_ended(turn.status, turn.failure)
        ending = metadata(turn.status, turn.reason, turn.failure).get("error")
        note = None if ended else UNDER_WAY.get(turn.status, turn.status)
        tree, html = _by_parent(turn), ""
        if tree[None] or not _is_steered(turn):
            html = _view.reply(turn, tree, _interruptions(path), note, ending, decidable)
        asking = [call.key for step in turn.steps for call in step.calls if is_asking(call)]
        facts = {"status": turn.status, "ended": ended, "asking": asking, "question": message_id}
        facts["seq"] = turn.seq
        reply = {"id": turn.turn_id, "role": "assistant", "html": html, "path": _view.path(path)}
        messages.append(reply | facts)
    return messages


def _by_parent(turn: Exchange) -> dict[str | None, list[str | Part | CallInfo]]:
    """What a sub-agent has done stands under the key of its call, and the rest under None."""
    tree: dict[str | None, list[str | Part | CallInfo]] = {None: []}
    for items, calls in contents(turn):
        for item in (*items, *calls):
            match item:
                case CallInfo(parent=key) | Part("data-sub-agent", {"parent": str(key)}):
                    tree.get(key, tree[None]).append(item)
                case _:
                    tree[None].append(item)
            if isinstance(item, CallInfo):
                tree[item.key] = []
    return tree


def _interruptions(path: list[PathStep]) -> str:
    causes = Counter(
        CAUSES.get(step["event"], step["event"])
        for before, step in pairwise(path)
        if step["state"] == "recovering" != before["state"]
    )
    return ", ".join(why if n == 1 else f"{why} ({n} times)" for why, n in causes.items())


def is_asking(call: CallInfo) -> bool:
    return call.status == "awaiting_approval" and not call.client


def _is_steered(turn: Exchange) -> bool:
    return turn.reason == "steered"


def _is_inherited(call: CallInfo, turn: Exchange) -> bool:
    return not call.key.startswith(turn.turn_id)


def _outcome(call: CallInfo, turn: Exchange, may_decide: bool) -> CallLabel:
    match call.status, call.reason:
        case "awaiting_approval", _ if call.client:
            return CallLabel("warning", "Waiting", "A client runs this tool, and this page cannot.")
        case "awaiting_approval", _ if not may_decide:
            return CallLabel("warning", "Waiting for approval", "Somebody else decides on this.")
        case "awaiting_approval", _:
            return CallLabel("warning", "Needs your approval", REPEATS * call.repeats_unknown)
        case _, "repeats_unknown":
            return CallLabel("quiet", "Not repeated", REPEATS)
        case _, "repeats_same_result":
            return CallLabel("quiet", "Not repeated", "It has given the same result three times.")
        case _, "repeats_pending":
            return CallLabel(
                "quiet", "Not repeated", "The same call was already waiting for approval."
            )
        case "ok", _:
            return CallLabel("good", "Done")
        case "unknown", _:
            return CallLabel("warning", "Outcome unknown", call.result)
        case _, "user_denied":
            why = call.decision_reason or ""
            return CallLabel("quiet", "Denied", why and "Reason: ", why)
        case _, "approval_timeout":
            return CallLabel("quiet", "Timed out", call.result)
        case _, "turn_ended":
            return CallLabel("quiet", "Closed", _why_closed(call, turn))
        case "error", _:
            return CallLabel("bad", "Failed", call.result)
        case "delegated", _:
            return CallLabel("busy", "With a sub-agent")
        case "running", _:
            return CallLabel("busy", "Running")
    return CallLabel("busy", "Approved" if call.approved else "About to run")


def _why_closed(call: CallInfo, turn: Exchange) -> str:
    if call.status != "denied":
        return "The reply ended before this call could finish."
    if call.client:
        return "The reply ended before a client answered."
    if turn.status == "superseded" and not (_is_inherited(call, turn) or _is_steered(turn)):
        return "A newer message ended this reply before anybody decided. The call did not run."
    return "The reply ended before anybody decided. The call did not run."


def _json(value: Any, most: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False)
    if len(text) > ONE_LINE_CHARACTERS:
        text = json.dumps(value, ensure_ascii=False, indent=2)
    if most is not None and len(text) > most:
        return f"{text[:most]}\n… and {len(text) - most:,} more characters"
    return text


_environment = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters.update(
    markdown=markdown,
    outcome=_outcome,
    json=_json,
    clipped_json=lambda value: _json(value, RESULT_CHARACTERS),
    base64=lambda data: b64encode(data).decode(),
)
_environment.tests.update(
    call=lambda item: isinstance(item, CallInfo),
    steered=_is_steered,
    link=is_link,
    inherited=_is_inherited,
    picture=PICTURES.__contains__,
)
_view: Any = _environment.get_template("view.html").module
