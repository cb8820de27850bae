"""The text and the parts of a reply's steps as chunks, and how they are taken back. No I/O."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from .. import Part
from .parts import Json, part_id, source_or_data

# Only version 7 can take anything back. For "v6" a step is held until it is final. For "v6-live"
# it streams, and the connection is cut to take it back, since a resume starts afresh.
Client = Literal["v7", "v6", "v6-live"]

DELTA_CHARACTERS = 65_536  # a reader that stalls holds one as JSON


class MustResume(Exception):
    """The client shows something that is void, and can be rid of it only by a replay."""


class StepChunks:
    """A step's text is one part, which stands where it began: a source does not split it."""

    def __init__(self, client: Client, shown: int) -> None:
        self._client, self._number = client, shown
        self._items: list[str | Part] = []
        self._owes_finish = self._begun = False
        self._texts = self._parts = 0
        self._text_id = self._reasoning_id = ""  # of those that are open

    def add(self, item: str | Part) -> Iterator[Json]:
        if item:
            self._items.append(item)
            if self._client != "v6":
                yield from self._write(item)

    def take_back(self, kind: type[str | Part]) -> Iterator[Json]:
        """The client can only clear a whole step, so the rest of it is sent again."""
        count, self._items = len(self._items), [i for i in self._items if not isinstance(i, kind)]
        if len(self._items) == count or self._client == "v6":
            return
        if self._client != "v7":
            raise MustResume
        self._parts, self._text_id, self._reasoning_id = 0, "", ""
        yield {"type": "reset-step"}
        yield from self._write_all()

    def before_calls(self) -> Iterator[Json]:
        """Closes the step's text and parts. Whatever is added next begins another."""
        yield from self._begin()
        yield from self._close()
        self._number, self._items, self._parts, self._begun = self._number + 1, [], 0, False

    def finish(self) -> Iterator[Json]:
        if not self._number:  # version 6 takes no message without parts
            yield from self._begin()
        yield from self._close()
        if self._owes_finish:
            yield {"type": "finish-step"}

    def _begin(self) -> Iterator[Json]:
        if not self._begun:
            if self._owes_finish:
                yield {"type": "finish-step"}
            self._owes_finish = self._begun = True
            yield {"type": "start-step"}

    def _close(self) -> Iterator[Json]:
        if self._client == "v6":
            yield from self._write_all()
        yield from self._end_reasoning()
        if self._text_id:
            yield {"type": "text-end", "id": self._text_id}
            self._text_id = ""

    def _write_all(self) -> Iterator[Json]:
        for is_text, run in groupby(self._items, lambda item: isinstance(item, str)):
            for item in ["".join(map(str, run))] if is_text else run:
                yield from self._write(item)

    def _write(self, item: str | Part) -> Iterator[Json]:
        if isinstance(item, str):
            if not self._text_id:
                yield from self._make_way()
                self._texts += 1
                self._text_id = str(self._texts)
                yield {"type": "text-start", "id": self._text_id}
            yield from _deltas("text-delta", self._text_id, item)
        elif item.type == "reasoning":
            if not self._reasoning_id:
                yield from self._make_way()
                self._reasoning_id = self._next_id()
                yield {"type": "reasoning-start", "id": self._reasoning_id}
            yield from _deltas("reasoning-delta", self._reasoning_id, item.data)
        else:
            yield from self._make_way()
            yield source_or_data(item, self._next_id())

    def _make_way(self) -> Iterator[Json]:
        yield from self._begin()
        yield from self._end_reasoning()

    def _end_reasoning(self) -> Iterator[Json]:
        if self._reasoning_id:
            yield {"type": "reasoning-end", "id": self._reasoning_id}
            self._reasoning_id = ""

    def _next_id(self) -> str:
        self._parts += 1
        return part_id(self._number, self._parts - 1)


def _deltas(kind: str, part: str, text: str) -> Iterator[Json]:
    for at in range(0, len(text), DELTA_CHARACTERS):
        yield {"type": kind, "id": part, "delta": text[at : at + DELTA_CHARACTERS]}
