"""What an operator asks of a store. It needs no design."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from ..store.listing import NEWEST, Listing, pages
from ..store.rows import SetupRow, TurnRow, first_id_at
from ..store.transaction import Transaction
from ..transcript.steps import calls_in, steps_of
from ..values import CallInfo

ROWS_AT_ONCE = 200
AGES_MS = {"under 1 min": 60_000, "under 1 h": 3_600_000, "under 1 day": 86_400_000}
AGES = (*AGES_MS, "older")


@dataclass(frozen=True)
class TurnQuery:
    """Of the turns with this status, reason and prefix, whose ids are from `first` to `before`."""

    tx: Transaction
    status: str | None = None
    reason: str | None = None
    prefix: str = ""
    first: str = ""
    before: str = NEWEST

    def turns(self) -> Iterator[TurnRow]:
        """Yields the turns, newest first."""
        listing = self._listing(self.status)
        found = (
            r for ids in pages(listing.turns, self.before, ROWS_AT_ONCE) for r in listing.rows(ids)
        )
        for row in takewhile(lambda row: row.id >= self.first, found):
            if self.reason in (None, row.reason):
                yield row

    def counts(self) -> dict[tuple[str, str], Counter[str]]:
        """Counts the turns of each status and reason by their `AGES`."""
        dividers = [first_id_at(self.tx.now_ms - age_ms) for age_ms in AGES_MS.values()]
        found = self._listing(self.status).counts(self.first, self.before, dividers)
        counts: dict[tuple[str, str], Counter[str]] = {}
        for status, reason, age, count in sorted(found):
            if self.reason in (None, reason):
                counts.setdefault((status, reason), Counter())[AGES[age]] = count
        return counts

    def calls(self, *statuses: str) -> Iterator[tuple[TurnRow, CallInfo]]:
        """Yields the calls with these statuses. Those of unfinished turns come first."""
        everything = Listing(self.tx)
        sources = [
            self._listing(s).turns for s, ended in everything.statuses().items() if not ended
        ]
        for source in sources + [everything.in_doubt] * ("unknown" in statuses):
            for ids in pages(source, self.before, ROWS_AT_ONCE):
                rows = everything.rows([turn for turn in ids if turn >= self.first])
                rows = [row for row in rows if row.conversation.startswith(self.prefix)]
                yield from (pair for pair in self._calls_of(rows) if pair[1].status in statuses)
                if ids[-1] < self.first:
                    break

    def _calls_of(self, rows: list[TurnRow]) -> Iterator[tuple[TurnRow, CallInfo]]:
        frames = self.tx.frames(r.id for r in rows if r.ended_at_ms is None)
        for row in rows:
            calls = calls_in(steps_of(row.transcript, frames[row.id]))
            # An inherited call is listed under the turn that made it.
            yield from ((row, call.info()) for call in calls if call.key.startswith(row.id))

    def _listing(self, status: str | None) -> Listing:
        return Listing(self.tx, status, self.prefix)


def setups_in_use(tx: Transaction) -> list[SetupRow]:
    """Returns the setup of the newest turn's last step or, with no journal to tell, all."""
    return [SetupRow(*row) for row in tx.run("setup_in_use", NEWEST)] or [*tx.setups().values()]
