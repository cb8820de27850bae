"""From a name on the command line to a design."""

import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from ..model import DEFAULT, Design, DesignError
from ..model.design import UNNAMED
from .think import THINK_DESIGNS

BUILT_IN = {design.name: design for design in (DEFAULT, *THINK_DESIGNS)}


def load_design(name: str | Design) -> Design:
    """Return a built-in design, or run `FILE.py:NAME` and return its variable `NAME`."""
    if isinstance(name, Design):
        return name
    if name in BUILT_IN:
        return BUILT_IN[name]
    file, _, variable = (f"{name}:" if name.endswith(".py") else name).rpartition(":")
    if not file.endswith(".py"):
        raise DesignError(
            f"unknown design {name!r}: give FILE.py:NAME or one of {', '.join(BUILT_IN)}"
        )
    if not Path(file).is_file():
        raise DesignError(f"{file}: no such file")
    designs = {key: value for key, value in _run(file).items() if isinstance(value, Design)}
    if variable not in designs:
        fault = f"has no design named {variable!r}" if variable else "needs :NAME after it"
        raise DesignError(f"{file} {fault}; its designs: {', '.join(designs) or 'none'}")
    design = designs[variable]
    # An edited design keeps its parent's name until it is given one.
    borrowed = design.name in BUILT_IN and design != BUILT_IN[design.name]
    return design.named(variable) if borrowed or design.name == UNNAMED else design


def _run(file: str) -> dict[str, Any]:
    """It may import from beside it, as under `python`, and from the current folder."""
    search_path = sys.path
    sys.path = [str(Path(file).resolve().parent), *search_path, str(Path.cwd())]
    try:
        return runpy.run_path(file, run_name=Path(file).stem + "_design")
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        where = f"{file}:{lines[-1]}" if lines else file
        raise DesignError(f"{where}: {type(error).__name__}: {error}") from error
    finally:
        sys.path = search_path
