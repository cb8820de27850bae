"""Loads a design or a plain machine, given its name on the command line."""

import re
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..checker.machine.discovery import machines_in, stored
from ..checker.spec import Spec
from ..model import DEFAULT, Design, DesignError
from ..model.design import UNNAMED
from .think import THINK_DESIGNS

BUILT_IN = {design.name: design for design in (DEFAULT, *THINK_DESIGNS)}
RELATIVE_IMPORT = re.compile(rb"^\s*from \.", re.MULTILINE)


def load_design(name: str | Design) -> Design:
    """Return a built-in design, or run `FILE.py:NAME` and return its variable `NAME`."""
    if isinstance(name, Design):
        return name
    if name in BUILT_IN:
        return BUILT_IN[name]
    file, variable = _parts(name)
    return _design(file, variable, _run(file))


class Loaded(NamedTuple):
    value: Any
    """A design, a `Spec`, a machine, its model or a factory."""
    name: str = ""
    imports: Callable[[], AbstractContextManager[object]] = nullcontext
    """Within it, modules are found as they were for the value's file."""


def load(subject: Any) -> Loaded:
    """Works like `load_design`, but takes anything that can be checked, or its name."""
    if not issubclass(type(subject), str):
        return Loaded(subject)
    if subject in BUILT_IN:
        return Loaded(BUILT_IN[subject])
    file, variable = _parts(subject)
    variables = _run(file)
    first, *attributes = variable.split(".")
    value = variables.get(first)
    for attribute in attributes:
        value = stored(value, attribute)
    if issubclass(type(value), Design) or not (_is_plain(value) or callable(value)):
        return Loaded(_design(file, variable, variables))
    return Loaded(value, variable, partial(_as_imported, file, variables))


def _is_plain(value: object) -> bool:
    """Returns whether a value is a `Spec` or has a machine, as far as is known without a call."""
    return issubclass(type(value), Spec) or bool(machines_in(value))


def running(file: str) -> AbstractContextManager[Any]:
    """Runs the file and gives its module, whose functions may go on importing from beside it."""
    return _as_imported(file, _run(_parts(file)[0]))


def _parts(name: str) -> tuple[str, str]:
    file, _, variable = (f"{name}:" if name.endswith(".py") else name).rpartition(":")
    if not file.endswith(".py"):
        raise DesignError(
            f"unknown design {name!r}: give FILE.py:NAME or one of {', '.join(BUILT_IN)}"
        )
    if not Path(file).is_file():
        raise DesignError(f"{file}: no such file")
    return file, variable


def _design(file: str, variable: str, variables: dict[str, Any]) -> Design:
    designs = {key: value for key, value in variables.items() if issubclass(type(value), Design)}
    if variable not in designs:
        machines = [key for key, value in variables.items() if _is_plain(value)]
        if variable in machines:
            raise DesignError(f"{file}:{variable} is a plain machine, and this needs a design")
        fault = f"has no design named {variable!r}" if variable else "needs :NAME after it"
        also = f"; its machines: {', '.join(machines)}" if machines else ""
        raise DesignError(f"{file} {fault}; its designs: {', '.join(designs) or 'none'}{also}")
    design = designs[variable]
    # An edited design keeps its parent's name until it is given one.
    borrowed = design.name in BUILT_IN and design != BUILT_IN[design.name]
    return design.named(variable) if borrowed or design.name == UNNAMED else design


def _run(file: str) -> dict[str, Any]:
    try:
        with _beside(file) as name:
            return runpy.run_path(file, run_name=name)
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        where = f"{file}:{lines[-1]}" if lines else file
        raise DesignError(f"{where}: {type(error).__name__}: {error}") from error


@contextmanager
def _beside(file: str) -> Iterator[str]:
    """Lets a file import from its own folder, as under `python`, and from the current one.

    One with relative imports runs as a part of its package. This gives its `__name__`.
    """
    path = Path(file).resolve()
    parents = path.parents if RELATIVE_IMPORT.search(path.read_bytes()) else ()
    packages = list(takewhile(lambda folder: (folder / "__init__.py").exists(), parents))
    search_path = sys.path
    sys.path = [str(path.parents[len(packages)]), *search_path, str(Path.cwd())]
    try:
        yield ".".join([*(folder.name for folder in reversed(packages)), f"{path.stem}_design"])
    finally:
        sys.path = search_path


@contextmanager
def _as_imported(file: str, variables: dict[str, Any]) -> Iterator[Any]:
    """Registers a file as a module, since a callback may be named as `f"{__name__}.notify"`."""
    with _beside(file) as name:
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(variables)
        try:
            yield module
        finally:
            sys.modules.pop(name, None)


def forget_imports(but: set[str]) -> None:
    """Unloads the user's modules, so that a second checkout does not get those of the first."""
    for name in sys.modules.keys() - but:
        file = Path(stored(sys.modules[name], "__file__") or "")
        package = name.partition(".")[0]
        is_library = package in (*sys.stdlib_module_names, "turnproof")
        if not (is_library or {"site-packages", "dist-packages"} & {*file.parts}):
            del sys.modules[name]
