"""A conversation as messages: all of it for a service, or a request's worth for the model."""

import json
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import merge
from itertools import islice, takewhile, tee
from typing import Any, NamedTuple

from .. import limits
from ..errors import REJECTIONS, NotFound
from ..prompts.window import BYTES_TO_A_CHARACTER, PastTurn, Prompt, Window, count_of
from ..store import extras
from ..store.places import Places
from ..store.rows import TurnRow
from ..store.transaction import Transaction
from ..tools.tool import Tool
from ..transcript.calls import PENDING, StoredCall
from ..transcript.steps import calls_in, messages_of, steps_of
from ..transcript.text import as_written
from ..values import Message, Reasoning, Request
from .progress import Progress
from .reader import Reply

SUMMARY_BEGINS = "A summary of the conversation so far:\n\n"
FILES_LEFT_OUT = "\n\n(The files of this message are left out.)"
ROOM_LASTS_TURNS = 50  # then all is tried again, since the model may have changed
ROWS_AT_ONCE = 200
WITH_FILES = extras.ATTACHMENTS, extras.IMPORTED


class OtherCalls(NamedTuple):
    """The calls of other turns that this one must not repeat."""

    steered: list[list[StoredCall]]
    """Those of each step of the turns that it has taken over."""
    pending: list[StoredCall]
    """Those that the turns which it has overtaken have yet to make."""


class Prepared(NamedTuple):
    request: Request
    prompt: Prompt
    progress: Progress
    others: OtherCalls


