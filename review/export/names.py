"""Identifiers for a design's own words, which must not be read as code."""

import re
from collections.abc import Hashable


def plain(text: str) -> str:
    """Makes a text safe in an identifier, a comment or a format string, in Promela and SMT-LIB."""
    return re.sub(r"\W", "_", text, flags=re.ASCII)


class Names:
    """Gives each thing one identifier, and no two things the same."""

    def __init__(self) -> None:
        self._given: dict[Hashable, str] = {}
        self.texts: dict[str, None] = {}  # those that stand for a text, which need declaring

    def text(self, text: str) -> str:
        self.texts[name := self.of(("text", text), f"text_{text}")] = None
        return name

    def of(self, thing: Hashable, wanted: str) -> str:
        if thing not in self._given:
            name = plain(wanted)
            while name in self._given.values():
                name += "_"
            self._given[thing] = name
        return self._given[thing]
