"""What must hold of a design (`spec/`), and the engines that check it (`explorer/`, `prover/`)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .loading import load_design

if TYPE_CHECKING:
    from .checking import assert_holds, check, explore

__all__ = ["assert_holds", "check", "explore", "load_design"]


def __getattr__(name: str) -> Any:
    # The engines load on first use: a service that only loads its design does without z3.
    if name in __all__:
        return getattr(import_module(".checking", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
