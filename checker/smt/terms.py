"""Expressions over a machine's variables, as nested tuples such as ("+", ("var", ...), ("int", 1)).

Tuples are cheap to build and compare, and one expression can then go to z3 or back to Python.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

Term = tuple[Any, ...]

TRUE: Term = ("bool", True)
FALSE: Term = ("bool", False)
CONSTANTS = ("bool", "int", "str")
LEAVES = ("var", *CONSTANTS)


def variable(name: str, sort: type) -> Term:
    return ("var", name, sort.__name__)


def constant(value: bool | int | str) -> Term:
    return (type(value).__name__, value)


def negate(term: Term) -> Term:
    if term[0] == "bool":
        return constant(not term[1])
    return term[1] if term[0] == "not" else ("not", term)


def conjoin(terms: Iterable[Term]) -> Term:
    return _join("and", terms, TRUE)


def disjoin(terms: Iterable[Term]) -> Term:
    return _join("or", terms, FALSE)


def _join(op: str, terms: Iterable[Term], neutral: Term) -> Term:
    parts = dict.fromkeys(
        part for term in terms for part in (term[1:] if term[0] == op else [term])
    )
    parts.pop(neutral, None)
    if negate(neutral) in parts or any(part[0] == "not" and part[1] in parts for part in parts):
        return negate(neutral)
    return (op, *parts) if len(parts) > 1 else next(iter(parts), neutral)


def conjuncts(term: Term) -> tuple[Term, ...]:
    return term[1:] if term[0] == "and" else (term,)


def choice(test: Term, then: Term, otherwise: Term) -> Term:
    """Returns the term for `then if test else otherwise`."""
    if test[0] == "bool" or then == otherwise:
        return otherwise if test == FALSE else then
    if then[0] == "bool":
        return disjoin([test, otherwise]) if then[1] else conjoin([negate(test), otherwise])
    if otherwise[0] == "bool":
        return disjoin([negate(test), then]) if otherwise[1] else conjoin([test, then])
    return ("if", test, then, otherwise)


@cache
def variables(term: Term) -> frozenset[Term]:
    if term[0] == "var":
        return frozenset([term])
    return frozenset().union(*map(variables, () if term[0] in CONSTANTS else term[1:]))


def parts_of(term: Term) -> Iterator[Term]:
    """Yields the term and every term inside it."""
    yield term
    for part in () if term[0] in LEAVES else term[1:]:
        yield from parts_of(part)


@cache
def comparisons(term: Term) -> tuple[Term, ...]:
    """Returns the comparisons of two numbers within a term."""
    found = (part for part in parts_of(term) if part[0] in ("<", "<=", "=="))
    return tuple(dict.fromkeys(part for part in found if sort_of(part[1]) == "int"))


def sort_of(term: Term) -> str:
    match term:
        case ("var", _, sort) | (("bool" | "int" | "str") as sort, _):
            return sort
        case ("if", _, then, _):
            return sort_of(then)
    return "int" if term[0] in ("+", "-", "*", "//", "%") else "bool"


@cache
def largest_number(term: Term) -> int:
    return max((abs(part[1]) for part in parts_of(term) if part[0] == "int"), default=0)


@cache
def primed(term: Term) -> Term:
    """Returns the same expression over the next state's variables."""
    if term[0] == "var":
        return ("var", term[1] + "'", term[2])
    return term if term[0] in CONSTANTS else (term[0], *map(primed, term[1:]))


def substitution(known: Mapping[Term, Term]) -> Callable[[Term], Term]:
    """Returns a function that puts in what is `known`, and works out whatever that settles."""

    @cache
    def substitute(term: Term) -> Term:
        if term in known or term[0] in LEAVES:
            return known.get(term, term)
        return _fold((term[0], *map(substitute, term[1:])))

    return substitute


def _fold(term: Term) -> Term:
    match term:
        case ("and", *parts):
            return conjoin(parts)
        case ("or", *parts):
            return disjoin(parts)
        case ("not", part):
            return negate(part)
        case ("if", test, then, otherwise):
            return choice(test, then, otherwise)
        case (_, *parts) if all(part[0] in CONSTANTS for part in parts):
            return constant(evaluator(term)({})[0])
        case ("==", part, ("bool", value)):
            return part if value else negate(part)
        case ("+" | "-", part, ("int", 0)):
            return part
        case ("==" | "<=" | "<" as comparison, one, other) if one == other:
            return constant(comparison != "<")
        case ("==", ("-", one, ("int", amount)), other) if one == other:
            return constant(amount == 0)
    return term


@cache
def evaluator(*terms: Term) -> Callable[[Mapping[str, Any]], tuple[Any, ...]]:
    """Returns a function from the variables' values, by name, to those of `terms`."""
    return eval("lambda v: (" + "".join(f"{python(term, 'v[{!r}]')}, " for term in terms) + ")")


@cache
def function(arguments: str, body: tuple[str, ...]) -> Callable[..., Any]:
    scope: dict[str, Any] = {}
    exec("\n    ".join([f"def compiled({arguments}):", *body]), scope)
    return scope["compiled"]


@cache
def python(term: Term, spelling: str = "{}") -> str:
    """Returns a term as Python source. `spelling` is a format for the name of a variable."""
    op, *arguments = term
    if op == "var":
        return spelling.format(arguments[0])
    if op in CONSTANTS:
        return repr(arguments[0])
    parts = [python(argument, spelling) for argument in arguments]
    if op == "if":
        return f"({parts[1]} if {parts[0]} else {parts[2]})"
    return f"(not {parts[0]})" if op == "not" else "(" + f" {op} ".join(parts) + ")"
