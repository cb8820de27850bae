"""Finds the newest turns by status and by the start of their conversation's id.

No one index can be in the order of time within every prefix. So there is one for each of a few
lengths of period, in the order of conversations within a period. One seek tells whether a period
has any match. Those with few are sorted here, and one with many is searched by its shorter periods.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from .migration import SCHEMA_VERSION
from .rows import TurnRow
from .templates import PERIODS, UNMIGRATED
from .transaction import Bounds, Transaction, decode, starting_with

NEWEST = "g"  # sorts after every id
INDEXED_SINCE_SCHEMA = 3
FEW = 100  # sorting so many ids costs less than looking closer


@dataclass(frozen=True)
class Listing:
    """Its pages are lists of ids below `before`, newest first."""

    tx: Transaction
    status: str | None = None
    prefix: str = ""

    def turns(self, before: str, limit: int) -> list[str]:
        if self.status is None and not self.prefix:
            return self._ids("newest", before, limit)
        found = []
        for status, has_ended in self.statuses().items():
            search = self._ended if has_ended else self._unended
            found += search(status, before, limit)
        return sorted(found, reverse=True)[:limit]

    def latest_turns(self, before: str, limit: int) -> list[str]:
        """One for each conversation. A status is that of this turn."""
        if self.status is None:
            widths = PERIODS if self.prefix else ()
            return self._search("latest_turns", "", widths, "", before, limit)
        found = []
        for ids in pages(self.turns, before, max(limit, FEW)):
            found += sorted((turn for (turn,) in self.tx.run_over("are_latest", ids)), reverse=True)
            if len(found) >= limit:
                break
        return found[:limit]

    def in_doubt(self, before: str, limit: int) -> list[str]:
        """Of any status and prefix: the ended turns that may have a call that is `unknown`."""
        return self._ids("in_doubt", before, limit)

    def statuses(self) -> dict[str, bool]:
        """Those that are wanted and that some turn has, with whether they are endings."""
        return {name: ended for name, ended in self._run("statuses") if self.status in (None, name)}

    def counts(
        self, first: str, before: str, dividers: Sequence[str]
    ) -> Iterator[tuple[str, str, int, int]]:
        """A status, a reason, how many of the three `dividers` are newer, and how many turns."""
        for status in self.statuses():
            for row in self._run("count_turns", status, first, before, *self._bounds, *dividers):
                yield status, *row

    def conversations(self, limit: int) -> list[str]:
        """The ids of some that have the prefix."""
        return [decode(name) for (name,) in self.tx.run("with_a_prefix", *self._bounds, limit)]

    def size(self) -> tuple[int, int]:
        """How many conversations have the prefix, and how many turns they have."""
        return self.tx.run("count_with_prefix", *self._bounds)[0]

    @property
    def is_migrated(self) -> bool:
        """A store that is only read keeps the schema that it has."""
        return self._schema == SCHEMA_VERSION

    def rows(self, ids: Sequence[str]) -> list[TurnRow]:
        return sorted(self.tx.turns(ids), key=lambda row: row.id, reverse=True)

    @cached_property
    def _schema(self) -> int:
        return self.tx.run("schema_version")[0][0]

    @property
    def _bounds(self) -> Bounds:
        return starting_with(self.prefix)

    def _ended(self, status: str, before: str, limit: int) -> list[str]:
        widths = PERIODS if self.prefix and self._schema >= INDEXED_SINCE_SCHEMA else ()
        return self._search("turns", status, widths, "", before, limit)

    def _unended(self, status: str, before: str, limit: int) -> list[str]:
        """They have no index by period, which each of their steps would have to write."""
        if self.prefix and len(few := self._run("unended_with_prefix", *self._bounds, FEW)) < FEW:
            return [turn for turn, its in few if its == status and turn < before]
        return self._search("turns", status, (), "", before, limit)

    def _search(
        self, table: str, status: str, widths: Sequence[int], period: str, before: str, limit: int
    ) -> list[str]:
        def read(statement: str, before: str, most: int) -> list[str]:
            return self._ids(statement, status, period, before, *self._bounds, most)

        if not widths:
            return read(f"walk_{table}", before, limit)
        (width, *shorter), found = widths, []
        closer = partial(self._search, table, status, shorter)
        while (missing := limit - len(found)) > 0:
            # They come period by period, so only the last period can have been cut short.
            ids = read(f"skim_{table}_{width}", before, most := missing + FEW)
            cut = ids[-1][:width] if len(ids) == most else None
            found += sorted((i for i in ids if i < before and i[:width] != cut), reverse=True)
            if cut is None:
                break
            if len(found) < limit:
                found += closer(cut, min(before, cut + NEWEST), limit - len(found))
            before = cut
        return found[:limit]

    def _ids(self, statement: str, *arguments: Any) -> list[str]:
        return [turn for (turn,) in self._run(statement, *arguments)]

    def _run(self, statement: str, *arguments: Any) -> list[Any]:
        return self.tx.run(statement if self.is_migrated else UNMIGRATED + statement, *arguments)


def pages(page: Callable[[str, int], list[str]], before: str, size: int) -> Iterator[list[str]]:
    while ids := page(before, size):
        yield ids
        before = ids[-1]
