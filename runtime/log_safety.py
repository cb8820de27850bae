"""Keeps text from outside, which errors often quote, from forging a line of the log."""

import logging
import re
import traceback

# Controls, line separators, marks that turn the direction of writing, and halves of characters.
UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def keep_as_text(record: logging.LogRecord) -> bool:
    """A filter. A message stays on one line, and each line of its traceback is indented."""
    if UNPRINTABLE.search(message := record.getMessage()):
        record.msg, record.args = _escaped(message), None
    if record.exc_info and record.exc_info[1]:
        lines = "".join(traceback.format_exception(record.exc_info[1])).rstrip().split("\n")
        record.exc_text = "\n".join(f"    {_escaped(line)}" for line in lines)
    return True


def _escaped(text: str) -> str:
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
