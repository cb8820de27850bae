"""The code behind a guard or an update, in a form that two designs can be compared by."""

import ast
import dis
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from difflib import unified_diff
from textwrap import dedent
from types import CodeType, FunctionType, ModuleType
from typing import Any

Definitions = dict[str, str]


def definitions(functions: Iterable[Any]) -> Definitions:
    """Each function, and each that it calls, with the constants that it reads.

    Comments, docstrings, annotations and layout are left out, since they change no behaviour.
    """
    found: dict[str, list[str]] = {}
    queue = list(functions)
    for function in queue:
        if not _is_project_code(function):
            continue
        lines = [_source(function.__code__)]
        for name, value in _references(function):
            lines += [f"# where {name} = {_shown(value)}"] if _is_news(name, value) else []
            queue += (inner for inner in _functions_in(value) if inner not in queue)
        found.setdefault(function.__name__, []).append("\n".join(dict.fromkeys(lines)))
    return {name: "\n".join(texts) for name, texts in found.items()}


def members(cls: type, base: type) -> Definitions:
    """The fields of a record or a policy with their defaults, and the methods added to `base`."""
    added = (vars(each) for each in cls.__mro__ if each not in base.__mro__)
    methods = (v for own in added for name, v in own.items() if not name.startswith("__"))
    found = {field.name: f"{field.name} = {field.default!r}" for field in fields(cls)}
    found |= definitions(function for method in methods for function in _functions_in(method))
    return {f"{base.__name__}.{name}": text for name, text in found.items()}


def patches(old: Definitions, new: Definitions) -> Definitions:
    """A line-by-line difference for each name that both define, but not alike."""
    return {
        name: _patch(old[name], new[name]) for name in new if old.get(name, new[name]) != new[name]
    }


def _patch(old: str, new: str) -> str:
    lines = unified_diff(old.splitlines(), new.splitlines(), n=sys.maxsize // 4, lineterm="")
    return "\n".join(list(lines)[3:])  # without the file names and line numbers


def _source(code: CodeType) -> str:
    try:
        tree = ast.parse(dedent(inspect.getsource(code))).body[0]
    except (OSError, SyntaxError):
        tree = None
    if not isinstance(tree, ast.FunctionDef) or tree.name != code.co_name:  # a lambda, or no file
        steps = (i for each in _nested(code) for i in dis.get_instructions(each))
        return "\n".join(f"{i.opname} {_shown(i.argval)}" for i in steps)
    tree.decorator_list, tree.returns = [], None
    tree.body = tree.body[1:] if ast.get_docstring(tree) is not None else tree.body
    for argument in (node for node in ast.walk(tree) if isinstance(node, ast.arg)):
        argument.annotation = None
    return ast.unparse(tree)


def _references(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
        if parameter.default is not parameter.empty:
            yield name, parameter.default
    closure = inspect.getclosurevars(function).nonlocals
    yield from closure.items()
    for code in _nested(function.__code__):
        name, value = "", None
        for step in dis.get_instructions(code):
            if step.opname == "LOAD_GLOBAL" and step.argval in function.__globals__:
                name, value = step.argval, function.__globals__[step.argval]
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(
                value, ModuleType | type
            ):
                name, value = f"{name}.{step.argval}", getattr(value, step.argval, None)
            else:
                value = None
                continue
            yield name, value


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _functions_in(value: Any) -> Iterator[FunctionType]:
    if isinstance(value, FunctionType):
        yield value
    elif isinstance(value, tuple | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _functions_in(item)
    elif inner := getattr(value, "fget", None) or getattr(value, "__wrapped__", None):
        yield from _functions_in(inner)


def _is_project_code(function: Any) -> bool:
    package = str(function.__module__).partition(".")[0]
    return isinstance(function, FunctionType) and package not in sys.stdlib_module_names


def _is_news(name: str, value: Any) -> bool:
    """That `charge` is the function `charge` goes without saying."""
    return getattr(value, "__name__", "").rpartition(".")[2] != name.rpartition(".")[2]


def _shown(value: Any) -> str:
    """Like `repr`, but with no addresses in it and sets in order."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_shown(item)}" for key, item in value.items()) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(_shown, value))) + "}"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(_shown, value)) + ")"
    if is_dataclass(value) and not isinstance(value, type):
        return _shown({field.name: getattr(value, field.name) for field in fields(value)})
    return getattr(value, "__name__", None) or getattr(value, "co_name", None) or repr(value)
