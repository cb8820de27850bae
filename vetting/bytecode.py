"""A function's instructions, spelt alike on Python 3.11 to 3.14."""

import dis
from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

CODES_KEPT = 4_096

PADDING = {"EXTENDED_ARG", "NOP", "NOT_TAKEN", "PUSH_NULL", "RESUME"}
SYNONYMS = {
    "LOAD_FAST": ("LOAD_LOCAL",),
    "LOAD_FAST_BORROW": ("LOAD_LOCAL",),
    "LOAD_FAST_CHECK": ("LOAD_LOCAL",),
    "LOAD_DEREF": ("LOAD_LOCAL",),
    "STORE_FAST": ("STORE_LOCAL",),
    "LOAD_FAST_LOAD_FAST": ("LOAD_LOCAL", "LOAD_LOCAL"),
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": ("LOAD_LOCAL", "LOAD_LOCAL"),
    "STORE_FAST_LOAD_FAST": ("STORE_LOCAL", "LOAD_LOCAL"),
    "STORE_FAST_STORE_FAST": ("STORE_LOCAL", "STORE_LOCAL"),
    "LOAD_METHOD": ("LOAD_ATTR",),
    "LOAD_SMALL_INT": ("LOAD_CONST",),
    "RETURN_CONST": ("LOAD_CONST",),
}
LOADS = ("LOAD_LOCAL", "LOAD_GLOBAL", "LOAD_ATTR")
HAS_ANNOTATIONS, HAS_CLOSURE = 4, 8  # flags of MAKE_FUNCTION


class Op(NamedTuple):
    """One instruction. A load includes the attributes after it, as a path such as `("s", "turn")`.

    So `LOAD_ATTR` is left only for the dots after a call, a subscript or the like.
    """

    name: str
    arg: Any = None


def nested(code: CodeType) -> Iterator[CodeType]:
    """Yields the code, then each function and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType) and constant.co_name != "__annotate__":
            yield from nested(constant)


@lru_cache(CODES_KEPT)
def blocks(code: CodeType) -> tuple[tuple[Op, ...], ...]:
    """Returns the operations of each of `nested(code)`."""
    return tuple(_with_paths(_operations(each)) for each in nested(code))


def split(step: dis.Instruction) -> list[Op]:
    """Splits an instruction that Python has fused from two on the same line."""
    names = SYNONYMS.get(step.opname, (step.opname,))
    return list(map(Op, names, step.argval if len(names) > 1 else [step.argval]))


def _operations(code: CodeType) -> Iterator[Op]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    skipped = {at for span in _annotations(steps) for at in span}
    for at, step in enumerate(steps):
        if step.opname in PADDING or at in skipped or _is_the_compilers(steps, at):
            continue
        if step.opname == "BINARY_OP" and step.argrepr == "[]":
            yield Op("BINARY_SUBSCR")
        else:
            yield from split(step)


def _is_the_compilers(steps: Sequence[dis.Instruction], at: int) -> bool:
    """Detects what only the compiler adds: 3.14's test for built-in `any`, and 3.13's keywords."""
    if steps[at].opname == "IS_OP":
        return steps[at - 1].opname == "LOAD_COMMON_CONSTANT"
    return steps[at].opname == "LOAD_CONST" and steps[at + 1].opname == "CALL_KW"


def _annotations(steps: Sequence[dis.Instruction]) -> Iterator[range]:
    """Finds the instructions that build an inner function's annotations, up to Python 3.13."""
    for at, step in enumerate(steps):
        if step.opname == "MAKE_FUNCTION" and (flags := _flags(steps[at:])) & HAS_ANNOTATIONS:
            end = _start_of_value(steps, at - 1) if flags & HAS_CLOSURE else at - 1
            yield range(_start_of_value(steps, end), end)


def _flags(making: Sequence[dis.Instruction]) -> int:
    flags = making[0].arg or 0
    for step in making[1:]:
        if step.opname != "SET_FUNCTION_ATTRIBUTE":
            break
        flags |= step.arg or 0
    return flags


def _start_of_value(steps: Sequence[dis.Instruction], end: int) -> int:
    pushed = 0
    while pushed < 1:
        end -= 1
        pushed += dis.stack_effect(steps[end].opcode, steps[end].arg)
    return end


def _with_paths(operations: Iterator[Op]) -> tuple[Op, ...]:
    block: list[Op] = []
    for name, arg in operations:
        if name == "LOAD_ATTR" and block and block[-1].name in LOADS:
            block[-1] = Op(block[-1].name, (*block[-1].arg, arg))
        elif name == "LOAD_SUPER_ATTR":
            block.append(Op("LOAD_ATTR", (arg,)))
        else:
            block.append(Op(name, (arg,) if name in LOADS else arg))
    return tuple(block)
