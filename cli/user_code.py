"""Loads something that a service has defined, given its name on the command line."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ..model import DesignError
from ..properties.loading import running
from .exits import BadInput


@contextmanager
def loaded(name: str) -> Iterator[Any]:
    """Loads `MODULE:NAME` or `FILE.py:NAME`, which may import from the current folder."""
    source, _, attribute = name.rpartition(":")
    if not (source and attribute):
        raise BadInput(f"{name}: write MODULE:NAME or FILE.py:NAME, as in app:chat")
    sys.path.insert(0, str(Path.cwd()))
    with ExitStack() as stack:
        with blamed_on(name):
            if source.endswith(".py"):
                found = attrgetter(attribute)(stack.enter_context(running(source)))
            else:
                found = resolve_name(name)
        yield found


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Turns an error in the service's code into a message, with the last line of its own."""
    try:
        yield
    except DesignError as error:
        raise BadInput(str(error)) from None
    except (Exception, SystemExit) as error:
        places = [
            f" ({file.relative_to(Path.cwd())}:{frame.lineno})"
            for frame in traceback.extract_tb(error.__traceback__)
            if (file := Path(frame.filename).absolute()).is_relative_to(Path.cwd())
            and file.is_file()
            and "site-packages" not in file.parts
        ]
        raise BadInput(f"{name}: {type(error).__name__}: {error}{''.join(places[-1:])}") from None
