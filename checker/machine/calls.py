"""Finds the triggers that a callback fires, by reading its bytecode."""

import inspect
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from transitions import Machine

from ...vetting.bytecode import LOADS, Op, blocks
from ...vetting.reader import references
from ...vetting.values import is_readable
from .bindings import Binding, binding_of
from .discovery import stored
from .outline import SET_STATE, NestedTrigger

BRANCHES = ("POP_JUMP", "JUMP_IF", "FOR_ITER", "GET_ANEXT", "RAISE")

UNPACKING = ("LIST_EXTEND", "LIST_TO_TUPLE", "CALL_INTRINSIC_1", "BUILD_MAP", "DICT_MERGE")


def resolved(target: Any, model: object) -> Any:
    """Resolves a callback to its function, without running any of the model's code."""
    if not issubclass(type(target), str):
        return target
    module, _, name = target.rpartition(".")
    return _member(model, target) or stored(sys.modules.get(module), name)


def calls_of(target: Any, machine: Machine, models: Sequence[Any]) -> tuple[NestedTrigger, ...]:
    found = {tuple(_Reader(machine, model).calls(resolved(target, model))) for model in models}
    if len(found) == 1:
        return found.pop()
    return tuple(sorted({NestedTrigger(call.trigger, False) for calls in found for call in calls}))


def checks_may_first(target: Any, trigger: str, models: Sequence[Any]) -> bool:
    """Detects a guarded trigger, as in `if self.may_ship(): self.ship()`."""
    functions = (resolved(target, model) for model in models)
    bare = (each.__func__ if type(each) is MethodType else each for each in functions)
    codes = (each.__code__ for each in bare if type(each) is FunctionType)
    return any({f"may_{trigger}", "may_trigger"}.intersection(code.co_names) for code in codes)


class _Reader:
    def __init__(self, machine: Machine, model: object) -> None:
        self._machine, self._model = machine, model
        self._reading: list[FunctionType] = []

    def calls(self, value: Any, first_argument: Any = None) -> Iterator[NestedTrigger]:
        if binding := binding_of(value):
            yield from self._of_binding(binding, first_argument)
            return
        while type(value) is partial:
            value = value.func
        owner, function = (
            (value.__self__, value.__func__) if type(value) is MethodType else (None, value)
        )
        if (
            type(function) is FunctionType
            and is_readable(function)
            and function not in self._reading
        ):
            self._reading.append(function)
            inner = inspect.unwrap(function)
            calls = self._in_body(inner if type(inner) is FunctionType else function, owner)
            yield from (NestedTrigger(t, certain and inner is function) for t, certain in calls)
            self._reading.pop()

    def _of_binding(self, binding: Binding, first_argument: Any) -> Iterator[NestedTrigger]:
        if binding.machine is not self._machine:
            return
        if binding.method in ("set_state", "to_state"):
            yield NestedTrigger(SET_STATE, False)
        elif binding.trigger is not None:
            named = first_argument if type(first_argument) is str else None
            models = (each for each in stored(self._machine, "models") if each is not self._model)
            is_anothers = any(each is other for other in models for each in binding.arguments[:1])
            if not is_anothers:
                yield NestedTrigger(
                    binding.trigger or named or SET_STATE, bool(binding.trigger or named)
                )

    def _in_body(self, function: FunctionType, owner: object) -> Iterator[NestedTrigger]:
        code, known = function.__code__, dict(references(function))
        if owner is not None and code.co_argcount:
            known[code.co_varnames[0]] = owner
        for depth, block in enumerate(blocks(code)):
            is_certain = depth == 0 and Op("PUSH_EXC_INFO") not in block
            for at, op in enumerate(block):
                is_certain &= not op.name.startswith(BRANCHES)
                if op == Op("STORE_ATTR", stored(self._machine, "model_attribute")):
                    if self._value_of(block[at - 1], known, function) is self._model:
                        yield NestedTrigger(SET_STATE, False)
                elif (value := self._value_of(op, known, function)) is not None:
                    rest = block[at + 1 :]
                    given = rest[0].arg if rest and rest[0].name == "LOAD_CONST" else None
                    for trigger, certain in self.calls(value, given):
                        yield NestedTrigger(trigger, certain and is_certain and _is_called(rest))

    def _value_of(self, op: Op, known: dict[str, Any], function: FunctionType) -> Any:
        if op.name not in ("LOAD_LOCAL", "LOAD_GLOBAL"):
            return None
        root, *names = op.arg
        value = (function.__globals__ if op.name == "LOAD_GLOBAL" else known).get(root)
        if value is None and names[:1] in (["model"], ["machine"]):  # of the event
            value = self._model if names.pop(0) == "model" else self._machine
        for name in names:
            value = _member(value, name)
        return value


def _member(owner: object, name: str) -> Any:
    value = stored(owner, name)
    is_method = type(value) is FunctionType and value is stored(type(owner), name)
    return MethodType(value, owner) if is_method else value


def _is_called(rest: Sequence[Op]) -> bool:
    """Tells a call, such as `self.ship(x)`, from a reference, such as `Timer(5, self.ship)`."""
    ops = [op for op in rest if op.name != "KW_NAMES"]
    count = next((n for n, op in enumerate(ops) if op.name not in (*LOADS, "LOAD_CONST")), 0)
    if not ops:
        return False
    if ops[count] == Op("BUILD_LIST", count) and count:  # as in `self.trigger("ship", *args)`
        return _ends_unpacking(ops[count + 1 :])
    is_plain = "CALL" in ops[count].name and ops[count].arg == count
    return is_plain or (count == 1 and _ends_unpacking(ops[count:]))


def _ends_unpacking(ops: Sequence[Op]) -> bool:
    others = (op.name for op in ops if op.name not in (*LOADS, *UNPACKING))
    return next(others, "") == "CALL_FUNCTION_EX"
