"""Saves a model's data as one number, puts it back, and tells which of it some code has touched."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import inf
from operator import attrgetter
from typing import Any

from ...vetting.values import OURS, is_readable, package_of
from ..machine.discovery import is_machine, own_attributes
from ..smt.symbolic import Symbol
from .clock import Instant, SpecClock
from .object_graph import ObjectGraph
from .parts import library_attributes
from .patches import Patches, StatefulStub, Stub
from .values import (
    ABSENT,
    ByIdentity,
    Code,
    Decoder,
    Encoder,
    Uncopyable,
    attributes_of,
    container_of,
    fill,
    has_data,
    instants_in,
    put_attribute,
    slots_of,
    with_instants,
)

State = int
"""Each field that has ever changed has `WIDTH` bits of it. So the start is 0."""

WIDTH = 24
SCATTER = 0x9E3779  # odd, so no two numbers meet; a dict is slow if its keys' low bits are alike
MOST_GROWTH = 1_000  # items. Each longer list is a state, so the time would grow with the square.
WHOLE = {"__dict__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__"}
"""These give all of an object's attributes at once."""
ITEMS = ""
"""In the place of an attribute's name: the items of a resident that is a list, a dict or a set."""

IN_ORDER = attrgetter("owner", "name")


@dataclass(eq=False)
class Field:
    """One attribute of an object that is kept between states."""

    owner: int
    name: str
    codes: dict[int, Code]
    numbers: dict[Code, int] = field(default_factory=dict)
    shift: int = 0
    mask: int = 0

    def __lt__(self, other: "Field") -> bool:
        return (self.owner, self.name) < (other.owner, other.name)

    def code_in(self, state: State) -> Code:
        return self.codes[(state & self.mask) >> self.shift]

    def has_objects_in(self, state: State) -> bool:
        code = self.code_in(state)
        return not self.name or (type(code) is tuple and code[0] in ("object", "tuple", "again"))

    def number_in(self, state: State) -> Any:
        """Returns the field's value if it is an int or a symbolic number."""
        match self.code_in(state):
            case int(number):
                return number
            case ("symbol", term):
                return Symbol(term, "int")


class Layout:
    """Maps a state's bits to fields. All the models from one factory share it."""

    def __init__(self) -> None:
        self.fields: dict[tuple[int, str], Field] = {}
        self.moving: list[Field] = []
        """Those that have changed."""
        self.linked: set[Field] = set()
        """Those that have shared an object. They are loaded and saved together."""
        self.timed: set[Field] = set()
        self.version = 0
        """It rises whenever what was learnt of fields may no longer be the whole truth."""

    def field(self, owner: int, name: str, initial: Code = ABSENT) -> Field:
        if (known := self.fields.get((owner, name))) is None:
            known = self.fields[owner, name] = Field(owner, name, {0: initial}, {initial: 0})
            self.timed.update([known] if any(instants_in(initial)) else ())
        return known

    def put(self, state: State, field: Field, code: Code) -> State:
        if (number := field.numbers.get(code)) is None:
            if not field.mask:
                field.shift = WIDTH * len(self.moving)
                field.mask = (1 << WIDTH) - 1 << field.shift
                self.moving.append(field)
                self.version += 1
            number = field.numbers[code] = len(field.numbers) * SCATTER % (1 << WIDTH)
            field.codes[number] = code
        return state & ~field.mask | number << field.shift

    def instants(self, state: State, among: Iterable[Field] | None = None) -> list[Instant]:
        fields = sorted(self.timed if among is None else self.timed.intersection(among))
        return [each for field in fields for each in instants_in(field.code_in(state))]

    def retimed(
        self, state: State, change: Callable[[Instant], Any], among: Iterable[Field] | None = None
    ) -> State:
        """Returns the state with `change` applied to its times, in the order of `instants`."""
        for each in sorted(self.timed if among is None else self.timed.intersection(among)):
            state = self.put(state, each, with_instants(each.code_in(state), change))
        return state


