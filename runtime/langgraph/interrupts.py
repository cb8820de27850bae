"""`interrupt()`: how it gets its answers, and whether the code before it may run again."""

import ast
import linecache
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from types import TracebackType
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph._internal._config import patch_configurable
from langgraph._internal._constants import CONFIG_KEY_SCRATCHPAD
from langgraph.errors import GraphInterrupt
from pydantic_core import to_jsonable_python

LIBRARIES = {"asyncio", "concurrent", "langchain", "langchain_core", "langgraph", "turnproof"}
RUN_OTHER_CODE_FIRST = "Pregel.", "BranchSpec.", "RunnableSequence.", "RunnableParallel."
PURE_FUNCTIONS = {
    *("interrupt", "bool", "dict", "enumerate", "float", "int", "isinstance", "len", "list", "max"),
    *("min", "range", "repr", "round", "set", "sorted", "str", "sum", "tuple", "zip"),
}
PURE_METHODS = {"format", "get", "items", "join", "keys", "lower", "strip", "upper", "values"}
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
    for node in nodes:
        has_run = _start(node) < here if isinstance(node, ast.stmt) else False
        if (has_run or _end(node) <= end) and node not in under_way and _acts(node, parameters):
            return f"`{ast.unparse(node).splitlines()[0]:.80}`"
    return None


def _acts(node: ast.AST, parameters: set[str]) -> bool:
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name not in PURE_FUNCTIONS
        case ast.Call(func=ast.Attribute(value=receiver, attr=name)):
            return name not in PURE_METHODS or not parameters.issuperset(_names_in(receiver))
        case ast.Attribute(ctx=context) | ast.Subscript(ctx=context):
            return not isinstance(context, ast.Load)
    return isinstance(node, (ast.Call, *ACTIONS))


def _names_in(tree: ast.AST) -> Iterator[str]:
    return (node.id for node in ast.walk(tree) if isinstance(node, ast.Name))


def _start(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)
