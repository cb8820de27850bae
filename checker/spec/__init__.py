"""A machine with its data: the callbacks run, and properties of the user's own are checked."""

from .declaration import Spec, Step

__all__ = ["Spec", "Step"]
