"""Which policies a service could run a design with."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from ...checker.smt.merging import when_true
from ...checker.smt.symbolic import Symbol
from ...checker.smt.terms import TRUE, Term, conjoin, constant, variable, variables
from ...model import Design, DesignError, Policy
from ...model.policy import AT_LEAST_ONE, LARGEST_VALUE
from ...vetting import fault_in
from .records import unknown, variables_of

FLAG = variable("policy.continue_partial", bool)


@dataclass(frozen=True, kw_only=True)
class _Unchecked(Policy):
    """Comes between a team's class and ours, whose check wants real values."""

    def __post_init__(self) -> None: ...


class _Printable(Symbol):
    """A complaint usually quotes the value."""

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
    """What the class's `__post_init__` accepts. If z3 cannot follow it, any policy may come."""
    validate = design.policy_type.__post_init__
    if validate is Policy.__post_init__ or fault_in(validate, "guard", design):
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
