"""Expressions over a turn's fields, as nested tuples such as ("+", ("var", ...), ("int", 1)).

Tuples are cheap to build and compare, and one expression can then go to z3 or back to Python.
"""

import operator
import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import z3

Term = tuple[Any, ...]

TRUE: Term = ("bool", True)
FALSE: Term = ("bool", False)
CONSTANTS = ("bool", "int", "str")


def _connective(make: Callable[..., Any]) -> Callable[..., z3.BoolRef]:
    # `z3.And` and `z3.Or` spend ten times as long as this on coercing what are already booleans.
    def build(*parts: z3.BoolRef) -> z3.BoolRef:
        array = (z3.Ast * len(parts))(*(part.as_ast() for part in parts))
        return z3.BoolRef(make(z3.main_ctx().ref(), len(parts), array))

    return build


_Z3_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.truediv,  # z3 divides integers as Python floors them, for a positive divisor
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "not": z3.Not,
    "and": _connective(z3.Z3_mk_and),
    "or": _connective(z3.Z3_mk_or),
    "if": z3.If,
}
# Strings are only ever compared, so z3 sees each as a number.
_codes = {"": 0}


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
    parts = [term for term in dict.fromkeys(terms) if term != neutral]
    if negate(neutral) in parts:
        return negate(neutral)
    return (op, *parts) if len(parts) > 1 else next(iter(parts), neutral)


@cache
def variables(term: Term) -> frozenset[Term]:
    if term[0] == "var":
        return frozenset([term])
    return frozenset().union(*map(variables, () if term[0] in CONSTANTS else term[1:]))


@cache
def primed(term: Term, mark: str = "'") -> Term:
    """The same expression about another moment."""
    if term[0] == "var":
        return ("var", term[1] + mark, term[2])
    return term if term[0] in CONSTANTS else (term[0], *(primed(t, mark) for t in term[1:]))


@cache
def to_z3(term: Term) -> Any:
    match term:
        case ("var", name, sort):
            return z3.Bool(name) if sort == "bool" else z3.Int(name)
        case ("bool", value):
            return z3.BoolVal(value)
        case ("int", value):
            return z3.IntVal(value)
        case ("str", value):
            return z3.IntVal(_codes.setdefault(value, len(_codes)))
    return _Z3_OPERATORS[term[0]](*map(to_z3, term[1:]))


def check_by(solver: z3.Solver, deadline: float, *assumptions: Term) -> z3.CheckSatResult:
    if (left_s := min(deadline - time.monotonic(), 86_400)) <= 0:
        return z3.unknown
    solver.set("timeout", int(left_s * 1000) + 1)
    give_up_at = time.monotonic() + left_s
    answer = solver.check(*map(to_z3, assumptions))
    early = answer == z3.unknown and time.monotonic() < give_up_at - 1
    if early and solver.reason_unknown() in ("canceled", "interrupted from keyboard"):
        raise KeyboardInterrupt  # z3 takes Ctrl-C for itself while it works
    return answer


def value_in(model: z3.ModelRef, var: Term) -> Any:
    # `model.eval` would spend most of its time wrapping the answer in a Python object.
    context, value = z3.main_ctx().ref(), (z3.Ast * 1)()
    z3.Z3_model_eval(context, model.model, to_z3(var).as_ast(), True, value)
    if var[2] == "bool":
        return z3.Z3_get_bool_value(context, value[0]) == z3.Z3_L_TRUE
    number = int(z3.Z3_get_numeral_string(context, value[0]))
    if var[2] == "int":
        return number
    return next((text for text, code in _codes.items() if code == number), f"text {number}")


@cache
def evaluator(*terms: Term) -> Callable[[dict[str, Any]], tuple[Any, ...]]:
    """A function from the variables' values, by name, to those of `terms`."""
    return eval("lambda v: (" + "".join(f"{_source(term)}, " for term in terms) + ")")


@cache
def _source(term: Term) -> str:
    op, *arguments = term
    if op == "var":
        return f"v[{arguments[0]!r}]"
    if op in CONSTANTS:
        return repr(arguments[0])
    parts = [_source(argument) for argument in arguments]
    if op == "if":
        return f"({parts[1]} if {parts[0]} else {parts[2]})"
    return f"(not {parts[0]})" if op == "not" else "(" + f" {op} ".join(parts) + ")"
