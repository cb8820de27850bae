"""What must hold of a design (`spec/`), and its models for the checker (`explorer/`, `prover/`)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..checker.result import Result, Verdict
from ..checker.spec import Spec, Step
from .language import Change, State, always, eventually, on_each_step
from .loading import load_design

if TYPE_CHECKING:
    from .checking import assert_holds, check, explore, rehearse

__all__ = [
    "Change",
    "Result",
    "Spec",
    "State",
    "Step",
    "Verdict",
    "always",
    "assert_holds",
    "check",
    "eventually",
    "explore",
    "load_design",
    "on_each_step",
    "rehearse",
]


def __getattr__(name: str) -> Any:
    # The engines load on first use: a service that only loads its design does without z3.
    if name in __all__:
        return getattr(import_module(".checking", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
