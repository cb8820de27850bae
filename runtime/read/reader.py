"""From stored rows to what a service sees."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

from ...model import Design, Turn
from ...model.last_resort import LAST_RESORT
from .. import transcript
from ..errors import Conflict, NotFound
from ..store.rows import MessageRow, TurnRow
from ..store.transaction import Transaction
from ..tools import Tool
from ..values import (
    CallInfo,
    Exchange,
    Frame,
    Message,
    ModelStep,
    Recovery,
    Request,
    TurnInfo,
    Usage,
    fold,
    to_json,
)

FRAMES_AT_ONCE = 1_000


class Reply(NamedTuple):
    text: str
    steps: list[ModelStep]

    @property
    def last_text(self) -> str:
        """What was written since the last step that asked for tools."""
        return self.text[sum(len(step.text) for step in self.steps) :]

    @property
    def calls(self) -> list[CallInfo]:
        return [call for step in self.steps for call in step.calls]


class OpenBatch(NamedTuple):
    entries: list[dict[str, Any]]  # the latest step's calls, as the model asked for them
    context: str
    result_bytes: int  # of the whole turn so far


@dataclass(frozen=True)
class Reader:
    design: Design
    failure_message: Callable[[str], str]

    def row(self, tx: Transaction, turn_id: str) -> TurnRow:
        rows = tx.turns([turn_id])
        if not rows:
            raise NotFound(f"there is no turn {turn_id!r}")
        return rows[0]

    def turn(self, tx: Transaction, turn_id: str) -> TurnInfo:
        row = self.row(tx, turn_id)
        context = tx.messages([turn_id])[turn_id].context
        return self.info(row, self._record(row), self.replies(tx, [row])[turn_id], context)

    def replies(self, tx: Transaction, rows: Sequence[TurnRow]) -> dict[str, Reply]:
        frames = tx.frames(row.id for row in rows if row.reply is None)
        return {
            row.id: Reply(
                fold(frames[row.id]) if row.reply is None else row.reply,
                transcript.steps_of(row.transcript, frames[row.id]),
            )
            for row in rows
        }

    def info(self, row: TurnRow, turn: Turn, reply: Reply, context: str) -> TurnInfo:
        return TurnInfo(
            id=row.id,
            conversation=row.conversation,
            status=turn.status,
            reason=turn.reason or None,
            text=reply.text,
            context=json.loads(context),
            message=self._failure(turn),
            usage=Usage(row.input_tokens, row.output_tokens),
            calls=reply.calls,
        )

    def frames(self, tx: Transaction, turn_id: str, after: int) -> tuple[list[Frame], bool]:
        """Some frames after the cursor, and whether the turn's end lies at or before them all."""
        row = self.row(tx, turn_id)
        if after >= row.last_seq:
            return [], row.ended_at_ms is not None
        if not row.pruned:
            return tx.frames_in([(turn_id, after, after + FRAMES_AT_ONCE)])[turn_id], False
        if 0 < after < row.last_seq - 1:
            raise Conflict(f"the frames of turn {turn_id} were pruned; follow it from 0")
        turn = self._record(row)
        text = [Frame(row.last_seq - 1, "text", row.reply)] if row.reply and not after else []
        end = Frame(row.last_seq, "end", status=turn.status, reason=turn.reason or None)
        return [*text, end], False

    def explained(self, frame: Frame) -> Frame:
        if frame.data is not None:
            return transcript.frame_for_clients(frame)
        if frame.status != "failed":
            return frame
        return replace(frame, message=self.failure_message(frame.reason or ""))

    def history(self, tx: Transaction, conversation: str) -> list[Message]:
        return self._messages(tx, tx.conversation(conversation))

    def exchanges(self, tx: Transaction, rows: Sequence[TurnRow]) -> list[Exchange]:
        questions, replies = tx.messages(row.id for row in rows), self.replies(tx, rows)
        return [
            Exchange(
                turn_id=row.id,
                key=row.key,
                question=questions[row.id].text,
                status=turn.status,
                reason=turn.reason or None,
                failure=self._failure(turn),
                steps=[transcript.step_for_clients(step) for step in replies[row.id].steps],
                text=replies[row.id].last_text,
                seq=row.last_seq,
                replaced=bool(row.replaced),
            )
            for row, turn in zip(rows, map(self._record, rows), strict=True)
        ]

    def path(self, tx: Transaction, turn_id: str) -> list[dict[str, str]]:
        tables = self.design.turn, LAST_RESORT.turn
        leads_to = {row.name: row.dest for table in tables for row in table.transitions}
        steps = [
            {"event": json.loads(entry.event)["name"], "transition": name, "state": state}
            for entry in tx.journal([self.row(tx, turn_id).id])[turn_id]
            for name in entry.transitions.split()
            if (state := leads_to.get(name))
        ]
        return [step for step, _ in groupby(steps)]

    def request(
        self, tx: Transaction, row: TurnRow, kind: str, has_steps: bool, tools: tuple[Tool, ...]
    ) -> Request:
        message = _message(tx, row)
        resumes = has_steps or kind == "continue"
        reply = self.replies(tx, [row])[row.id] if resumes else Reply("", [])
        own = [Message("user", message.text), *transcript.messages_of(reply.steps, "")]
        earlier = self._messages(tx, tx.conversation(row.conversation, row.position - 1))
        return Request(
            turn_id=row.id,
            conversation=row.conversation,
            messages=[*earlier, *own],
            context=json.loads(message.context),
            kind=kind,
            partial=reply.last_text if kind == "continue" else "",
            tools=tools,
        )

    def open_batch(self, tx: Transaction, row: TurnRow) -> OpenBatch:
        context, frames = _message(tx, row).context, tx.frames([row.id])[row.id]
        steps = [frame for frame in frames if frame.kind == "step"]
        if not steps:
            raise NotFound(f"turn {row.id} was pruned")
        results = (frame.data["result"] for frame in frames if frame.kind == "call")
        stored = sum(len(to_json(result)) for result in results if result is not None)
        return OpenBatch(steps[-1].data["calls"], context, stored)

    def recovery(self, tx: Transaction, turn_id: str) -> Recovery:
        row, info = self.row(tx, turn_id), self.turn(tx, turn_id)
        turn = self._record(row)
        return Recovery(
            turn_id=turn_id,
            conversation=row.conversation,
            context=info.context,
            cause=row.cause,
            kind=turn.kind,
            attempt=turn.attempt,
            age_ms=tx.now_ms - turn.accepted_at_ms,
            text=info.text,
        )

    def _failure(self, turn: Turn) -> str | None:
        return self.failure_message(turn.reason) if turn.status == "failed" else None

    def _record(self, row: TurnRow) -> Turn:
        return self.design.turn_type.from_json(row.record)

    def _messages(self, tx: Transaction, rows: Sequence[TurnRow]) -> list[Message]:
        rows = [row for row in rows if not row.replaced and not self._withdrawn(row)]
        questions, replies = tx.messages(row.id for row in rows), self.replies(tx, rows)
        messages = []
        for row in rows:
            messages.append(Message("user", questions[row.id].text))
            messages += transcript.messages_of(replies[row.id].steps, replies[row.id].last_text)
        return messages

    def _withdrawn(self, row: TurnRow) -> bool:
        """Cancelled while queued, so that no model ever saw it."""
        return not row.reply and (turn := self._record(row)).state == "cancelled" and not turn.lease


def _message(tx: Transaction, row: TurnRow) -> MessageRow:
    message = tx.messages([row.id]).get(row.id)
    if message is None:
        raise NotFound(f"turn {row.id} was deleted")
    return message