class Heap:
    def __init__(self, objects: ObjectGraph, layout: Layout, clock: SpecClock) -> None:
        self.residents, self.layout, self._clock = objects.residents, layout, clock
        self._known: dict[int, Code] = {}
        self.names = list(objects.names.values())
        self.loaded: State = 0
        self.used: set[Field] = set()
        """All that has been touched since this was last cleared."""
        self.held: set[Field] = set()
        """A paused callback may change these by its locals, so they always count as touched."""
        self.problem = ""
        """Why the last `save` has left something out."""
        self._most_items = inf
        self.unordered: set[tuple[str, bool]] = set()
        self._dirty: set[Field] = set()
        parts = {id(part) for part in objects.parts if not is_machine(part)}
        self._owners = {
            at: each
            for at, each in enumerate(self.residents)
            if has_data(each) and id(each) not in parts
            if isinstance(each, StatefulStub) or not isinstance(each, Stub)
        }
        self._touches: dict[int, set[str]] = {at: set() for at in self._owners}
        self._untraced = set(self._owners)
        self._bare: dict[int, tuple[dict[str, Any], int]] = {}
        """Machines with nothing of the user's, and their sizes. To trace them would be slow."""
        self._containers = [at for at, each in self._owners.items() if container_of(type(each))]

    def begin(self, shared: Mapping[int, Any]) -> dict[tuple[int, str], Code]:
        """Takes the model as it is for the start, and gives the code of each of its fields."""
        self._known = {key: ("same", ByIdentity(value)) for key, value in shared.items()}
        self._known |= {id(each): ("resident", at) for at, each in enumerate(self.residents)}
        encoder, codes, longest = self._encoder(), {}, 0
        for place in sorted((at, name) for at in self._owners for name in self._names_of(at)):
            codes[place] = self._encode(encoder, *place)
            self.layout.field(*place, codes[place])
            longest = max(longest, encoder.longest)
        self._note(encoder)
        self._most_items = longest + MOST_GROWTH
        return codes

    def trace(self, tracer: "Tracer") -> None:
        for at, owner in self._owners.items():
            if is_machine(owner) and not any(self._names_of(at)):
                self._bare[at] = own_attributes(owner), len(own_attributes(owner))
                self._untraced.remove(at)
            elif tracer.follow(owner, self._touches[at]):
                self._untraced.remove(at)

    def knows(self, value: object) -> bool:
        """Returns whether an object is kept between states, or is no part of the state."""
        return id(value) in self._known

    def forget(self) -> None:
        """Marks every field that may differ, so that it is loaded or saved again."""
        self._dirty.update(self.layout.moving, self.layout.timed)

    def touched(self) -> set[Field]:
        """Returns the fields touched since the last call.

        Reads count, since a field may hold a list.
        """
        layout = self.layout
        found = {layout.field(at, ITEMS) for at in self._containers} if self._containers else set()
        found |= self.held
        for at, (own, size) in self._bare.items():
            if len(own) != size:
                self._untraced.add(at)
        for at, names in self._touches.items():
            if names or at in self._untraced:
                found.update(self._fields_named(at, names))
                names.clear()
        if layout.linked and not layout.linked.isdisjoint(found):
            found |= layout.linked
        self._dirty |= found
        self.used |= found
        return found

    def load(self, state: State, *, is_saved: bool = False) -> None:
        """Puts the model into a state, and resets `used`.

        If it `is_saved`, only differences are built.
        """
        if not is_saved:
            self.touched()
        self.used, layout, differing = set(), self.layout, state ^ self.loaded
        stale = self._dirty.union([each for each in layout.moving if differing & each.mask])
        if not stale:
            return
        if not layout.linked.isdisjoint(stale):
            stale |= layout.linked
        decoder = Decoder(self.residents, self._clock)
        for each in sorted(stale, key=IN_ORDER):
            decoder.start((each.owner, each.name))
            owner, code = self.residents[each.owner], each.code_in(state)
            if each.name == ITEMS:
                fill(owner, decoder.all(code))
            else:
                put_attribute(owner, each.name, decoder.decode(code))
        self.loaded = state
        self._dirty.clear()

    def save(self) -> State:
        self.touched()
        layout, encoder, state = self.layout, self._encoder(), self.loaded
        unsaved, self.problem = set[Field](), ""
        for each in sorted(self._dirty, key=IN_ORDER):
            try:
                code = self._encode(encoder, each.owner, each.name)
            except (Uncopyable, RecursionError) as error:
                words = str(error) if type(error) is Uncopyable else "nests {} too deeply"
                self.problem = words.replace("{}", f"`{self.name_of(each)}`")
                unsaved.add(each)
                continue
            if self._clock.is_used and each not in layout.timed and any(instants_in(code)):
                layout.timed.add(each)
                layout.version += 1
            state = layout.put(state, each, code)
        self._note(encoder)
        self.loaded, self._dirty = state, unsaved
        return state

    def value(self, field: Field, state: State) -> Any:
        """Returns a copy of a field's value, which the model does not share."""
        decoder, linked, values = Decoder(self.residents, self._clock), self.layout.linked, {}
        for each in sorted(linked) if field in linked else [field]:
            decoder.start((each.owner, each.name))
            code = each.code_in(state)
            values[each] = decoder.all(code) if each.name == ITEMS else decoder.decode(code)
        return values[field]

    def name_of(self, field: Field) -> str:
        name = f"{self.names[field.owner]}.{field.name}".strip(".")
        return name.rpartition("<")[2].replace(">", "")

    def _encoder(self) -> Encoder:
        return Encoder(self._known, self._clock if self._clock.is_used else None, self._most_items)

    def _encode(self, encoder: Encoder, at: int, name: str) -> Code:
        encoder.start((at, name), name or self.names[at].rpartition(".")[2].strip("<>"))
        owner = self.residents[at]
        if name == ITEMS:
            return encoder.items(owner)
        own = attributes_of(owner) if slots_of(type(owner)) else own_attributes(owner)
        if (value := own.get(name, ABSENT)) is ABSENT:
            return ABSENT
        if type(value) is Symbol:
            return ("symbol", value.term) if value.sort == "int" else encoder.encode(bool(value))
        return encoder.encode(value)

    def _note(self, encoder: Encoder) -> None:
        self.unordered |= encoder.unordered
        links = {self.layout.fields[place] for place in encoder.links}  # type: ignore[index]
        if not links <= self.layout.linked:
            self.layout.linked |= links
            self.layout.version += 1

    def _names_of(self, at: int) -> Iterator[str]:
        owner = self._owners[at]
        library = library_attributes(owner)
        yield from (name for name in attributes_of(owner) if name not in library)
        yield from [ITEMS] * (at in self._containers)

    def _fields_named(self, at: int, names: set[str]) -> list[Field]:
        fields, owner = self.layout.fields, self._owners[at]
        if at in self._untraced or not WHOLE.isdisjoint(names):
            names = {*self._names_of(at), *(name for other, name in fields if other == at)}
        own, slots, found = own_attributes(owner), slots_of(type(owner)), []
        for name in names:
            if known := fields.get((at, name)):
                found.append(known)
            elif (name in own or name in slots) and name not in library_attributes(owner):
                found.append(self.layout.field(at, name))
        return found


