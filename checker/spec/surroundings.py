"""What there is to watch around a model's state: its machine, and all that its code can get at."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from logging import Logger
from types import ModuleType
from typing import Any

from .instance import Instance, scratch_of
from .parts import parts_of
from .reading import DeepReading, is_library
from .watch import Watch, cells_of


def watch_over(
    instance: Instance, triggers: Collection[str], readings: Iterable[DeepReading]
) -> Watch:
    model = instance.model
    named = [
        (type(model).__name__, model),
        *_within(parts_of(instance.machine, triggers)),
        *((name, value) for reading in readings for name, value, _ in reading.uses),
    ]
    named += [("", cls) for _, value in named for cls in _classes_of(value)]
    once = {id(value): (name, value) for name, value in reversed(named)}
    cells = []
    for name, value in reversed(once.values()):
        if value is model:
            cells += cells_of(name, value, instance.rest)
        elif scratch_of(value):
            cells += cells_of(name, value, partial(_without_scratch, value))
        elif not isinstance(value, ModuleType | Logger):
            cells += cells_of(name, value)
    return Watch(cells)


def _within(parts: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    for part in parts:
        name = type(part).__name__
        yield name, part
        for key, value in _without_scratch(part).items():
            rows = value.values() if key == "transitions" and isinstance(value, dict) else ()
            held = (each for each in (value, *rows) if isinstance(each, list | dict | set))
            yield from ((f"{name}.{key}", each) for each in held)


def _classes_of(value: Any) -> list[type]:
    classes = (value if isinstance(value, type) else type(value)).__mro__
    return [cls for cls in classes if not is_library(cls)]


def _without_scratch(part: object) -> dict[str, Any]:
    scratch = scratch_of(part)
    return {name: value for name, value in vars(part).items() if name not in scratch}
