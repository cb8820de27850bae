"""A function's source, without what changes no behaviour: comments, annotations and layout."""

import ast
import copy
import linecache
import tokenize
import warnings
from collections.abc import Sequence
from functools import lru_cache
from types import CodeType
from typing import Any

from .bytecode import CODES_KEPT, nested
from .listing import listing

Definition = ast.FunctionDef | ast.Lambda

FILES_KEPT = 64
NO_BEHAVIOUR = ("ctx", "kind", "type_comment", "type_params")


def tree_of(code: CodeType) -> Definition | None:
    return _definition(code, id(code))


def readable(code: CodeType) -> str:
    """Returns a function's source for people to read."""
    tree = tree_of(code)
    return ast.unparse(tree) if tree else listing(code)


def canonical(code: CodeType) -> str:
    """Returns a function's text for a digest. Given the source, it is the same on every Python."""
    return _canonical(code, id(code))


@lru_cache(CODES_KEPT)
def _canonical(code: CodeType, identity: int) -> str:
    if not (tree := _definition(code, identity)):
        return listing(code)
    # Defaults are no part of the code, so nothing has shown that the file still has the same.
    parameters = copy.copy(tree.args)
    parameters.defaults, parameters.kw_defaults = [], []
    return _dump([parameters, tree.body])


@lru_cache(CODES_KEPT)
def _definition(code: CodeType, _identity: int) -> Definition | None:
    """Returns a function's syntax tree, or None unless its file still compiles to this code.

    The cache goes by identity, because code from two files can be equal.
    """
    try:
        compiled, definitions = _parsed(_text(code.co_filename))
    except (SyntaxError, ValueError):
        return None
    namesakes = [each for each in compiled if each.co_qualname == code.co_qualname]
    for twin in sorted(namesakes, key=lambda each: each != code):
        if twin == code or listing(twin) == listing(code):
            node = _written_as(twin, definitions)
            return _bare(node) if node else None
    return None


def _text(filename: str) -> str:
    try:
        with tokenize.open(filename) as file:
            return file.read()
    except OSError:
        return "".join(linecache.getlines(filename))  # a notebook's cell is kept there


@lru_cache(FILES_KEPT)
def _parsed(text: str) -> tuple[list[CodeType], list[Definition]]:
    with warnings.catch_warnings(action="ignore"):  # they were given when the file was loaded
        tree = ast.parse(text)
        module = compile(text, "", "exec", dont_inherit=True)
    return list(nested(module)), [node for node in ast.walk(tree) if isinstance(node, Definition)]


def _written_as(code: CodeType, definitions: Sequence[Definition]) -> Definition | None:
    found = [node for node in definitions if _heading(node) == (code.co_name, code.co_firstlineno)]
    if len(found) > 1:  # lambdas on one line
        spans = set(code.co_positions())
        found = [n for n in found if isinstance(n, ast.Lambda) and _span(n.body) in spans]
    return found[0] if len(found) == 1 else None


def _heading(node: Definition) -> tuple[str, int]:
    if isinstance(node, ast.Lambda):
        return "<lambda>", node.lineno
    return node.name, (*node.decorator_list, node)[0].lineno


def _span(node: ast.expr) -> tuple[int | None, ...]:
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset


def _bare(node: Definition) -> Definition:
    """Strips a definition, even of its decorators, whose result is read where it is used."""
    node = copy.copy(_Stripper().visit(node))
    if isinstance(node, ast.FunctionDef):
        node.decorator_list = []
    return node


class _Stripper(ast.NodeTransformer):
    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        plain = node.value and ast.copy_location(ast.Assign([node.target], node.value), node)
        return plain and self.generic_visit(plain)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        """Drops the empty texts that some releases of 3.12 leave in an f-string."""
        node.values = [part for part in node.values if getattr(part, "value", None) != ""]
        return self.generic_visit(node)


def _dump(node: Any) -> str:
    """Dumps a tree, since `ast.dump` and `ast.unparse` both differ between versions of Python."""
    if isinstance(node, list):
        return f"[{','.join(_dump(item) for item in node if not isinstance(item, ast.Pass))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    given = sorted(
        (name, value) for name, value in ast.iter_fields(node) if value not in (None, [])
    )
    parts = (f"{name}={_dump(value)}" for name, value in given if name not in NO_BEHAVIOUR)
    return f"{type(node).__name__}({','.join(parts)})"
