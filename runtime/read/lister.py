"""Pages of turns and of conversations, as a service sees them."""

import codecs
import re
from dataclasses import dataclass

from ...model import Turn
from ...model.vocabulary import Vocabulary
from .. import limits
from ..errors import NotFound
from ..store import extras
from ..store.listing import NEWEST, Listing
from ..store.rows import TurnRow, accepted_at_ms
from ..store.transaction import EVERYTHING, Transaction
from ..text import decode
from ..values import ConversationInfo, TurnInfo
from .reader import Reader, Reply

TITLE_CHARACTERS = 100


def statuses_of(vocabulary: Vocabulary) -> list[str]:
    states = *vocabulary.unended, "on_hold", *vocabulary.endings
    return list(dict.fromkeys("running" if s in vocabulary.running else s for s in states))


def outline(row: TurnRow) -> Turn:
    """Returns as much of the record as can be read whatever design wrote it."""
    return Turn(state=row.status, reason=row.reason)


def cursor(after: str | None) -> str:
    """An id tells its place in time, so its turn need not exist any longer."""
    if after is None:
        return NEWEST
    if not re.fullmatch("[0-9a-f]{32}", after := limits.check_text("after", after)):
        raise NotFound(f"after must be a turn's id, not {after!r:.80}")
    return after


@dataclass(frozen=True)
class Lister:
    reader: Reader
    status: str | None
    prefix: str
    before: str
    limit: int

    @staticmethod
    def checked(
        reader: Reader, status: str | None, prefix: str | None, limit: int, after: str | None
    ) -> "Lister":
        if status is not None:
            limits.check_choice("status", status, tuple(statuses_of(reader.design.vocabulary)))
        prefix = "" if prefix in (None, "") else limits.check_name("prefix", prefix)
        limits.check_count("limit", limit, 1)
        return Lister(reader, status, prefix, cursor(after), min(limit, EVERYTHING))

    def turns(self, tx: Transaction) -> list[TurnInfo]:
        listing = Listing(tx, self.status, self.prefix)
        rows = listing.rows(ids := listing.turns(self.before, self.limit))
        messages, replies = tx.messages(ids), Reply.of(tx, rows)
        return [
            self.reader.info(row, outline(row), replies[row.id], messages[row.id].context)
            for row in rows
        ]

    def conversations(self, tx: Transaction) -> list[ConversationInfo]:
        listing = Listing(tx, self.status, self.prefix)
        ids = listing.latest_turns(self.before, self.limit)
        rows = sorted(tx.run_over("statuses_of", ids), reverse=True)  # without their long replies
        wanted = [(name, 4 * TITLE_CHARACTERS, extras.SYSTEM) for _, name, _ in rows]
        titles = {decode(name): _title(text) for name, text in tx.run_over("openings", wanted)}
        return [
            ConversationInfo(
                id=decode(name),
                title=titles[decode(name)],
                turn_id=turn_id,
                status=status,
                active_at_ms=accepted_at_ms(turn_id),
            )
            for turn_id, name, status in rows
        ]


def _title(opening: bytes | None) -> str:
    """The bytes may end inside a character."""
    text = codecs.getincrementaldecoder("utf-8")("surrogatepass").decode(opening or b"")
    return " ".join(text.split())[:TITLE_CHARACTERS]
