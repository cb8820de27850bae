"""What each field and policy value means: the docstring under it, in a user's class too."""

import ast
import inspect
import linecache
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from ...model import Design, Policy, Turn
from ...properties.language import State
from ...vetting.errors import row_functions

DERIVED = {
    "unanswered": (inspect.getdoc(State.unanswered) or "").replace("Returns whether", "Whether"),
    "call": "The state of this tool call, and the reason for it.",
}
UNDOCUMENTED = "The design adds this, and gives it no docstring."


def meanings(design: Design) -> dict[str, str]:
    classes = (*design.turn_type.__mro__, *design.policy_type.__mro__)
    names = {name for cls in classes for name in getattr(cls, "__dataclass_fields__", ())}
    found = dict.fromkeys(sorted(names), UNDOCUMENTED)
    for file in _files(design, classes):
        source = ast.parse("".join(linecache.getlines(file)))
        for node in ast.walk(source):
            if isinstance(node, ast.ClassDef) and node.name in (c.__name__ for c in classes):
                found |= {name: doc for name, doc in _docstrings(node) if name in names}
    return found | DERIVED


def _files(design: Design, classes: tuple[type, ...]) -> dict[str, None]:
    """Finds a design's source files through its functions, since its file is run, not imported."""
    files = []
    for each in (Turn, Policy, *classes, *(function for *_, function in row_functions(design))):
        with suppress(TypeError, OSError):
            files.append(inspect.getfile(each))
    return dict.fromkeys(files)


def _docstrings(cls: ast.ClassDef) -> Iterator[tuple[str, str]]:
    for pair in pairwise(cls.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(doc))):
                yield name, " ".join(doc.split())
