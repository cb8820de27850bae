"""A machine that is ready to be checked."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from inspect import isclass, isroutine
from typing import cast

from .finding import machines_in, stored
from .outline import Outline
from .reader import read
from .spec import Spec

Imports = Callable[[], AbstractContextManager[object]]


@dataclass(frozen=True)
class Plain:
    outline: Outline
    imports: Imports = nullcontext
    """Within it, modules are found as they were for the machine's file."""
    spec: Spec | None = None

    @property
    def name(self) -> str:
        return self.outline.name


def plain(subject: object, name: str = "", imports: Imports = nullcontext) -> Plain:
    spec = cast(Spec, subject) if issubclass(type(subject), Spec) else None
    source = spec.factory if spec else subject
    with imports():
        return Plain(read(source, name or _name_of(source)), imports, spec)


def is_plain(value: object) -> bool:
    """As far as can be told without calling it."""
    return issubclass(type(value), Spec) or bool(machines_in(value))


def _name_of(subject: object) -> str:
    if machine := machines_in(subject).get(""):
        return stored(machine, "name").removesuffix(": ") or type(subject).__name__
    named = subject if isroutine(subject) or isclass(subject) else type(subject)
    return named.__name__
