"""Finds writes to what a function may only read.

The properties judge a step by its event, its policy and the turn before it, so an update that
changed those could hide what it did. Only paths that are written out are seen, such as
`s.before.attempt`, and variables that stand for one.
"""

from collections.abc import Collection, Iterator, Sequence
from types import FunctionType

from .bytecode import Op
from .problem import CodeProblem
from .reader import Reading

Path = tuple[str, ...]

GIVEN = ("before", "event", "policy", "now_ms", "position", "result")
LISTS = ("effects", "signals", "call_steps", "call_changes", "frames", "calls", "work")
LIST_CHANGES = ("append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse")
SETS_ATTRIBUTE = ("STORE_ATTR", "DELETE_ATTR")
SETS_ITEM = ("STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE")
SETTERS = (Op("LOAD_GLOBAL", ("setattr",)), Op("LOAD_GLOBAL", ("delattr",)))
ONLY_UPDATES = "which only an update may do"


def any_writes(reading: Reading) -> Iterator[CodeProblem]:
    """Yields every write in a guard or a property, which may only read."""
    for function, block in reading.operations():
        for op in block:
            if op.name in SETS_ATTRIBUTE:
                yield CodeProblem(f"sets {op.arg}, {ONLY_UPDATES}", function)
        for at, path in paths_in(block):
            if name := _changed_list(path, block[at + 1 :]):
                yield CodeProblem(f"changes `{name}`, {ONLY_UPDATES}", function)
    for _, value, user in reading.uses:
        if value is setattr or value is delattr:
            yield CodeProblem(f"uses `{value.__name__}`, {ONLY_UPDATES}", user)


def writes_to_the_given(reading: Reading, turn_fields: Collection[str]) -> Iterator[CodeProblem]:
    """Yields an update's writes to what it may only read."""
    for function, block in reading.operations():
        step = _first_parameter(function) if function is reading.start else None
        for root, name, *deeper in _targets(block):
            # In a helper, `x.position = 1` may as well set a field of the team's own turn.
            if name in GIVEN and (root == step or deeper or name not in turn_fields):
                yield CodeProblem(
                    f"changes `{root}.{name}`, which an update may only read", function
                )


def _first_parameter(function: FunctionType) -> str | None:
    return function.__code__.co_varnames[0] if function.__code__.co_argcount else None


def paths_in(block: Sequence[Op]) -> Iterator[tuple[int, Path]]:
    """Yields each path that starts at a variable.

    After `old = s.before`, `old.x` is `s.before.x`.
    """
    aliases: dict[str, Path | None] = {}
    loaded = None
    for at, op in enumerate(block):
        if op.name in ("STORE_LOCAL", "STORE_DEREF"):
            aliases[op.arg] = loaded
        loaded = None
        if op.name == "LOAD_LOCAL":
            loaded = (*(aliases.get(op.arg[0]) or op.arg[:1]), *op.arg[1:])
            yield at, loaded


def _targets(block: Sequence[Op]) -> Iterator[Path]:
    """Yields the paths that are assigned to or deleted."""
    for at, path in paths_in(block):
        rest = block[at + 1 :]
        while [op.name for op in rest[:2]] == ["LOAD_CONST", "BINARY_SUBSCR"]:
            path, rest = (*path, "[]"), rest[2:]
        if rest[0].name in SETS_ATTRIBUTE:
            yield (*path, rest[0].arg)
        elif rest[0] == Op("COPY", 1) and rest[1].name == "LOAD_ATTR":  # as in `+=`
            yield (*path, *rest[1].arg)
        elif block[at - 1] in SETTERS:
            yield (*path, rest[0].arg if rest[0].name == "LOAD_CONST" else "")


def _changed_list(path: Path, rest: Sequence[Op]) -> str | None:
    if len(path) > 2 and path[-2] in LISTS and path[-1] in LIST_CHANGES:
        return ".".join(path[:-1])
    action = next((op.name for op in rest if op.name not in ("LOAD_CONST", "BUILD_SLICE")), "")
    if len(path) > 1 and path[-1] in LISTS and action in SETS_ITEM:
        return ".".join(path)
    return None