class Tracer:
    """Notes each attribute of some objects that is read or set, by way of their classes."""

    WAYS = ("__getattribute__", "__setattr__", "__delattr__")

    def __init__(self, patches: Patches) -> None:
        self._patches, self._classes = patches, set[type]()
        self._touches: dict[int, set[str]] = {}

    def follow(self, owner: object, names: set[str]) -> bool:
        """Starts to trace an object.

        Returns False if its class is fixed, or may rename attributes.
        """
        if (kind := type(owner)) not in self._classes:
            others = (cls for cls in kind.__mro__[:-1] if package_of(cls) != "transitions")
            ways = (vars(cls).get(way) for cls in others for way in (*self.WAYS, "__getattr__"))
            if any(is_readable(each) and package_of(each) != OURS for each in ways):
                return False
            try:
                for way in self.WAYS:
                    self._patches.add(kind, way, self._noting(getattr(kind, way)))
            except TypeError:
                return False
            self._classes.add(kind)
        self._touches[id(owner)] = names
        return True

    def _noting(self, method: Any) -> Any:
        touches = self._touches

        def noting(owner: object, name: str, *value: object) -> Any:
            if (names := touches.get(id(owner))) is not None:
                names.add(name)
            return method(owner, name, *value)

        noting.__wrapped__ = method  # type: ignore[attr-defined]
        return noting


def mask_of(fields: Iterable[Field]) -> int:
    return sum(each.mask for each in fields)
