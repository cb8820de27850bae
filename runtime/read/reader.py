"""From stored rows to what a service sees of a turn."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from ...model import Design, Turn
from ...model.last_resort import last_resort
from ..errors import REJECTIONS, Conflict, NotFound
from ..store import extras
from ..store.rows import TurnRow
from ..store.transaction import EVERYTHING, Transaction
from ..transcript.steps import StoredStep, calls_in, frame_for_clients, steps_of
from ..transcript.text import fold, held_text, parts_of
from ..values import Exchange, Frame, Part, Recovery, TurnInfo, Usage

FRAMES_AT_ONCE = 1_000
NOT_SHOWN = ("finish", "output")  # parts that become fields of the turn
FAILOVER = "failover"
NO_FAILURES = ("completed", "cancelled", "superseded")  # a design's own ending is one


class Reply(NamedTuple):
    text: str = ""
    steps: Sequence[StoredStep] = ()
    parts: Sequence[dict[str, Any]] = ()

    @staticmethod
    def of(tx: Transaction, rows: Sequence[TurnRow], *, parts: bool = True) -> dict[str, "Reply"]:
        frames = tx.frames(row.id for row in rows if row.reply is None)
        kept = tx.extras((row.id for row in rows if parts), extras.PARTS)
        return {
            row.id: Reply(
                fold(frames[row.id]) if row.reply is None else row.reply,
                steps_of(row.transcript, frames[row.id]),
                kept[row.id].get(extras.PARTS) or parts_of(frames[row.id]),
            )
            for row in rows
        }

    @property
    def last_text(self) -> str:
        """Returns what was written since the last step that asked for tools."""
        return self.text[sum(len(step.text) for step in self.steps) :]


@dataclass(frozen=True)
class Reader:
    design: Design
    failure_message: Callable[[str, str], str]
    """Gives the words for a reason and a cause."""

    def row(self, tx: Transaction, turn_id: str, *, even_deleted: bool = False) -> TurnRow:
        rows = tx.turns([turn_id])
        if not rows or (rows[0].deleted and not even_deleted):
            raise NotFound(f"there is no turn {turn_id!r}")
        return rows[0]

    def position_of(self, tx: Transaction, conversation: str, turn_id: str | None) -> int:
        if turn_id is None:
            return EVERYTHING
        if (row := self.row(tx, turn_id)).conversation != conversation:
            raise NotFound(f"there is no turn {turn_id!r}")
        return row.position

    def record(self, row: TurnRow) -> Turn:
        return self.design.turn_type.from_json(row.record)

    def turn(self, tx: Transaction, turn_id: str, *, even_deleted: bool = False) -> TurnInfo:
        row = self.row(tx, turn_id, even_deleted=even_deleted)
        return self._read_info(tx, row, self.record(row))

    def turn_with_held_text(self, tx: Transaction, turn_id: str) -> TurnInfo:
        turn, held = self.turn(tx, turn_id), held_text(tx.frames([turn_id])[turn_id])
        return replace(turn, text=turn.text + "".join(held))

    def info(self, row: TurnRow, turn: Turn, reply: Reply, context: str) -> TurnInfo:
        failed = row.ended_at_ms is not None and turn.status not in NO_FAILURES
        finish_reason = row.cause if row.cause in REJECTIONS else None
        said = {part["type"]: part["data"] for part in reply.parts if turn.status == "completed"}
        if turn.status == "completed":
            finish_reason = said.get("finish", "stop")
        return TurnInfo(
            id=row.id,
            conversation=row.conversation,
            status=turn.status,
            reason=turn.reason or None,
            text=reply.text,
            context=json.loads(context),
            message=self.failure_message(turn.reason, row.cause) if failed else None,
            usage=Usage(*row.tokens),
            calls=[call.info() for call in calls_in(reply.steps)],
            finish_reason=finish_reason,
            parts=[Part(**part) for part in reply.parts if part["type"] not in NOT_SHOWN],
            tenant=row.tenant,
            output=said.get("output"),
            deleted=bool(row.deleted),
            steered_by=turn.superseded_by if turn.reason == "steered" else None,
        )

    def exchanges(self, tx: Transaction, rows: Sequence[TurnRow]) -> list[Exchange]:
        ids, names = [row.id for row in rows], (extras.ATTACHMENTS, extras.METADATA, extras.SYSTEM)
        questions, replies = tx.messages(ids), Reply.of(tx, rows)
        more, exchanges = tx.extras(ids, *names, extras.IMPORTED), []
        for row in (row for row in rows if not row.deleted and extras.SYSTEM not in more[row.id]):
            reply = replies[row.id]
            turn = self.info(row, self.record(row), reply, "null")
            exchange = Exchange(
                turn_id=row.id,
                key=row.key,
                question=questions[row.id].text,
                status=turn.status,
                reason=turn.reason,
                failure=turn.message,
                steps=[step.for_clients() for step in reply.steps],
                text=reply.last_text,
                seq=row.last_seq,
                replaced=bool(row.replaced),
                attachments=extras.attachments_from(more[row.id].get(extras.ATTACHMENTS, ())),
                metadata=more[row.id].get(extras.METADATA),
                parts=turn.parts,
                finish_reason=turn.finish_reason,
                usage=turn.usage,
            )
            if imported := more[row.id].get(extras.IMPORTED):
                exchange = replace(exchange, imported=True)
                if (first := extras.message_from(imported[0], row.id)).role == "user":
                    exchange = replace(
                        exchange, attachments=first.attachments, metadata=first.metadata
                    )
            exchanges.append(exchange)
        return exchanges

    def exchanges_by_id(
        self, tx: Transaction, conversation: str, ids: Iterable[str]
    ) -> list[Exchange]:
        rows = (row for row in tx.turns(ids) if row.conversation == conversation)
        return self.exchanges(tx, sorted(rows, key=attrgetter("position")))

    def frames(self, tx: Transaction, turn_id: str, after: int) -> tuple[list[Frame], bool]:
        """Returns some frames after the cursor, and whether the turn has ended before them."""
        row = self.row(tx, turn_id)
        if after >= row.last_seq:
            return [], row.ended_at_ms is not None
        if not row.pruned:
            frames = tx.frames_after(turn_id, after, FRAMES_AT_ONCE)
            frames = _with_corrections(tx, turn_id, after, frames)
        elif 0 < after < row.last_seq - 1:
            raise Conflict(f"the frames of turn {turn_id} were pruned; follow it from 0")
        else:
            turn = self.record(row)
            frames = [Frame(row.last_seq - 1, "text", row.reply)] if row.reply and not after else []
            frames.append(
                Frame(row.last_seq, "end", status=turn.status, reason=turn.reason or None)
            )
        return [self.for_clients(frame, row) for frame in frames], False

    def for_clients(self, frame: Frame, row: TurnRow) -> Frame:
        if frame.data is not None:
            return frame_for_clients(frame)
        if frame.kind == "held":
            return Frame(frame.seq, "held")
        if frame.kind != "end" or frame.status in NO_FAILURES:
            return frame
        return replace(frame, message=self.failure_message(frame.reason or "", row.cause))

    def path(self, tx: Transaction, turn_id: str) -> list[dict[str, str]]:
        tables = self.design.turn, last_resort(self.design.vocabulary).turn
        leads_to = {row.name: row.dest for table in tables for row in table.transitions}
        steps = [
            {"event": json.loads(entry.event)["name"], "transition": name, "state": state}
            for entry in tx.journal([self.row(tx, turn_id).id])[turn_id]
            for name in entry.transitions.split()
            if (state := leads_to.get(name))
        ]
        return [step for step, _ in groupby(steps)]

    def recovery(self, tx: Transaction, turn_id: str) -> Recovery:
        row = self.row(tx, turn_id)
        turn = self.record(row)
        info = self._read_info(tx, row, turn)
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

    def _read_info(self, tx: Transaction, row: TurnRow, turn: Turn) -> TurnInfo:
        context = tx.messages([row.id])[row.id].context
        return self.info(row, turn, Reply.of(tx, [row])[row.id], context)


def _with_corrections(
    tx: Transaction, turn_id: str, after: int, frames: list[Frame]
) -> list[Frame]:
    """A cursor inside a gap is that of frames which a failover lost. Their text is taken back."""
    if not (after and frames and frames[0].seq > after + 1):
        return frames
    kept = tx.frames_in([(turn_id, 0, after)])[turn_id]
    if kept and kept[-1].seq == after:
        return frames
    return [Frame(frames[0].seq - 1, "reset", keep=len(fold(kept)), reason=FAILOVER), *frames]
