"""Turns a value into a code that can be hashed and compared, and back.

Two values get the same code only if no Python code could tell them apart: a dict's order counts,
as does a second name for one list, and `1` against `True`.
"""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache, partial
from itertools import chain
from pathlib import PurePath
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from transitions import Machine

from ...vetting.purity import is_transparent
from ...vetting.values import is_standard
from ..machine.discovery import own_attributes
from ..smt.symbolic import CannotFollow, Symbol
from .clock import Instant, SpecClock

Code = Any
"""An int, a text or None stands for itself. Any other code is a tuple that begins with its kind."""

ABSENT = ("absent",)
PLAIN = {str, int, type(None)}
SPELT = (float, complex, Decimal, date, time)  # of which equal ones may still read differently
LIKE_CODE = (type, FunctionType, ModuleType, Machine)
CONTAINERS = (OrderedDict, dict, list, set, deque, bytearray)


class Atom:
    """A value of the checker's own that never changes, and can be hashed."""


ATOMS = (*PLAIN, *SPELT, bytes, range, Fraction, UUID, PurePath, timedelta, timezone, ZoneInfo)
ATOMS += (Enum, Atom)


class Uncopyable(Exception):
    """Raised for a value that cannot be copied. Its message has a slot for the attribute's name."""


def is_atom(value: object) -> bool:
    return issubclass(type(value), ATOMS)


@cache
def is_ordinary(kind: type) -> bool:
    """Returns whether a type keeps all its data in items and attributes."""
    is_clear = issubclass(kind, BaseException) or all(map(is_transparent, kind.__mro__))
    return is_clear and not issubclass(kind, (*LIKE_CODE, partial))


def has_data(value: object) -> bool:
    """Returns whether a value has data to copy.

    A machine is never copied, but its attributes are.
    """
    return is_ordinary(type(value)) or issubclass(type(value), Machine)


@cache
def container_of(kind: type) -> Any:
    return next((base for base in CONTAINERS if issubclass(kind, base)), None)


def items_of(value: Any) -> list[Any]:
    """Lists a collection's items, or a dict's keys and values, calling no method of a subclass."""
    if (base := container_of(type(value))) is None:
        return list(value.args) if isinstance(value, BaseException) else []
    return [*(chain(*base.items(value)) if issubclass(base, dict) else base.__iter__(value))]


def fill(container: Any, items: Sequence[Any]) -> None:
    base = container_of(type(container))
    base.clear(container)
    if issubclass(base, dict):
        for key, value in zip(items[::2], items[1::2], strict=True):
            base.__setitem__(container, key, value)
    else:
        (base.update if base is set else base.extend)(container, items)


@cache
def slots_of(kind: type) -> dict[str, Any]:
    owners = (vars(cls) for cls in reversed(kind.__mro__) if not is_standard(cls))
    return {
        n: slot for own in owners for n, slot in own.items() if type(slot) is MemberDescriptorType
    }


def attributes_of(owner: object) -> dict[str, Any]:
    attributes = dict(own_attributes(owner))
    for name, slot in slots_of(type(owner)).items():
        with suppress(AttributeError):
            attributes[name] = slot.__get__(owner)
    return attributes


def put_attribute(owner: object, name: str, value: object) -> None:
    """Sets an attribute without running the owner's code. `ABSENT` removes it."""
    slot = slots_of(type(owner)).get(name)
    if value is not ABSENT:
        slot.__set__(owner, value) if slot else own_attributes(owner).update({name: value})
    elif slot:
        with suppress(AttributeError):
            slot.__delete__(owner)
    else:
        own_attributes(owner).pop(name, None)


