"""Finds the policies with which a service could run a design."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from ...checker.smt.merging import when_true
from ...checker.smt.symbolic import Symbol
from ...checker.smt.terms import TRUE, Term, conjoin, constant, variable, variables
from ...model import Design, DesignError, Policy
from ...model.policy import AT_LEAST_ONE, LARGEST_VALUE
from ...vetting import function_error
from .records import unknown, variables_of

FLAG = variable("policy.continue_partial", bool)


@dataclass(frozen=True, kw_only=True)
class _Unchecked(Policy):
    """Skips `Policy`'s own validation, which needs real values, beneath a user's subclass."""

    def __post_init__(self) -> None: ...


class _Printable(Symbol):
    """A symbol that can be formatted, since a validation error usually quotes the value."""

    def __format__(self, _: str = "") -> Any:
        return "?"

    __str__ = __repr__ = __format__


def valid_policy(design: Design) -> Term:
    facts = []
    for name, limit in variables_of("policy", design.policy_type).items():
        if limit[2] == "int":
            least = constant(int(name in AT_LEAST_ONE))
            facts += [("<=", least, limit), ("<=", limit, constant(LARGEST_VALUE))]
    return conjoin([*facts, _own_rules(design)])


def _own_rules(design: Design) -> Term:
    """Returns what the class's `__post_init__` accepts, or any policy if z3 cannot follow it."""
    validate = design.policy_type.__post_init__
    if validate is Policy.__post_init__ or function_error(validate, "guard", design):
        return TRUE
    values = variables_of("policy", design.policy_type).items()
    printable = {name: _Printable(var, var[2]) for name, var in values}
    policy: Any = unknown("policy", _lenient(design.policy_type), **printable)

    def accepts() -> bool:
        try:
            policy.__post_init__()
        except ValueError:
            return False
        return True

    try:
        rule = when_true(accepts)
    except DesignError:
        return TRUE
    return TRUE if FLAG in variables(rule) else rule  # the flag may differ at every step


@cache
def _lenient(cls: type[Policy]) -> type[Policy]:
    bases: Any = cls, _Unchecked
    return type(cls.__name__, bases, {})
