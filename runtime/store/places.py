"""The order in which the model reads a conversation's turns: that in which they have last run."""

from collections.abc import Iterator
from operator import itemgetter

from .extras import RESUMED_AFTER
from .rows import TurnRow
from .transaction import Transaction

Place = tuple[int, int]
"""A position, and 0 for the turn that has it. Turns that resume after that one count on from 1."""


class Places:
    def __init__(self, tx: Transaction, conversation: str) -> None:
        stored = tx.extras_named(conversation, RESUMED_AFTER)
        places = ((turn, (place[0], place[1])) for turn, place in stored.items())
        self.moved: dict[str, Place] = dict(sorted(places, key=itemgetter(1), reverse=True))
        """Those of the turns that have resumed after others, the latest first."""

    def of(self, row: TurnRow) -> Place:
        return self.moved.get(row.id, (row.position, 0))

    def moved_rows(self, tx: Transaction) -> Iterator[TurnRow]:
        for turn in self.moved:
            yield from tx.turns([turn])
