"""What a symbolic run of a turn may not look at."""

from collections.abc import Sequence

from ...checker.smt.symbolic import refusal

_look = refusal("a read of `turn.calls` (use `event.outlook`, or a guard of the call machine)")


class OpaqueCalls:
    """Stands for a turn's calls, and refuses every read, since a proof must cover all batches."""

    __bool__ = __len__ = __iter__ = __getitem__ = __contains__ = __eq__ = __hash__ = _look
    __add__ = __radd__ = __lt__ = __gt__ = __getattr__ = __repr__ = _look
    __class__ = property(_look)  # type: ignore


# So that a `case [...]` asks for its length, and is refused.
Sequence.register(OpaqueCalls)  # type: ignore[attr-defined]
