"""Decodes the bytes of a log, plain or gzip, into a stream of text."""

import codecs
import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from io import BufferedReader, RawIOBase
from typing import IO, cast

CHUNK_SIZE = 64 * 1024

Warn = Callable[[int, str], None]
"""Takes a line number and a message, which never quotes the log."""

# One byte is all that `peek` promises on a pipe, and no JSON starts with this one.
_GZIP_FIRST_BYTE = b"\x1f"
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def read_text(stream: IO[bytes], warn: Warn) -> Iterator[str]:
    """Yield the text in chunks. Damage is a warning, because the rest is still evidence."""
    line, all_decoded = 1, True
    try:
        for chunk in codecs.iterdecode(_blocks(stream), "utf-8-sig", errors="surrogateescape"):
            if all_decoded and not chunk.isascii() and (byte := _UNDECODED_BYTE.search(chunk)):
                all_decoded = False
                warn(line + chunk.count("\n", 0, byte.start()), "not UTF-8; save the log as UTF-8")
            line += chunk.count("\n")
            yield chunk
    except EOFError:
        warn(line, "the gzip data is cut short; the rest of the log is missing")
    except (gzip.BadGzipFile, zlib.error):
        warn(line, "the gzip data is damaged; nothing after this line was read")


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    peekable = BufferedReader(cast(RawIOBase, stream))
    try:
        compressed = peekable.peek(1).startswith(_GZIP_FIRST_BYTE)
        plain = gzip.GzipFile(fileobj=peekable) if compressed else peekable
        # On meeting damage, `read` would throw away the good bytes that it had gathered.
        while block := plain.read1(CHUNK_SIZE):
            yield block
    finally:
        if not stream.closed:
            peekable.detach()  # Otherwise it would close the caller's stream.
