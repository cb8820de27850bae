"""A new turn: behind the others, or in the place of some, whose effects it then inherits."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from .. import limits
from ..errors import Busy, Conflict, Deleted, NotFound
from ..store.extras import ATTACHMENTS, IMPORTED, METADATA, STEERS, TOOLS, file_bytes
from ..store.rows import MessageRow, TurnRow, new_turn_id
from ..text import to_json
from ..transcript.steps import steps_of
from .commands import expect_readable
from .commit import Commit
from .deleting import was_deleted
from .tenants import expect_room_in_queue, queue_place


@dataclass(frozen=True, slots=True)
class Submission:
    conversation: str
    text: str
    key: str | None
    context: str
    extras: dict[str, str] = field(default_factory=dict)
    if_busy: str = "queue"
    replaces: str | None = None
    rewind: bool = False
    is_retry: bool = False
    tenant: str | None = None
    most_queued: int | None = None
    follows: str | None = None
    quiet_ms: int = 0


def submit(commit: Commit, new: Submission) -> TurnRow:
    """Store the message, or return the turn that its key already has."""
    row = TurnRow(new_turn_id(commit.now_ms), new.conversation, 1, new.key, "", tenant=new.tenant)
    latest = commit.latest.get(new.conversation)
    if latest and new.key is not None:
        commit.flush()
        if known := commit.adopt(commit.tx.by_key(new.conversation, new.key)):
            _expect_same(commit, new, known[0])
            return known[0]
    if new.key is not None and was_deleted(commit, new.conversation, new.key):
        raise Deleted("the message with this key has been deleted")
    if new.follows is not None and was_deleted(commit, new.conversation, new.follows):
        raise Conflict("the conversation that this message belongs to has been deleted")
    replaced = _replaced(commit, new, latest)
    if place := queue_place(new.tenant, new.most_queued):
        expect_room_in_queue(commit, place, new.tenant, new.most_queued or 0)
    if latest:
        _make_room(commit, new, row, latest, replaced)
    row.message_size = len(new.text) + len(new.extras.get(METADATA, ""))
    row.file_bytes = file_bytes(new.extras.get(ATTACHMENTS, ""))
    commit.add(row, message := MessageRow(row.id, new.text, new.context))
    for name, value in new.extras.items():
        commit.set_extra(row, name, value)
    if place:
        commit.tx.run("add_place", place, row.id)
    if replaced:
        limit = commit.tx.extras([replaced[0].id], TOOLS)[replaced[0].id].get(TOOLS)
        if limit is not None and TOOLS not in new.extras:
            commit.set_extra(row, TOOLS, to_json(limit))
        _inherit(commit, row, replaced, everything=new.is_retry)
    elif not new.extras:
        commit.plain_messages[row.id] = message
    if new.if_busy == "steer" and latest:
        commit.set_extra(row, STEERS, "true")
    if new.quiet_ms:
        commit.send(row, commit.event(row, "defer", delay_ms=new.quiet_ms))
    return row


def retry(
    commit: Commit, turn_id: str, context: str | None, more: dict[str, str], most_queued: int | None
) -> TurnRow:
    commit.flush()
    if (old := commit.row(turn_id)).deleted:
        raise NotFound(f"there is no turn {turn_id!r}")
    if (status := commit.turn(old).status) not in ("failed", "cancelled"):
        raise Conflict(f"only a failed or cancelled turn can be retried, and this one is {status}")
    message = commit.tx.messages([old.id])[old.id]
    stored = commit.tx.extras([old.id], ATTACHMENTS, METADATA, IMPORTED)[old.id]
    if imported := stored.pop(IMPORTED, None):
        _, stored[ATTACHMENTS], plain = imported[0]
        stored[METADATA] = plain["metadata"]
    extras = {name: to_json(value) for name, value in stored.items()} | more
    # Its first line is that of the first try, and asking twice gives one turn.
    key = "\n".join([(old.key or "").partition("\n")[0], old.id])
    new = old.conversation, message.text, key, context or message.context, extras
    of_the_tenant: Any = {"tenant": old.tenant, "most_queued": most_queued}
    return submit(commit, Submission(*new, replaces=old.id, is_retry=True, **of_the_tenant))


def _expect_same(commit: Commit, new: Submission, known: TurnRow) -> None:
    """Otherwise the caller would take a message for accepted that nobody will answer."""
    text = commit.tx.messages([known.id])[known.id].text
    files = commit.tx.extras([known.id], ATTACHMENTS)[known.id].get(ATTACHMENTS, [])
    if (text, files) != (new.text, json.loads(new.extras.get(ATTACHMENTS, "[]"))):
        raise Conflict("this key is that of a message with another text or other files")


def _replaced(commit: Commit, new: Submission, latest: TurnRow | None) -> list[TurnRow]:
    if new.replaces is None:
        return []
    if latest and latest.id == new.replaces and not latest.deleted:
        return [latest]
    if new.is_retry:
        raise Conflict("only a conversation's latest turn can be retried")
    if not new.rewind:
        raise Conflict(
            f"replaces must name the conversation's latest turn, not {new.replaces!r:.80}"
        )
    commit.flush()
    match commit.tx.turns([new.replaces] if limits.could_be_turn_id(new.replaces) else []):
        case [first] if first.conversation == new.conversation and not first.replaced:
            return commit.adopt(commit.tx.history(new.conversation, after=first.position - 1))
    raise Conflict(f"replaces must name a turn of the history, not {new.replaces!r:.80}")


def _make_room(
    commit: Commit, new: Submission, row: TurnRow, latest: TurnRow, replaced: list[TurnRow]
) -> None:
    row.position = latest.position + 1
    if new.if_busy == "supersede":
        ahead, displaced = [], commit.unended(new.conversation)
    else:
        kept_before = replaced[0].position if replaced else row.position
        is_strict = new.if_busy == "reject"  # for which a turn that waits for a person counts too
        line = (
            commit.unended(new.conversation, 1) if is_strict else commit.in_line(new.conversation)
        )
        ahead = [r for r in line if r.position < kept_before]
        displaced = [old for old in replaced if old.ended_at_ms is None]
    if ahead and new.if_busy == "reject":
        raise Busy(f"the conversation is busy with turn {ahead[0].id}")
    if ahead and row.position - ahead[0].position > limits.QUEUED_TURNS:
        raise Busy(f"the conversation's queue is at its limit of {limits.QUEUED_TURNS:,} turns")
    expect_readable(commit, displaced)

    if latest.ended_at_ms is None:
        latest.followed = True
        commit.save(latest)
    for old in commit.in_parts(replaced):
        old.followed = old.replaced = True
        commit.save(old)
    for old in commit.in_parts(displaced):
        commit.send(old, commit.event(old, "supersede", by=row.id))
    row.blocked = bool(ahead)
    if ahead and ahead[0].blocked:  # as behind a waiting turn of a store from schema 4
        commit.vacated[new.conversation] = None


def _inherit(commit: Commit, row: TurnRow, replaced: list[TurnRow], *, everything: bool) -> None:
    """Copies the replaced turns' steps, but not their text, which the new reply replaces."""
    commit.flush()  # which gives those that have just ended their transcript
    for old in replaced:
        for step in steps_of(old.transcript):
            if everything or any(call.may_have_run for call in step.calls):
                for call in step.calls:  # any of their results may be what the filter stopped
                    call.withheld |= old.cause == "content_filter"
                inherited = to_json(replace(step, text="").to_dict())
                commit.send(row, commit.event(row, "inherit", text=inherited))
