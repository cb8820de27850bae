"""What a new call repeats. The call machine decides what follows from that."""

import hashlib
import json
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from itertools import chain, islice
from typing import Any

from ...model.call import SAME_RESULTS
from ..transcript.calls import StoredCall

CALLS_REMEMBERED = 100_000
DIGESTED_CHARACTERS = 50_000  # longer arguments would hold up the loop at every call
EXACT = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)


def digest_of(validated: Any, size: int) -> str | None:
    """Hashes the arguments as a tool gets them, so that "7" is 7 and defaults are filled in."""
    from pydantic_core import SchemaSerializer, core_schema, to_jsonable_python

    with suppress(ValueError, TypeError, ArithmeticError, RecursionError):
        if validated is not None and size <= DIGESTED_CHARACTERS:
            plain = _by_value(SchemaSerializer(core_schema.any_schema()).to_python(validated))
            return _hash(to_jsonable_python(plain, fallback=repr, bytes_mode="base64"))
    return None


def repeats(new: StoredCall, steps: Sequence[list[StoredCall]], turn_id: str) -> str:
    """Returns `Call.repeats`. `steps` are the turn's earlier ones, inherited ones included."""
    runs = list(islice(_runs_in_a_row(new, steps, turn_id), SAME_RESULTS))
    outcomes = [(call.status, call.result) for call in runs]
    if len(runs) == SAME_RESULTS and outcomes.count(outcomes[0]) == SAME_RESULTS:
        return "same_result"
    in_doubt = (call for step in steps for call in step if call.status == "unknown")
    return "unknown" if any(may_be_same(new, call) for call in in_doubt) else ""


class StartedCalls:
    """The calls that this worker has begun. After a failover the store may not know of them."""

    def __init__(self) -> None:
        self._keys: OrderedDict[tuple[str, ...], list[str]] = OrderedDict()

    def begin(
        self, new: StoredCall, steps: Sequence[list[StoredCall]], message: tuple[str, str]
    ) -> bool:
        """Returns False if it has begun the same call before, of which the store knows nothing."""
        same = *message, new.name, new.digest or _hash(new.arguments)
        if keys := self._keys.setdefault(same, []):
            others = (call for call in chain(*steps) if call.key != new.key)
            if not {call.key for call in others if _is_same(new, call)}.issuperset(keys):
                return False
        keys.append(new.key)
        if len(self._keys) > CALLS_REMEMBERED:
            self._keys.popitem(last=False)
        return True


def _runs_in_a_row(
    new: StoredCall, steps: Sequence[list[StoredCall]], turn_id: str
) -> Iterator[StoredCall]:
    """Gives the call's runs, latest first, as far back as each step has asked for it."""
    for step in reversed(steps):
        if not (same := [call for call in reversed(step) if _is_same(new, call)]):
            return
        # A user's Retry is a reason to try again what has failed.
        counted = (c for c in same if c.status == "ok" or c.key.startswith(turn_id))
        yield from (call for call in counted if call.may_have_run)


def _is_same(one: StoredCall, other: StoredCall) -> bool:
    if one.name != other.name:
        return False
    return (one.digest or 0) == other.digest or one.arguments == other.arguments


def may_be_same(one: StoredCall, other: StoredCall) -> bool:
    """Without a digest, what only one of them gives may be the tool's default."""
    if one.name != other.name or (one.digest and other.digest):
        return _is_same(one, other)
    these, those = one.arguments, other.arguments
    if not (isinstance(these, dict) and isinstance(those, dict)):
        return these == those
    fewer, more = sorted((these, those), key=len)
    return all(name in more and _by_value(more[name]) == _by_value(fewer[name]) for name in fewer)


def _by_value(value: Any) -> Any:
    """One spelling for what is equal: numbers as their shortest text, instants in UTC."""
    match value:
        case dict():
            return {name: _by_value(each) for name, each in value.items()}
        case list() | tuple():
            return list(map(_by_value, value))
        case set() | frozenset():
            return sorted(map(_by_value, value), key=repr)
        case _ if type(value) in (int, float, Decimal):
            number = EXACT.normalize(Decimal(str(value)))
            return f"{number:f}" if abs(number.adjusted()) < 100 else str(number)
        case datetime() if value.tzinfo:
            return value.astimezone(UTC)
    return value


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
