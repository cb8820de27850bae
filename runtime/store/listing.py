"""Finds the newest turns by status and by the start of their conversation's id.

No index is in the order of time within every prefix. So a search takes turns between two plans,
each with a growing limit: it walks back in time and filters, which is quick for a common prefix,
and it sorts all turns with the prefix, which is quick for a rare one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..text import decode, encode
from .rows import TurnRow
from .transaction import EVERYTHING, Bounds, Transaction, starting_with

NEWEST = "g"  # sorts after every id
FEW, MOST_WALKED = 100, 20_000  # rows in one query
SORTED_FOR_ONE_WALKED = 4  # conversations, at about the same cost


@dataclass(frozen=True)
class Listing:
    """Its pages are lists of ids below `before`, newest first."""

    tx: Transaction
    status: str | None = None
    prefix: str = ""

    def turns(self, before: str, limit: int) -> list[str]:
        walk = "newest_with_status" if self.status else "newest_turns"
        return self._search(walk, "sort_turns", before, limit)

    def latest_turns(self, before: str, limit: int) -> list[str]:
        """Gives one turn for each conversation. A status is that of this turn."""
        if self.status is None:
            return self._search("newest_latest_turns", "sort_latest_turns", before, limit)
        found = []
        for ids in pages(self.turns, before, max(limit, FEW)):
            found += sorted((turn for (turn,) in self.tx.run_over("are_latest", ids)), reverse=True)
            if len(found) >= limit:
                break
        return found[:limit]

    def in_doubt(self, before: str, limit: int) -> list[str]:
        """Lists the ended turns, of any status and prefix, that have an `unknown` call."""
        return [turn for (turn,) in self.tx.run("in_doubt", before, limit)]

    def statuses(self) -> dict[str, bool]:
        """Returns the wanted statuses that some turn has, with whether they are endings."""
        return {
            name: ended for name, ended in self.tx.run("statuses") if self.status in (None, name)
        }

    def counts(
        self, first: str, before: str, dividers: Sequence[str]
    ) -> Iterator[tuple[str, str, int, int]]:
        """A status, a reason, how many of the three `dividers` are newer, and how many turns."""
        for status in self.statuses():
            for row in self.tx.run("count_turns", status, first, before, *self._bounds, *dividers):
                yield status, *row

    def conversations(self, limit: int) -> list[str]:
        """Returns the ids of some that have the prefix."""
        return [decode(name) for (name,) in self.tx.run("with_a_prefix", *self._bounds, limit)]

    def size(self) -> tuple[int, int]:
        """Returns how many conversations have the prefix, and how many turns they have."""
        return self.tx.run("count_with_prefix", *self._bounds)[0]

    def rows(self, ids: Sequence[str]) -> list[TurnRow]:
        return sorted(self.tx.turns(ids), key=lambda row: row.id, reverse=True)

    @property
    def _bounds(self) -> Bounds:
        return starting_with(self.prefix)

    def _search(self, walk: str, sort: str, before: str, limit: int) -> list[str]:
        tx, status, prefix = self.tx, self.status or "", encode(self.prefix)
        found, size, walked, counted = list[str](), min(limit, MOST_WALKED), 0, 0
        while (missing := limit - len(found)) > 0:
            if prefix and walked >= counted:
                most = (counted := 2 * walked + size) * SORTED_FOR_ONE_WALKED
                if tx.run("count_conversations", *self._bounds, most)[0][0] < most:
                    rest = tx.run(sort, status, before, missing, *self._bounds, EVERYTHING)
                    return found + [turn for (turn,) in rest]
            page = tx.run(walk, status, before, size)
            found += (turn for turn, conversation in page if conversation.startswith(prefix))
            if len(page) < size:
                break
            before, walked, size = page[-1][0], walked + size, min(2 * size, MOST_WALKED)
        return found[:limit]


def pages(page: Callable[[str, int], list[str]], before: str, size: int) -> Iterator[list[str]]:
    while ids := page(before, size):
        yield ids
        before = ids[-1]
