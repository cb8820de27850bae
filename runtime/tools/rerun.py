"""Whether a tool that waits for a sub-agent may be run again from its start.

Nothing can store a suspended function, so another process gets to the sub-agent only by running
the tool's code again. That is safe if the code calls nothing but what is known to have no effect.
Whatever cannot be resolved, or has no source, counts as an effect.
"""

import ast
import asyncio
import builtins
import inspect
import json
import logging
import textwrap
import time
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import datetime
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any, Literal, NamedTuple, TypeVar, cast

from .context import current_call

F = TypeVar("F", bound=Callable[..., Any])
Rerun = Literal["always", "until_resumed", "never"]
"""`until_resumed` is for code that has effects only after its sub-agents have answered."""

FRAMEWORKS = "turnproof", "pydantic_ai", "pydantic_graph", "pydantic", "asyncio", "contextlib"
BUILTINS = """abs all any bool dict enumerate float format int isinstance len list max min
    range repr reversed round set sorted str sum tuple zip"""
FUNCTIONS = [getattr(builtins, name) for name in BUILTINS.split()] + [json.dumps, json.loads]
FUNCTIONS += asyncio.gather, asyncio.sleep, asyncio.timeout, asyncio.wait_for, current_call
FUNCTIONS += asyncio.TaskGroup, asyncio.create_task, logging.info, logging.debug, logging.getLogger
FUNCTIONS += time.time, time.monotonic, time.perf_counter, datetime.now
# These methods only read, on whatever object they are found.
READERS = {*dir(str), "items", "keys", "values", "model_dump", "model_dump_json", "isoformat"}
READERS -= {"replace", "index", "translate", "count", "find", "format", "join", "split"}
RACES = {"timeout", "wait_for", "create_task"}
FRESH = ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.Constant
COMPREHENSIONS = "<listcomp>", "<dictcomp>", "<setcomp>"  # judged with the function around them
HELPER_DEPTH = 3
_UNKNOWN = object()


class Judgement(NamedTuple):
    rerun: Rerun
    because: str = ""
    """The first call that may have an effect."""


def harmless(function: F) -> F:
    """Marks a function of ours that a tool may call again."""
    vars(function)["is_harmless"] = True
    return function


def judge(tasks: list[asyncio.Task[Any]]) -> Judgement:
    """Looks at the code on the current stack, and at what these tasks of the tool are awaiting."""
    stack = list(_callers(cast(FrameType, inspect.currentframe()).f_back))
    others = [task for task in tasks if task is not asyncio.current_task()]
    awaiting = [frame for task in others for frame in _awaiting(task.get_coro()) if _is_own(frame)]
    if len(others) == len(tasks) and not awaiting:
        return Judgement("never", "code in a task that cannot be traced to the tool")
    own = list(filter(_is_own, stack))
    frames, outermost = [*own, *awaiting], own[-1] if own else None
    helpers = {frame.f_code for frame in frames if frame is not outermost}
    found = [
        # A helper may have been called before, and have run to its end.
        (name, has_run or frame is not outermost)
        for frame in frames
        for name, has_run in _effects_in(frame, helpers)
    ]
    # Beside a sub-agent, or once it has been given up on, any line may run at any time.
    is_alone = len(others) < len(tasks) and not any(RACES & {*f.f_code.co_names} for f in frames)
    if before := [name for name, has_run in found if has_run or not is_alone]:
        return Judgement("never", before[0])
    return Judgement("until_resumed" if found else "always")


def waits_for_a_lock(task: asyncio.Task[Any]) -> bool:
    codes = asyncio.Lock.acquire.__code__, asyncio.Semaphore.acquire.__code__
    return any(frame.f_code in codes for frame in _awaiting(task.get_coro()))


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame and frame.f_code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        yield frame
        frame = frame.f_back


def _awaiting(coroutine: Any) -> Iterator[FrameType]:
    while frame := getattr(coroutine, "cr_frame", None):
        yield frame
        coroutine = coroutine.cr_await


def _is_own(frame: FrameType) -> bool:
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    return package not in FRAMEWORKS and frame.f_code.co_name not in COMPREHENSIONS


def _effects_in(frame: FrameType, frames: Container[CodeType]) -> Iterator[tuple[str, bool]]:
    """Yields whatever may have an effect, and whether it may have run by now."""
    code, names = frame.f_code, {**vars(builtins), **frame.f_globals, **frame.f_locals}
    if (body := _body_of(code)) is None:
        yield f"{code.co_name}, whose source is not at hand", True
    for statement in body or ():
        for call in _suspects(statement, code, names, frames, HELPER_DEPTH):
            yield call, statement.lineno <= frame.f_lineno


