"""What happened in one run, in words, and the effects that it had on the world."""

import logging
import traceback
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from ..model import CallModel
from ..runtime import Frame
from ..runtime.commit.commit import Commit
from ..runtime.errors import describe
from ..runtime.tools.context import running_call

LINES_AT_EACH_END = 40
CAUSES = {
    "crash": "its worker is found dead",
    "stall": "the responder has stalled",
    "handover": "its worker gives it up",
    "veto": "on_recovery refuses",
}
DELIVERIES = {
    "outcome_delivered": "its outcome is delivered",
    "notice_delivered": "a person is told",
}
FAULT_WORDS = {
    "crash_before": "the process dies just before commit {}",
    "crash_after": "the process dies just after commit {}",
    "error_before": "the store fails commit {}",
    "error_after": "the store takes commit {}, but its reply is lost",
}
OUTSIDE_A_TOOL = (
    "It happens outside any tool call. A responder or a hook may be called again after a fault:\n"
    "move the effect into a tool, or give it a key that stays the same."
)
IN_ONE_CALL = (
    "One call ran again, as a tool that is declared idempotent may. Declare it not to be, or\n"
    "pass current_call().key on as the effect's idempotency key."
)
IN_SEVERAL_CALLS = (
    "The responder asked for it again, with other arguments or after an approval. A call that\n"
    "ends `unknown` may have had its effect: have the tool check first."
)

current_story: ContextVar["Story"] = ContextVar("current_story")
being_told: list["Story"] = []


def effect(what: str, *, key: Hashable = None) -> None:
    """Call this in a fake, where the real thing would change the world.

    Calls with the same `what` and idempotency `key` count once. Outside `simulate` it does nothing.
    """
    # A fake server's thread has no context of ours.
    if story := current_story.get(None) or next(reversed(being_told), None):
        caller = traceback.extract_stack(limit=2)[0]
        story.add_effect(what, key, f"{caller.name}, {Path(caller.filename).name}:{caller.lineno}")


class _Effect(NamedTuple):
    what: str
    key: Hashable
    call_key: str | None


class Story:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._effects: list[_Effect] = []
        self._turns: dict[str, int] = {}
        self._calls: dict[str, str] = {}

    def __str__(self) -> str:
        lines = [f"{number:4}. {line}" for number, line in enumerate(self._lines, 1)]
        if (left_out := len(lines) - 2 * LINES_AT_EACH_END) > 1:
            lines[LINES_AT_EACH_END:-LINES_AT_EACH_END] = [f"      ... {left_out} more"]
        return "\n".join(lines)

    @property
    def effects(self) -> Counter[str]:
        return Counter(each.what for each in self._effects)

    def tell(self, line: str) -> None:
        self._lines.append(line)

    def name_of(self, turn_id: str) -> str:
        return f"turn {self._turns.setdefault(turn_id, len(self._turns) + 1)}"

    def add_effect(self, what: str, key: Hashable, place: str) -> None:
        if key is not None and any(each[:2] == (what, key) for each in self._effects):
            self.tell(f"{what!r} is asked for again with the same key, and has no effect.")
            return
        call = running_call.get()
        self._effects.append(_Effect(what, key, call and call.key))
        self.tell(f"EFFECT {what!r}, in {place}.")

    def why_repeated(self, what: str) -> str:
        calls = [each.call_key for each in self._effects if each.what == what]
        if None in calls:
            return OUTSIDE_A_TOOL
        return IN_ONE_CALL if len({*calls}) < len(calls) else IN_SEVERAL_CALLS

    def tell_commit(self, number: int, commit: Commit, fault: str | None) -> None:
        is_lost = bool(fault and fault.endswith("before"))
        if fault and is_lost:
            self.tell(f"FAULT: {FAULT_WORDS[fault].format(number)}.")
        for turn_id in dict.fromkeys([*(taken.row.id for taken in commit.steps), *commit.frames]):
            if news := "; ".join(self._news(commit, turn_id)):
                self.tell(f"Commit {number}{' (lost)' * is_lost}, {self.name_of(turn_id)}: {news}.")
        if fault and not is_lost:
            self.tell(f"FAULT: {FAULT_WORDS[fault].format(number)}.")

    def _news(self, commit: Commit, turn_id: str) -> Iterator[str]:
        steps = [taken for taken in commit.steps if taken.row.id == turn_id]
        yield from filter(None, (CAUSES.get(taken.event.name) for taken in steps))
        yield from filter(None, map(self._shown, commit.frames.get(turn_id, ())))
        for effect in (effect for taken in steps for effect in taken.effects):
            if isinstance(effect, CallModel):
                yield "the responder is due" + f" to {effect.kind}" * (effect.kind != "first")
        yield from filter(None, (DELIVERIES.get(taken.event.name) for taken in steps))

    def _shown(self, frame: Frame) -> str | None:
        match frame.kind:
            case "text":
                return f"the text {frame.text!r:.80} is shown"
            case "reset":
                return "the last attempt's text is taken back"
            case "step":
                calls = frame.data["calls"]
                self._calls |= {call["key"]: call["name"] for call in calls}
                asked = (f"{call['name']} {call['arguments']!r:.80}" for call in calls)
                return f"the responder asks for {' and '.join(asked)}"
            case "call" if frame.data["status"] != "requested":
                return f"{self._calls.get(frame.data['key'], 'a call')} is {frame.data['status']}"
            case "end":
                return f"it ends {frame.status}" + (f" ({frame.reason})" if frame.reason else "")
        return None


@contextmanager
def log_in_the_story() -> Iterator[None]:
    """The logs of dozens of runs would bury the one that matters."""

    def divert(record: logging.LogRecord) -> bool:
        story, error = current_story.get(None), record.exc_info and record.exc_info[1]
        if story and error:
            words = record.getMessage().rpartition(": ")[2]  # without the turn's id
            story.tell(f"Logged: {words}: {describe(error)}")
        return story is None

    (log := logging.getLogger("turnproof")).addFilter(divert)
    try:
        yield
    finally:
        log.removeFilter(divert)
