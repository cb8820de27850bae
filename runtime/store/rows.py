"""What the tables hold. Fields are in the order of their columns."""

import secrets
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import NamedTuple

SET_ASIDE = "set aside"  # owns a turn whose hook kills workers, so that none takes it


def new_turn_id(now_ms: int) -> str:
    """Ids sort by time, which listings rely on, and new rows land at the end of every index."""
    number = next(_ids_made_at(now_ms)) % 0x1000
    return f"{first_id_at(now_ms)}{number:03x}{secrets.randbits(68):017x}"


@lru_cache(maxsize=64)  # a process may have several stores, each with its clock
def _ids_made_at(now_ms: int) -> "count[int]":
    return count()


def first_id_at(at_ms: int) -> str:
    """It sorts before the ids of that millisecond, and after all earlier ones."""
    return f"{max(at_ms, 0):012x}"


def accepted_at_ms(turn_id: str) -> int:
    return int(turn_id[:12], 16)


@dataclass(slots=True)
class TurnRow:
    id: str
    conversation: str
    position: int  # in its conversation, from 1
    key: str | None
    record: str  # the model's `Turn` as JSON. Only `step` changes it.

    # Copied from the record, for the indexes.
    running: bool = False
    ended_at_ms: int | None = None
    lane: str | None = None  # which queue it waits in for a worker, if any
    due_at_ms: int = 0

    owner: str | None = None  # the worker that runs it or calls its hook
    last_write: int = 0  # which of its owner's commits last stepped or claimed it
    blocked: bool = False  # another turn goes first or, if this one has ended, owes its outcome
    followed: bool = False  # another turn has come to wait for it
    replaced: bool = False
    pruned: bool = False

    steps: int = 0
    last_seq: int = 0
    checksum: int = 0  # of the journal
    cause: str = ""  # of the latest interruption, or the kind of `Rejected` that ended it
    retry_after_ms: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    reply: str | None = None  # the fold of its frames, once it has ended
    transcript: str | None = None  # and its steps with their calls and results, if any, as JSON

    # More that is copied for queries. A store of an older schema is read without all from here on.
    state: str = ""
    status: str = ""  # empty once it is deleted, which keeps it out of every listing
    reason: str = ""
    started: bool = False
    owes_outcome: bool = False
    in_doubt: bool = False  # it has ended with a call that is `unknown`

    message_size: int = 0  # in characters, with its metadata
    file_bytes: int = 0
    server: int = 0  # the `Transaction.server` that stored its latest frame
    deleted: bool = False  # it holds no text, and stays only until `on_outcome` has heard of it
    tenant: str | None = None  # stored as a JSON string, or as empty text
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def tokens(self) -> tuple[int, int, int, int]:
        """Gives the counts in the order of `Usage`, and of a journal's notes."""
        cached = self.cache_read_tokens, self.cache_write_tokens
        return self.input_tokens, self.output_tokens, *cached

    def add_tokens(self, read: int = 0, written: int = 0, hit: int = 0, cached: int = 0) -> None:
        self.input_tokens += read
        self.output_tokens += written
        self.cache_read_tokens += hit
        self.cache_write_tokens += cached


class MessageRow(NamedTuple):
    turn: str
    text: str
    context: str


class JournalRow(NamedTuple):
    turn: str
    step: int
    at_ms: int
    event: str
    transitions: str
    setup: str
    note: str | None


class SetupRow(NamedTuple):
    """The design and the policy under which a step was taken."""

    id: str
    design: str
    fingerprint: str
    policy: str
