"""Converts terms for z3, and runs its solver.

This calls z3's C functions: its Python operators spend ten times as long on coercing arguments.
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import z3

from .terms import FALSE, Term, sort_of

_TAKING_A_LIST = {
    "+": z3.Z3_mk_add,
    "-": z3.Z3_mk_sub,
    "*": z3.Z3_mk_mul,
    "and": z3.Z3_mk_and,
    "or": z3.Z3_mk_or,
}
_TAKING_EACH = {
    "//": z3.Z3_mk_div,  # z3 divides integers as Python floors them, for a positive divisor
    "%": z3.Z3_mk_mod,
    "<": z3.Z3_mk_lt,
    "<=": z3.Z3_mk_le,
    "==": z3.Z3_mk_eq,
    "not": z3.Z3_mk_not,
    "if": z3.Z3_mk_ite,
}
# Strings are only ever compared, so z3 sees each as a number.
_codes = {"": 0}


class OutOfTime(Exception):
    pass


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
    return apply(term[0], *map(to_z3, term[1:]), sort=sort_of(term))


def apply(op: str, *parts: z3.ExprRef, sort: str = "bool") -> Any:
    context = z3.main_ctx()
    if op in _TAKING_A_LIST:
        ast = _TAKING_A_LIST[op](context.ref(), len(parts), _array(parts))
    else:
        ast = _TAKING_EACH[op](context.ref(), *(part.ast for part in parts))
    return (z3.BoolRef if sort == "bool" else z3.ArithRef)(ast, context)


def after(formula: z3.BoolRef, updates: Mapping[Term, Term]) -> z3.BoolRef:
    """Returns what must be true before these updates, for `formula` to be true after them."""
    old, new = (_array([*map(to_z3, terms)]) for terms in (updates, updates.values()))
    return z3.BoolRef(z3.Z3_substitute(z3.main_ctx().ref(), formula.ast, len(updates), old, new))


def _array(parts: Sequence[z3.ExprRef]) -> Any:
    return (z3.Ast * len(parts))(*[part.ast for part in parts])


class Solver:
    """Answers whether formulas are satisfiable, together with those that it was made with."""

    def __init__(self, deadline: float, *given: Term) -> None:
        self._solver, self._deadline = z3.SimpleSolver(), deadline
        self._solver.set("timeout", _milliseconds_until(deadline))
        self.add(*given)

    def add(self, *facts: Term | z3.BoolRef) -> None:
        for fact in map(_formula, facts):
            z3.Z3_solver_assert(self._solver.ctx.ref(), self._solver.solver, fact.ast)

    def allows(self, *facts: Term | z3.BoolRef) -> bool:
        """Returns whether the formulas are satisfiable. Raises `OutOfTime` rather than guess."""
        if any(type(fact) is tuple and fact == FALSE for fact in facts):
            return False
        if time.monotonic() > self._deadline:
            raise OutOfTime
        solver = self._solver
        parts = [*map(_formula, facts)]
        ask = solver.ctx.ref(), solver.solver, len(parts), _array(parts)
        if (answer := z3.Z3_solver_check_assumptions(*ask)) == z3.Z3_L_UNDEF:
            _pass_on_interrupt(solver, self._deadline)
            raise OutOfTime
        return answer == z3.Z3_L_TRUE

    def values(self, wanted: Iterable[Term]) -> dict[str, Any]:
        """Returns the variables' values, by name, in the solution that was last found."""
        model = self._solver.model()
        return {var[1]: _value_in(model, var) for var in wanted}

    def prefer(self, wishes: Sequence[Term]) -> None:
        """Add each wish that can go with those before it."""
        if self.allows(*wishes):
            self.add(*wishes)
        elif len(wishes) > 1:
            self.prefer(wishes[: len(wishes) // 2])
            self.prefer(wishes[len(wishes) // 2 :])


def _formula(fact: Term | z3.BoolRef) -> z3.BoolRef:
    return to_z3(fact) if isinstance(fact, tuple) else fact


def check_by(solver: z3.Solver, deadline: float) -> z3.CheckSatResult:
    if time.monotonic() > deadline:
        return z3.unknown
    solver.set("timeout", _milliseconds_until(deadline))
    if (answer := solver.check()) == z3.unknown:
        _pass_on_interrupt(solver, deadline)
    return answer


def _milliseconds_until(deadline: float) -> int:
    return int(max(0, min(deadline - time.monotonic(), 86_400)) * 1000) + 1


def _pass_on_interrupt(solver: z3.Solver, deadline: float) -> None:
    """Raises `KeyboardInterrupt` for a Ctrl-C that z3 caught while it worked."""
    early = time.monotonic() < deadline - 1
    if early and solver.reason_unknown() in ("canceled", "interrupted from keyboard"):
        raise KeyboardInterrupt


def _value_in(model: z3.ModelRef, var: Term) -> Any:
    context, value = z3.main_ctx().ref(), (z3.Ast * 1)()
    z3.Z3_model_eval(context, model.model, to_z3(var).ast, True, value)
    if var[2] == "bool":
        return z3.Z3_get_bool_value(context, value[0]) == z3.Z3_L_TRUE
    number = int(z3.Z3_get_numeral_string(context, value[0]))
    if var[2] == "int":
        return number
    return next((text for text, code in _codes.items() if code == number), f"text {number}")
