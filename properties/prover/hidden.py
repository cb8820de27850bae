"""What a symbolic run of a turn may not look at."""

from collections.abc import Sequence

from ...checker.smt.symbolic import refusal

_look = refusal("a look at a turn's calls (use `event.outlook`, or a guard of the call machine)")


class Hidden:
    """Stands for a turn's calls. Any stand-in that could be read would be one batch, not all."""

    __bool__ = __len__ = __iter__ = __getitem__ = __contains__ = __eq__ = __hash__ = _look
    __add__ = __radd__ = __lt__ = __gt__ = __getattr__ = __repr__ = _look
    __class__ = property(_look)  # type: ignore


# So that a `case [...]` asks for its length, and is refused.
Sequence.register(Hidden)  # type: ignore[attr-defined]
