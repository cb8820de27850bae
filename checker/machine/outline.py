"""A machine's states and transitions, as plain data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, NamedTuple

HAVE_NAMES = (FunctionType, BuiltinFunctionType, MethodType, type)

Path = tuple[str, ...]
"""A state, after the states that it is nested in."""
Configuration = tuple[Path, ...]
"""The innermost active states: one, or one for each parallel region."""


SET_STATE = ""
"""In the place of a trigger: code moves the machine, and only running it would tell where to."""


class NestedTrigger(NamedTuple):
    trigger: str
    is_certain: bool


@dataclass(frozen=True)
class Callback:
    slot: str
    """Such as `before`, `on_enter`, `conditions` or `unless`."""
    target: Any
    """A callable, or the name of one."""
    calls: tuple[NestedTrigger, ...] = ()
    """The triggers that it is, or that its code fires."""

    @property
    def name(self) -> str:
        """Names the callback without touching a callable object, which may be a remote proxy."""
        target = self.target
        while issubclass(type(target), partial):
            target = target.func
        if self.is_named:
            return str.__str__(target)
        named: Any = target if issubclass(type(target), HAVE_NAMES) else type(target)
        return getattr(named, "__name__", "?")

    @property
    def is_named(self) -> bool:
        return issubclass(type(self.target), str)


@dataclass(frozen=True)
class StateNode:
    """One state of a machine."""

    path: Path
    value: Any
    """Its own name, or its Enum member."""
    final: bool
    initial: tuple[str, ...]
    """The substates that are entered with it. Several run in parallel."""
    callbacks: tuple[Callback, ...]
    state: Any = field(repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class TransitionRow:
    """A transition from one source. Rows compare by identity, so duplicates stay distinct."""

    scope: Path
    """The state whose own `transitions` list it; `source` and `dest` are relative to that."""
    trigger: str
    source: Path
    dest: Path | None
    """None for an internal transition."""
    conditions: tuple[Callback, ...]
    callbacks: tuple[Callback, ...]
    transition: Any = field(repr=False)
    automatic: bool = False

    @property
    def origin(self) -> Path:
        return self.scope + self.source

    @property
    def guard(self) -> str:
        return " and ".join("not " * (c.slot == "unless") + c.name for c in self.conditions)


@dataclass(frozen=True)
class Outline:
    name: str
    separator: str | None
    """Between the names of nested states. None if the machine is not hierarchical."""
    states: Mapping[Path, StateNode]
    rows: tuple[TransitionRow, ...]
    """Those of one trigger and source are in the order in which they are tried."""
    starts: tuple[Configuration, ...]
    callbacks: tuple[Callback, ...]
    """The machine's own, such as `prepare_event`."""
    left_out: int
    """How many `to_<state>()` triggers."""
    machine: Any = field(repr=False)
    models: tuple[Any, ...] = field(repr=False)

    @cached_property
    def triggers(self) -> tuple[str, ...]:
        """Lists the triggers that the user has declared."""
        return tuple(dict.fromkeys(row.trigger for row in self.rows if not row.automatic))

    @cached_property
    def all_callbacks(self) -> list[Callback]:
        of_states = (each for node in self.states.values() for each in node.callbacks)
        of_rows = (each for row in self.rows for each in (*row.conditions, *row.callbacks))
        return [*self.callbacks, *of_states, *of_rows]

    def spell(self, path: Path) -> str:
        return (self.separator or "").join(path)

    def spell_all(self, configuration: Configuration) -> str:
        return " + ".join(map(self.spell, configuration))

    def target(self, row: TransitionRow) -> Path:
        """Resolves a row's destination, which a nested transition may name in full."""
        if row.dest is None:
            return row.origin
        near = row.scope + row.dest
        in_full = near not in self.states and len(row.dest) > 1 and row.dest in self.states
        return row.dest if in_full else near

    def arrow(self, row: TransitionRow) -> str:
        dest = "(internal)" if row.dest is None else f"-> {self.spell(self.target(row))}"
        return f"{row.trigger}: {self.spell(row.origin)} {dest}"

    def describe(self, row: TransitionRow) -> str:
        return self.arrow(row) + (f" if {row.guard}" if row.conditions else "")


def lineage(path: Path) -> Iterator[Path]:
    """Yields a state's ancestors, outermost first, and then the state."""
    return (path[:depth] for depth in range(1, len(path) + 1))


def active(configuration: Configuration) -> dict[Path, None]:
    """Returns the active states with their ancestors, as an ordered set."""
    return dict.fromkeys(path for leaf in configuration for path in lineage(leaf))
