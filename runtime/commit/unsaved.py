"""What a commit has changed and not yet written, which then goes to the store in bulk."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ...model import Turn
from .. import transcript
from ..extras import PARTS
from ..store.rows import JournalRow, MessageRow, TurnRow
from ..store.transaction import Transaction
from ..values import Frame, fold, to_json
from .lanes import START, START_APART, due_at_ms, lane


@dataclass(slots=True)
class Unsaved:
    rows: dict[str, TurnRow] = field(default_factory=dict)
    records: set[str] = field(default_factory=set)  # those of `rows` whose record has changed
    stepped: dict[str, TurnRow] = field(default_factory=dict)
    messages: list[MessageRow] = field(default_factory=list)
    extras: dict[tuple[str, str], tuple[TurnRow, str, str]] = field(default_factory=dict)
    entries: list[JournalRow] = field(default_factory=list)
    frames: list[tuple[str, Frame]] = field(default_factory=list)
    chunks: list[tuple[JournalRow, Frame]] = field(default_factory=list)
    cut_tools: list[tuple[str, str, bytes]] = field(default_factory=list)

    def write(
        self,
        tx: Transaction,
        turn_of: Callable[[TurnRow], Turn],
        replies: Mapping[str, list[str] | None],
        tenant_lanes: Callable[[list[TurnRow]], Mapping[str, str]],
    ) -> None:
        """`replies` has the text of some turns, whose frames then need not be read back."""
        tx.add_messages(self.messages)
        tx.add_frames(self.frames)
        tx.add_journal(self.entries)
        tx.add_chunks(self.chunks)
        tx.run_over("add_cut_tools", self.cut_tools)
        self._sum_up_endings(tx, replies)
        queued = []
        for row in self.rows.values():
            try:
                turn = turn_of(row)
            except ValueError:
                continue  # another design's record, which no step here has changed
            self._describe(row, turn)
            starts = row.lane in (START, START_APART) and turn.due_at_ms <= tx.now_ms
            if starts and turn.state == "queued":
                queued.append(row)
        for turn_id, name in tenant_lanes(queued).items() if queued else ():
            row = self.rows[turn_id]
            # One that has run before, and waited for a person, goes ahead of its tenant's new ones.
            row.lane, row.due_at_ms = name, 0 if turn_of(row).lease else row.due_at_ms
        tx.save_turns(self.rows.values())
        tx.save_extras(self.extras.values())
        tx.save_progress(row for row in self.stepped.values() if row.id not in self.rows)

    def _sum_up_endings(self, tx: Transaction, replies: Mapping[str, list[str] | None]) -> None:
        """In a form that outlasts the frames."""
        ending = [r for r in self.rows.values() if r.ended_at_ms is not None and r.reply is None]
        frames = tx.frames(row.id for row in ending if replies.get(row.id) is None)
        for row in ending:
            if (chunks := replies.get(row.id)) is not None:
                row.reply = "".join(chunks)
                continue
            steps = transcript.record_of(frames[row.id])
            row.reply, row.transcript = fold(frames[row.id]), to_json(steps) if steps else None
            calls = (call for step in steps for call in step["calls"])
            row.in_doubt = any(call["status"] == "unknown" for call in calls)
            if parts := transcript.parts_of(frames[row.id]):
                self.extras[row.id, PARTS] = row, PARTS, to_json(parts)

    def _describe(self, row: TurnRow, turn: Turn) -> None:
        """Bring the record, and the columns that are copied from it, up to date."""
        if row.id in self.records:
            row.record = turn.to_json()
        row.running, row.lane = turn.leased, lane(row, turn)
        row.due_at_ms = due_at_ms(row, turn)
        row.state, row.status = turn.state, "" if row.deleted else turn.status
        row.reason, row.started = turn.reason, turn.lease > 0
        row.owes_outcome = turn.duty == "announce"