def _suspects(
    node: ast.AST,
    code: CodeType,
    names: Mapping[str, Any],
    frames: Container[CodeType],
    depth: int,
) -> Iterator[str]:
    def is_harmless(callee: ast.expr) -> bool:
        if isinstance(callee, ast.Attribute) and _is_harmless_method(callee, code, names):
            return True
        found = _resolve(callee, names)
        if getattr(found, "is_harmless", None) is True or (callable(found) and found in FUNCTIONS):
            return True
        if inspect.isclass(found):
            is_data = is_dataclass(found) or hasattr(found, "model_fields")
            return (is_data and not hasattr(found, "__post_init__")) or issubclass(found, Exception)
        if not inspect.isfunction(found := getattr(found, "__func__", found)):
            return False
        if (own := found.__code__) in frames:
            return True  # it is judged by its frame
        if not depth or (body := _body_of(own)) is None:
            return False
        cells = dict(zip(own.co_freevars, found.__closure__ or (), strict=True))
        known = {name: cell.cell_contents for name, cell in cells.items()}
        scope = (
            vars(builtins) | found.__globals__ | known | dict.fromkeys(own.co_varnames, _UNKNOWN)
        )
        return not any(any(_suspects(each, own, scope, frames, depth - 1)) for each in body)

    for each in ast.walk(node):
        if isinstance(each, ast.Call) and not is_harmless(each.func):
            yield ast.unparse(each.func)
        elif isinstance(each, ast.withitem) and not isinstance(each.context_expr, ast.Call):
            yield f"with {ast.unparse(each.context_expr)}"
        elif _writes_outside(each, code, names):
            yield ast.unparse(each)


def _writes_outside(node: ast.AST, code: CodeType, names: Mapping[str, Any]) -> bool:
    match node:
        case ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
            return not _is_fresh(node.value, code)
        case ast.AugAssign(target=ast.Name() as name):  # `+=` changes a list in place
            is_value = isinstance(_resolve(name, names), str | int | float | tuple)
            return not (is_value or _is_fresh(name, code))
    return isinstance(node, ast.Global | ast.Nonlocal)


def _is_fresh(node: ast.expr, code: CodeType) -> bool:
    """Returns whether it is a local that only ever holds what the function itself has made."""
    local = *code.co_varnames, *code.co_cellvars
    parameters = inspect.getargs(code)
    if not (isinstance(node, ast.Name) and node.id in local):
        return False
    if node.id in (*parameters.args, parameters.varargs, parameters.varkw):
        return False
    harmless_targets: list[ast.expr] = []
    for each in (each for statement in _body_of(code) or () for each in ast.walk(statement)):
        match each:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                harmless_targets += targets if all(isinstance(v, FRESH) for v in values) else []
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                harmless_targets += [target] if isinstance(each.value, FRESH) else []
            case ast.AugAssign(target=target):
                harmless_targets.append(target)
            case ast.Name(id=name, ctx=ast.Store()) if each not in harmless_targets:
                if name == node.id:
                    return False
            case ast.arg(arg=name) | ast.MatchAs(name=name) if name == node.id:
                return False
    return any(ast.unparse(target) == node.id for target in harmless_targets)


def _is_harmless_method(method: ast.Attribute, code: CodeType, names: Mapping[str, Any]) -> bool:
    owner = _resolve(method.value, names)
    if method.attr in READERS or isinstance(owner, str | logging.Logger | asyncio.TaskGroup):
        return True
    return (type(owner) is dict and method.attr == "get") or _is_fresh(method.value, code)


def _resolve(node: ast.expr, names: Mapping[str, Any]) -> Any:
    with suppress(Exception):
        match node:
            case ast.Constant(value=value):
                return value
            case ast.JoinedStr():
                return ""
            case ast.Name(id=name):
                return names[name]
            case ast.Attribute(value=owner, attr=name):
                return getattr(_resolve(owner, names), name)
            case ast.Subscript(value=owner, slice=key):
                if type(found := _resolve(owner, names)) in (dict, list, tuple):
                    return found[_resolve(key, names)]
    return _UNKNOWN


@lru_cache(maxsize=1024)
def _body_of(code: CodeType) -> list[ast.stmt] | None:
    with suppress(OSError, SyntaxError, TypeError):
        lines, first = inspect.getsourcelines(code)
        [function] = ast.parse(textwrap.dedent("".join(lines))).body
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            return ast.increment_lineno(function, first - 1).body
    return None
