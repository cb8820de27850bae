"""The user's log must not tell of transitions that their machine never made."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def unlogged(up_to: int) -> Iterator[None]:
    was = logging.root.manager.disable
    logging.disable(max(was, up_to))
    try:
        yield
    finally:
        logging.disable(was)