@dataclass(frozen=True)
class History:
    last_turns: int | None
    """How many earlier ones a request holds at most. A steered turn counts with its successor."""

    def messages(self, tx: Transaction, name: str, before: int, limit: int | None) -> list[Message]:
        size = min(limit or ROWS_AT_ONCE, ROWS_AT_ONCE)
        rows = list(islice(_paged(tx, name, 0, before, size), limit and min(limit, before)))[::-1]
        return [message for turn in self._turns(tx, rows) for message in turn.messages]

    def prepare(
        self, tx: Transaction, row: TurnRow, kind: str, tools: dict[str, Tool], steps: Progress
    ) -> Prepared:
        """`steps` must be up to date."""
        if (message := tx.messages([row.id]).get(row.id)) is None:
            raise NotFound(f"turn {row.id} was deleted")
        names = extras.TOOLS, extras.ATTACHMENTS, extras.METADATA, extras.CHECKPOINT
        own = tx.extras([row.id], *names)[row.id]
        asked = [_question(row, message.text, own), *steps.messages]
        places, overtaken = Places(tx, row.conversation), tx.overtaken(row)
        prompt, steered = self._prompt(tx, row, asked, places)
        if extras.CHECKPOINT not in own:
            own[extras.CHECKPOINT] = _last_checkpoint(tx, row, places)
        allowed = own.get(extras.TOOLS, tools)
        request = Request(
            turn_id=row.id,
            conversation=row.conversation,
            messages=prompt.messages,
            context=json.loads(message.context),
            kind=kind,
            partial=steps.partial if kind == "continue" else "",
            tools=tuple(tool for name, tool in tools.items() if name in allowed),
            tenant=row.tenant,
            allowed_tools=frozenset(allowed) if extras.TOOLS in own else None,
            checkpoint=own[extras.CHECKPOINT],
            steps=tuple(steps.messages),
            steered=frozenset(each.id for each in steered),
            overtaken=frozenset(each.id for each in overtaken),
        )
        taken_over = [step.calls for each in steered for step in steps_of(each.transcript)]
        others = OtherCalls(taken_over, _pending_calls(tx, overtaken))
        return Prepared(request, prompt, steps, others)

    def _prompt(
        self, tx: Transaction, row: TurnRow, own: list[Message], places: Places
    ) -> tuple[Prompt, list[TurnRow]]:
        """Also returns the turns that this one has taken over."""
        shrunk_at, stored = tx.latest_extra(row, extras.WINDOW, spoken=True)
        window, has_shrunk = Window(*stored or ()), shrunk_at == row.position
        if not has_shrunk:
            window = window.without_guesses()
        if row.position - shrunk_at > ROOM_LASTS_TURNS:
            window = window._replace(room=None)
        system_at, system = tx.latest_extra(row, extras.SYSTEM)
        system = [extras.message_from(each, None) for each in system or ()]
        summed_up_to, text = tx.latest_extra(row, extras.SUMMARY)
        if summed_up_to <= window.doubted_up_to:
            summed_up_to, text = 0, None
        summary = [] if text is None else [Message("system", SUMMARY_BEGINS + text)]
        rows, ahead = tee(self._read_before(tx, row, max(summed_up_to, system_at), places))
        ended = (each for each in ahead if each.ended_at_ms is not None)
        steered = list(takewhile(_is_steered, ended))[::-1]
        past, unread = self._within_limits(tx, rows, window)
        earlier = system, summary, summed_up_to, unread, past
        return Prompt(*earlier, own, row.position, window, has_shrunk), steered

    def _read_before(
        self, tx: Transaction, row: TurnRow, after: int, places: Places
    ) -> Iterator[TurnRow]:
        """Yields the turns that the model reads before this one, the last of them first."""
        left, before = self.last_turns, places.of(row)[0] + 1
        size = ROWS_AT_ONCE if left is None else min(left + 2, ROWS_AT_ONCE)
        stayed = _paged(tx, row.conversation, after, before, size)
        stayed = (each for each in stayed if each.id not in places.moved)
        moved = (each for each in places.moved_rows(tx) if each.position > after)
        for each in merge(stayed, moved, key=places.of, reverse=True):
            if each.id == row.id:
                continue
            if left is not None and not _is_steered(each) and (left := left - 1) < 0:
                return
            yield each

    def _within_limits(
        self, tx: Transaction, rows: Iterator[TurnRow], window: Window
    ) -> tuple[list[PastTurn], Counter[str]]:
        """Returns the turns that are worth reading, and a count of the calls before them."""
        characters, file_bytes = limits.HISTORY_CHARACTERS, limits.HISTORY_FILE_BYTES
        if window.room is not None:  # half, so that files leave room for what was said
            file_bytes = min(file_bytes, window.room * BYTES_TO_A_CHARACTER // 2)
        kept, without_files, unread = [], set(), Counter[str]()
        for row in rows:
            characters -= row.message_size + len(row.reply or "") + len(row.transcript or "")
            if characters < 0 and kept:
                calls = calls_in(steps_of(row.transcript))
                unread.update(count_of(call.name, call.status) for call in calls)
                continue
            kept.append(row)
            if row.file_bytes > file_bytes:
                without_files.add(row.id)
            else:
                file_bytes -= row.file_bytes
        return self._turns(tx, kept[::-1], without_files, for_a_request=True), unread

    def _turns(
        self,
        tx: Transaction,
        rows: Sequence[TurnRow],
        without_files: Container[str] = (),
        *,
        for_a_request: bool = False,
    ) -> list[PastTurn]:
        ids = [row.id for row in rows]
        questions, replies = tx.messages(ids), Reply.of(tx, rows, parts=False)
        names = extras.METADATA, extras.SEPARATED, extras.SYSTEM, extras.REASONING
        more = tx.extras(ids, *names)
        files = tx.extras((each for each in ids if each not in without_files), *WITH_FILES)
        turns = []
        for row in rows:
            reply, own = replies[row.id], more[row.id] | files[row.id]
            if for_a_request and row.reply is None:
                _note_pending(reply)
            if imported := own.get(extras.IMPORTED) or own.get(extras.SYSTEM):
                messages = [extras.message_from(each, row.id) for each in imported]
            else:
                question = _question(row, questions[row.id].text, own)
                if row.id in without_files:
                    question = replace(question, text=(question.text + FILES_LEFT_OUT).lstrip())
                messages = [question, *_answer(row, reply, own)]
            facts = row.cause in REJECTIONS, bool(reply.text), row.state == "superseded"
            turns.append(PastTurn(messages, row.position, *facts))
        return turns


def _paged(tx: Transaction, name: str, after: int, before: int, size: int) -> Iterator[TurnRow]:
    """Yields the turns between two positions, newest first, without those that were withdrawn."""
    while page := tx.history(name, before, size, after):
        yield from (row for row in reversed(page) if not _is_withdrawn(row))
        if len(page) < size:
            return
        before = page[0].position


def _last_checkpoint(tx: Transaction, row: TurnRow, places: Places) -> Any:
    at, value = tx.latest_extra(replace(row, position=places.of(row)[0]), extras.CHECKPOINT)
    for turn, place in places.moved.items():
        if place > (at, 0) and (found := tx.extras([turn], extras.CHECKPOINT)[turn]):
            return found[extras.CHECKPOINT]
    return value


def _pending_calls(tx: Transaction, overtaken: list[TurnRow]) -> list[StoredCall]:
    replies = Reply.of(tx, overtaken, parts=False).values()
    calls = (call for reply in replies for call in calls_in(reply.steps))
    return [call for call in calls if not (call.settled or call.client or call.delegation)]


def _note_pending(reply: Reply) -> None:
    """Gives the open calls of a turn that has been overtaken a result, as each provider demands."""
    for call in (call for call in calls_in(reply.steps) if not call.settled):
        call.status, call.reason, call.result, call.decision = "unknown", None, PENDING, None


def _is_steered(row: TurnRow) -> bool:
    return row.reason == "steered"


def _is_withdrawn(row: TurnRow) -> bool:
    """Cancelled while queued, so that no model ever saw it, and it has inherited no effect."""
    return row.state == "cancelled" and not (row.started or row.transcript)


def _question(row: TurnRow, text: str, own: dict[str, Any]) -> Message:
    files, metadata = own.get(extras.ATTACHMENTS, ()), own.get(extras.METADATA)
    attachments = extras.attachments_from(files)
    return Message("user", text, attachments=attachments, metadata=metadata, turn_id=row.id)


def _answer(row: TurnRow, reply: Reply, own: dict[str, Any]) -> Iterator[Message]:
    separated = own.get(extras.SEPARATED, ())
    yield from messages_of(reply.steps, row.id, separated)
    if text := as_written(reply.last_text, len(reply.steps), separated):
        blocks = [Reasoning(*block) for block in own.get(extras.REASONING, ())]
        yield Message("assistant", text, reasoning=blocks, turn_id=row.id)
