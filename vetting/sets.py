"""Finds code that iterates over a set, whose order differs between processes."""

import ast
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any

from .bytecode import LOADS
from .problem import CodeProblem
from .reader import Reading, references
from .source import tree_of

WHAT = "uses a set in an order that is not `sorted`"
MAKING = ("set", "frozenset")
COMBINING = ("union", "intersection", "difference", "symmetric_difference", "copy")
ORDER_FREE = {*MAKING, *COMBINING, "len", "sorted", "bool", "min", "max", "sum", "any", "all"}
ORDER_FREE |= {"issubset", "issuperset", "isdisjoint", "update", "isinstance", "print"}


def set_orders(
    reading: Reading, *, only_named: bool = False, also: Collection[tuple[str, bool]] = ()
) -> Iterator[CodeProblem]:
    """Yields each iteration over a set. `only_named` omits the sets that the code makes.

    `also` has further names, each with whether it is that of a set, or else of what holds one.
    """
    known = [*reading.members, *(each for f in reading.functions for each in references(f))]
    names = {name.rpartition(".")[2] for name, value in known if _has_no_order(value)}
    held = (value for _, value, _ in reading.uses)
    is_made = not only_named and any(
        op.name == "BUILD_SET" or op.arg in [(name,) for name in MAKING] or _has_no_order(op.arg)
        for _, block in reading.operations()
        for op in block
    )
    if not (is_made or also or any(map(_has_no_order, held))):
        return
    # A set may also lie in a dict or a list, and is then known by that one's name.
    holders = {n.rpartition(".")[2] for n, value, _ in reading.uses if _has_no_order(value)} - names
    names |= {name for name, is_a_set in also if is_a_set}
    holders |= {name for name, is_a_set in also if not is_a_set}
    sets = _Sets(names, holders, is_made)
    trees = {function: tree_of(function.__code__) for function in reading.functions}
    for _ in trees:  # a set may be passed through each function in turn
        if not any([sets.follow(tree) for tree in trees.values() if tree]):  # noqa: C419
            break
    for function, tree in trees.items():
        if tree is None:  # without its source, any set that it names may be gone through
            yield from (
                CodeProblem(WHAT, function, n) for n in _not_only_tested(function, names, reading)
            )
        else:
            walked = (node for node in _walked(tree) if sets.is_set(node))
            yield from (CodeProblem(WHAT, function, _name(node)) for node in walked)


class _Sets:
    def __init__(self, names: set[str], holders: Collection[str], takes_made: bool) -> None:
        self._names, self._holders, self._takes_made = set(names), holders, takes_made

    def follow(self, tree: ast.AST) -> bool:
        """Notes the variables and functions that give a set, and says whether one was new."""
        count = len(self._names)
        for node in ast.walk(tree):
            match node:
                case ast.Assign(targets, value) if self.is_set(value):
                    self._names.update(filter(None, map(_name, targets)))
                case ast.NamedExpr(target, value) if self.is_set(value):
                    self._names.add(target.id)
                case ast.Return(value) if value and self.is_set(value):
                    self._names.add(getattr(tree, "name", ""))
        return len(self._names) > count

    def is_set(self, node: ast.AST) -> bool:
        match node:
            case ast.Set(items):
                return self._takes_made and not all(map(_is_a_number, items))
            case ast.SetComp() | ast.Call(ast.Name("set" | "frozenset"), [_]):
                return self._takes_made
            case ast.Call(ast.Attribute(owner, method)) if method in COMBINING:
                return self.is_set(owner)
            case ast.Subscript(owner) | ast.Call(ast.Attribute(owner, "get")):
                return _name(owner) in self._holders
            case ast.BinOp(one, _, other) | ast.IfExp(_, one, other) | ast.BoolOp(_, [one, other]):
                return self.is_set(one) or self.is_set(other)
            case ast.Call(function):
                return self.is_set(function)
        return bool(name := _name(node)) and name in self._names


def _walked(node: ast.AST, is_order_free: bool = False) -> Iterator[ast.AST]:
    """Yields the expressions that may be iterated over, even those passed to a function."""
    passes_on = False
    match node:
        case ast.For(body=body) if all(map(_only_refuses, body)):
            pass
        case ast.For(iter=source) | ast.Starred(source) | ast.Call(ast.Attribute(source, "pop")):
            yield source
        case ast.Assign([ast.Tuple() | ast.List()], source) | ast.FormattedValue(source):
            yield source
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp() if not is_order_free:
            yield from (each.iter for each in node.generators)
        case ast.Call(function, arguments, keywords):
            passes_on = _name(function) in ORDER_FREE and all(k.arg != "key" for k in keywords)
            yield from () if passes_on else (*arguments, *(each.value for each in keywords))
    for child in ast.iter_child_nodes(node):
        yield from _walked(child, passes_on)


def _only_refuses(node: ast.AST) -> bool:
    if isinstance(node, ast.If):
        return all(map(_only_refuses, (*node.body, *node.orelse)))
    return isinstance(node, ast.Raise | ast.Assert)


def _not_only_tested(function: Any, names: Collection[str], reading: Reading) -> Iterator[str]:
    for block in (block for each, block in reading.operations() if each is function):
        for op, then in pairwise(block):
            if op.name in LOADS and op.arg[-1] in names and then.name != "CONTAINS_OP":
                yield op.arg[-1]


def _name(node: ast.AST) -> str:
    return getattr(node, "id", "") or getattr(node, "attr", "")


def _is_a_number(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is int


def _has_no_order(value: Any) -> bool:
    is_set = type(value) in (set, frozenset) and len(value) > 1
    return is_set and not all(type(item) in (int, bool) for item in value)