class ByIdentity(Atom):
    """Wraps what is no part of the state, such as a function, to compare it by identity."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return type(other) is ByIdentity and other.value is self.value


class Encoder:
    """Encodes one state. An object that it meets again becomes a reference to the first."""

    def __init__(
        self, known: Mapping[int, Code], clock: SpecClock | None, most_items: float
    ) -> None:
        self._known, self._clock, self._most_items = known, clock, most_items
        self._met: dict[int, Code] = {}
        self._kept: list[object] = []  # so that no id is used again
        self.links: set[Hashable] = set()
        """The places that share an object."""
        self.longest = 0
        self.unordered: set[tuple[str, bool]] = set()
        """The attributes that are a set whose order is not fixed, or else that hold one."""

    def start(self, place: Hashable, name: str) -> None:
        self._place, self._name = place, name
        self._count = self._depth = self.longest = 0

    def encode(self, value: Any) -> Code:
        kind = type(value)
        if self._clock and (instant := self._clock.instant_of(value)):
            return ("instant", instant)
        if kind in PLAIN:
            return value
        if code := self._known.get(id(value)):
            return code
        if issubclass(kind, ATOMS):
            return ("atom", kind, repr(value) if kind in SPELT else "", _hashable(value))
        if kind is Symbol:
            raise CannotFollow("a changing number inside a collection or an object")
        if issubclass(kind, tuple | frozenset):
            return ("tuple", kind, self._all(value, [*value]))
        if kind is MethodType or kind is partial:
            return ("bound", kind, self._all(value, _parts_of(value)))
        if not is_ordinary(kind):
            if isinstance(value, type | ModuleType) or (
                kind is FunctionType and not value.__closure__
            ):
                return ("same", ByIdentity(value))
            raise Uncopyable(f"puts a new {kind.__name__} into {{}}, which cannot be copied")
        if again := self._met.get(id(value)):
            self.links.update({again[1], self._place} if again[1] != self._place else ())
            return again
        self._met[id(value)], self._count = ("again", self._place, self._count), self._count + 1
        self._kept.append(value)
        setting = value.maxlen if isinstance(value, deque) else None
        if isinstance(value, defaultdict):
            setting = ("same", ByIdentity(value.default_factory))
        return ("object", kind, self.items(value), self._attributes(value), setting)

    def items(self, value: Any) -> Code:
        return self._all(value, items_of(value))

    def _all(self, holder: object, items: list[Any]) -> Code:
        self.longest = max(self.longest, len(items) // (2 if isinstance(holder, dict) else 1))
        if self.longest > self._most_items:
            raise Uncopyable(f"makes {{}} grow past {self._most_items:,} items, and maybe for ever")
        count, self._depth = self._count, self._depth + 1
        is_plain = not self._clock and PLAIN.issuperset(map(type, items))
        codes = tuple(items if is_plain else map(self.encode, items))
        self._depth -= 1
        if not isinstance(holder, set | frozenset):
            return codes
        # Only small numbers always come out in one order.
        if len(codes) > 1 and not all(type(each) is int and 0 <= each < 8 for each in codes):
            self.unordered.add((self._name, self._depth == 0))
        return frozenset(codes) if self._count == count else codes

    def _attributes(self, owner: object) -> tuple[tuple[str, Code], ...]:
        if type(owner) in CONTAINERS:
            return ()
        codes, outer = [], (self._name, self._depth)
        for name, value in attributes_of(owner).items():
            self._name, self._depth = name, 0
            codes.append((name, self.encode(value)))
        self._name, self._depth = outer
        return tuple(codes)


class Decoder:
    def __init__(self, residents: Sequence[object], clock: SpecClock) -> None:
        self._residents, self._clock = residents, clock
        self._built: dict[Hashable, list[Any]] = {}

    def start(self, place: Hashable) -> None:
        self._here = self._built[place] = []

    def decode(self, code: Code) -> Any:
        if type(code) is not tuple:
            return code
        match code:
            case ("object", kind, items, attributes, setting):
                return self._object(kind, items, attributes, self.decode(setting))
            case ("atom", kind, _, value):
                return kind("nan") if value is None else value
            case ("tuple", kind, items):
                base: Any = tuple if issubclass(kind, tuple) else frozenset
                return base.__new__(kind, self.all(items))
            case ("bound", kind, parts):
                function, first, named = self.all(parts)
                return kind(function, first) if named is None else kind(function, *first, **named)
            case ("instant", instant):
                return self._clock.value_of(instant)
            case ("resident", number):
                return self._residents[number]
            case ("again", place, number):
                return self._built[place][number]
            case ("same", same):
                return same.value
            case ("symbol", term):
                return Symbol(term, "int")
        return ABSENT

    def all(self, codes: Iterable[Code]) -> list[Any]:
        return [self.decode(code) if type(code) is tuple else code for code in codes]

    def _object(self, kind: Any, items: Code, attributes: Code, setting: Any) -> Any:
        base, at = container_of(kind), len(self._here)
        if issubclass(kind, BaseException):
            self._here.append(None)
            self._here[at] = _exception(kind, self.all(items))
        else:
            native = next(
                cls for cls in kind.__mro__ if is_standard(cls) and "__new__" in vars(cls)
            )
            self._here.append(native.__new__(kind))
        value = self._here[at]
        if base is deque:
            deque.__init__(value, (), setting)
        elif setting is not None:
            value.default_factory = setting
        if base:
            fill(value, self.all(items))
        for name, code in attributes:
            put_attribute(value, name, self.decode(code))
        return value


def instants_in(code: Code) -> Iterator[Instant]:
    if type(code) is Instant:
        yield code
    elif type(code) in (tuple, frozenset):
        yield from (each for part in code for each in instants_in(part))


def with_instants(code: Code, change: Callable[[Instant], Any]) -> Code:
    if type(code) is Instant:
        return change(code)
    if type(code) in (tuple, frozenset):
        return type(code)(with_instants(part, change) for part in code)
    return code


def _hashable(value: Any) -> Any:
    """Replaces a NaN, which equals nothing, with None."""
    return None if type(value) in (float, Decimal) and str(value).lower().endswith("nan") else value


def _parts_of(bound: Any) -> list[Any]:
    if type(bound) is MethodType:
        return [bound.__func__, bound.__self__, None]
    return [bound.func, bound.args, bound.keywords]


def _exception(kind: Any, arguments: list[Any]) -> BaseException:
    native = next(cls for cls in kind.__mro__ if cls.__module__ == "builtins")
    error = native.__new__(kind, *arguments)
    native.__init__(error, *arguments)
    return error


def frozen(state: Any) -> Any:
    """Makes a machine's state hashable, since parallel states are a list."""
    return tuple(map(frozen, state)) if type(state) is list else state
