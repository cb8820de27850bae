"""The names, arguments, fields, flags and routes that were released still work."""

import ast
import inspect
from dataclasses import is_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
from surface import parse, surface

from turnproof import runtime

DATA = Path(__file__).parents[1] / "data"


def parameters(shape):
    """Each as its name, its kind and its default."""
    found = ast.parse(f"def f{shape[shape.index('(') :]}: ...").body[0].args
    ordered = [(each.arg, "position") for each in found.posonlyargs]
    ordered += [(each.arg, "either") for each in found.args]
    defaults = [None] * (len(ordered) - len(found.defaults)) + found.defaults
    named = zip(found.kwonlyargs, found.kw_defaults, strict=True)
    return (
        [(*each, d and ast.unparse(d)) for each, d in zip(ordered, defaults, strict=True)],
        {(each.arg, "name", d and ast.unparse(d)) for each, d in named},
        {stars for stars, rest in (("*", found.vararg), ("**", found.kwarg)) if rest},
    )


def still_serves(name, then, now):
    """Whether all that worked with the shape `then` works with `now`."""
    if name.endswith(" fields"):
        return {*then.split()} <= {*now.split()}  # the class's own line pins the order
    if "(" not in then or then.partition("(")[0] != now.partition("(")[0]:
        return then == now
    (ordered, named, rest), (ordered_now, named_now, rest_now) = parameters(then), parameters(now)
    added = [*ordered_now[len(ordered) :], *(named_now - named)]
    return (
        ordered_now[: len(ordered)] == ordered
        and named <= named_now
        and rest <= rest_now
        and all(default for _, _, default in added)
    )


def test_all_that_was_released_is_still_there_and_is_called_the_same_way():
    released, today = parse((DATA / "released" / "surface.txt").read_text()), surface()
    broken = [
        f"{name}\n  released: {then}\n  now:      {today.get(name, 'gone')}"
        for name, then in released.items()
        if not still_serves(name, then, today.get(name, "gone"))
    ]
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("now", "serves"),
    [
        ("def (a, b=1, *, c=2)", True),
        ("def (a, b=1, d=None, *, e=0, c=2)", True),
        ("def (a, d=0, b=1, *, c=2)", False),
        ("def (a, b=1, *, c=2, d)", False),
        ("def (a, b=2, *, c=2)", False),
        ("def (a, *, b=1, c=2)", False),
        ("def (a, /, b=1, *, c=2)", False),
        ("def (z, b=1, *, c=2)", False),
        ("def (a, b=1)", False),
        ("async def (a, b=1, *, c=2)", False),
        ("gone", False),
    ],
)
def test_only_a_new_optional_argument_is_no_break(now, serves):
    assert still_serves("f", "def (a, b=1, *, c=2)", now) == serves


def test_a_field_may_come_but_not_go():
    assert still_serves("C fields", "a b", "a b c")
    assert not still_serves("C fields", "a b", "a bc")


def types_in(annotation):
    yield annotation
    for part in annotation if isinstance(annotation, list) else get_args(annotation):
        yield from types_in(part)


def test_every_type_that_a_user_is_handed_is_exported():
    exported = [getattr(runtime, name) for name in runtime.__all__]
    classes = [each for each in exported if inspect.isclass(each)]
    methods = [m for c in classes for n, m in vars(c).items() if n[0] != "_" and callable(m)]
    hints = [get_type_hints(f).get("return") for f in (*methods, runtime.current_call)]
    hints += [
        hint for each in filter(is_dataclass, classes) for hint in get_type_hints(each).values()
    ]
    handed = {kind for hint in hints for kind in types_in(hint) if inspect.isclass(kind)}
    ours = {kind for kind in handed if kind.__module__.startswith("turnproof")}
    assert runtime.CallContext in ours and ours <= set(classes)


def test_the_runtimes_exceptions_have_one_base():
    exported = (getattr(runtime, name) for name in runtime.__all__)
    errors = [each for each in exported if inspect.isclass(each) and issubclass(each, Exception)]
    assert len(errors) > 9 and all(issubclass(each, runtime.TurnproofError) for each in errors)
