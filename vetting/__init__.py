"""Reads a design's functions without running them: to refuse some, and to tell them apart.

`reader.py` finds all that a function leads to, and `bytecode.py` hides how Pythons differ.
Nothing here loads an engine, so a service can vet what it runs.
"""

from .digest import code_digest
from .errors import Role, attributes_read, design_errors, function_error

__all__ = ["Role", "attributes_read", "code_digest", "design_errors", "function_error"]
