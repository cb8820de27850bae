"""`interrupt()`: how it gets its answers, and whether the code before it may run again."""

import ast
import builtins
import linecache
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from types import TracebackType
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph import types
from langgraph._internal._config import patch_configurable
from langgraph._internal._constants import CONFIG_KEY_SCRATCHPAD
from langgraph.errors import GraphInterrupt
from pydantic_core import to_jsonable_python
from typing_extensions import is_typeddict

from ..tools.rerun import FUNCTIONS as HARMLESS
from ..tools.rerun import READERS

LIBRARIES = {"asyncio", "concurrent", "langchain", "langchain_core", "langgraph", "turnproof"}
RUN_OTHER_CODE_FIRST = "Pregel.", "BranchSpec.", "RunnableSequence.", "RunnableParallel."
# On another object, such as a client, methods with these names may have an effect.
DATA_METHODS = {"format", "get", "join", "split"}
FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda
LOOPS = ast.For, ast.AsyncFor, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp
ACTIONS = ast.Await, ast.With, ast.AsyncWith, ast.AsyncFor, ast.AugAssign, ast.Global, ast.Nonlocal


class UnsafeInterrupt(TimeoutError):
    """The call has stopped half-way. As after a timeout, its outcome is `unknown`."""


def answering(config: RunnableConfig, answers: Sequence[Any]) -> RunnableConfig:
    """Each `interrupt()` under this config gets the next answer, also in a nested graph."""
    left, scratchpad = iter(answers), config.get("configurable", {})[CONFIG_KEY_SCRATCHPAD]
    own = replace(
        scratchpad,
        resume=[],
        interrupt_counter=lambda: len(own.resume),
        get_null_resume=lambda _: next(left, None),
    )
    return patch_configurable(config, {CONFIG_KEY_SCRATCHPAD: own})


def question_in(interrupt: GraphInterrupt) -> Any:
    return to_jsonable_python(interrupt.args[0][0].value, fallback=str, inf_nan_mode="strings")


def check_nothing_came_before(interrupt: GraphInterrupt, name: str) -> None:
    """An answer makes the code run again from its start, so that part must have no effect."""
    entry = interrupt.__traceback__
    while entry:
        frame = entry.tb_frame
        is_library = frame.f_globals.get("__name__", "").partition(".")[0] in LIBRARIES
        runs_more = frame.f_code.co_qualname.startswith(RUN_OTHER_CODE_FIRST)
        if found := (runs_more and "other steps") if is_library else _first_effect(entry):
            raise UnsafeInterrupt(
                f"{name} would run {found} again after its interrupt(). Call interrupt() first,"
                f" or declare Tool({name!r}, idempotent=True)"
            ) from None
        entry = entry.tb_next


def _first_effect(entry: TracebackType) -> str | None:
    """Reads a function's source up to the call that it is in, and the loops around that call."""
    code = entry.tb_frame.f_code
    _, line, _, column = next(islice(code.co_positions(), entry.tb_lasti // 2, None))
    source = "".join(linecache.getlines(code.co_filename, entry.tb_frame.f_globals))
    if line is None or column is None:
        return "code that cannot be read"
    here = line, column
    around = [node for node in ast.walk(ast.parse(source)) if _start(node) < here <= _end(node)]
    if not (functions := [node for node in around if isinstance(node, FUNCTIONS)]):
        return "code that cannot be read"
    body = functions[-1].body
    nodes = [
        node for part in (body if isinstance(body, list) else [body]) for node in ast.walk(part)
    ]
    end = max([here, *(_end(node) for node in nodes if node in around and isinstance(node, LOOPS))])
    under_way = [n for n in around if _end(n) == here and isinstance(n, ast.Call | ast.Await)]
    parameters = {node.arg for node in ast.walk(functions[-1].args) if isinstance(node, ast.arg)}
    frame = entry.tb_frame
    names = {**vars(builtins), **frame.f_globals, **frame.f_locals}
    own = parameters | _made_from(parameters, nodes)
    for node in nodes:
        has_run = _start(node) < here if isinstance(node, ast.stmt) else False
        if (has_run or _end(node) <= end) and node not in under_way and _acts(node, own, names):
            return f"`{ast.unparse(node).splitlines()[0]:.80}`"
    return None


def _made_from(parameters: set[str], nodes: list[ast.AST]) -> set[str]:
    """Names the variables that hold only literals, answers and parts of the arguments."""
    own, shared = {*parameters, "interrupt"}, set[str]()
    for node in sorted(nodes, key=_start):
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.For(target=ast.Name(id=name), iter=value)
            ):
                (own if own.issuperset(_names_in(value)) else shared).add(name)
    return own - shared


def _acts(node: ast.AST, own: set[str], names: dict[str, Any]) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend")):
            return name not in own or type(names.get(name)) is not list
        case ast.Call(func=ast.Attribute(attr=name)) if name in READERS:
            return False
        case ast.Call(func=ast.Attribute(value=receiver, attr=name)) if name in DATA_METHODS:
            return not own.issuperset(_names_in(receiver))
        case ast.Call(func=callee):
            return not _is_harmless(_resolved(callee, names))
        case ast.Attribute(ctx=context) | ast.Subscript(ctx=context):
            return not isinstance(context, ast.Load)
    return isinstance(node, (ast.Call, *ACTIONS))


def _is_harmless(callee: Any) -> bool:
    if isinstance(getattr(callee, "__self__", None), logging.Logger) or is_typeddict(callee):
        return True
    return any(callee is known for known in (*HARMLESS, print, types.interrupt))


def _resolved(node: ast.expr, names: dict[str, Any]) -> Any:
    if isinstance(node, ast.Attribute):
        with suppress(Exception):
            return getattr(_resolved(node.value, names), node.attr)
    return names.get(node.id) if isinstance(node, ast.Name) else None


def _names_in(tree: ast.AST) -> Iterator[str]:
    return (node.id for node in ast.walk(tree) if isinstance(node, ast.Name))


def _start(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)
