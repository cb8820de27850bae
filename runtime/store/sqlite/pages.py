"""Wipes the copies of rows that `PRAGMA secure_delete` misses.

When SQLite rebuilds a page of a b-tree, the old cells stay in the page's unallocated space, long
after their rows have moved or gone. SQLite never reads that space. `VACUUM` would clear it too, but
keeps every writer out while it copies the whole store.
The format: https://sqlite.org/fileformat2.html#b_tree_pages
"""

import struct
from collections.abc import Iterable, Iterator
from io import SEEK_END
from typing import BinaryIO

HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # by a b-tree page's first byte
# Any other page begins with the number of a page, whose first byte is below 2 up to here.
MOST_PAGES = 2**25
PAGES_AT_ONCE = 256

_cells_and_start = struct.Struct(">3xHH").unpack_from


class Pages:
    def __init__(self, file: BinaryIO, page_bytes: int) -> None:
        self._file, self._size = file, page_bytes

    def with_residue(self) -> list[int]:
        """Their offsets. It needs no lock, since residue never moves to another page."""
        found, end, step = [], self._file.seek(0, SEEK_END), PAGES_AT_ONCE * self._size
        for offset in range(self._size, end, step):  # the first page holds only the schema
            self._file.seek(offset)
            found += (offset + page for page, _ in self._residue(self._file.read(step)))
        return found

    def wipe(self, offsets: Iterable[int]) -> list[int]:
        """Returns the pages that still had residue. No checkpoint may run meanwhile."""
        wiped = []
        for offset in offsets:
            self._file.seek(offset)
            for _, space in self._residue(self._file.read(self._size)):
                self._file.seek(offset + space.start)
                self._file.write(bytes(len(space)))
                wiped.append(offset)
        return wiped

    def _residue(self, block: bytes) -> Iterator[tuple[int, range]]:
        """Where each such page begins, and its space between the cells' pointers and the cells."""
        zeros = memoryview(bytes(self._size))
        for page in range(0, len(block) - self._size + 1, self._size):
            if header := HEADER_BYTES.get(block[page]):
                cells, start = _cells_and_start(block, page)
                space = range(page + header + 2 * cells, page + min(start or 2**16, self._size))
                if not block.startswith(zeros[: len(space)], space.start):
                    yield page, space
