"""Symbolic execution: runs plain Python on unknown values, once for each path through it.

A `Symbol` builds a term from whatever is done to it. When the code branches on one, the run takes
the true side and notes the other for a later run. What it cannot follow exactly, it refuses.
"""

import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ...model import DesignError
from .terms import CONSTANTS, Term, conjoin, constant, disjoin, negate

T = TypeVar("T")
Decisions = dict[Term, bool]

MOST_BRANCHES = 200  # on one way through; only a loop over an unknown value comes near it
MOST_PATHS = 20_000

_way: "ContextVar[_Way]" = ContextVar("way")


class CannotFollow(BaseException):
    """Aborts a symbolic run. It is no `Exception`, so that no guard can swallow it.

    A machine's `on_exception` and `finalize_event` can, so the run also keeps a note of it.
    """

    def __init__(self, what: str) -> None:
        super().__init__(what)
        if way := _way.get(None):
            way.refusals.append(self)


class Unfollowable(DesignError):
    """Raised for code that z3 cannot analyse, though it may be right."""


def refusal(what: str) -> Callable[..., NoReturn]:
    def refuse(*_: object) -> NoReturn:
        raise CannotFollow(what)

    return refuse


class Symbol:
    __slots__ = ("sort", "term")

    def __init__(self, term: Term, sort: str) -> None:
        self.term, self.sort = term, sort

    def __bool__(self) -> bool:
        if self.sort != "bool":
            return not self == {"int": 0, "str": ""}[self.sort]  # noqa: SIM201
        if self.term[0] == "not":
            return not _way.get().decide(self.term[1])
        return self.term[1] if self.term[0] == "bool" else _way.get().decide(self.term)

    def __eq__(self, other: object) -> Any:
        if other is None:
            return False
        if (theirs := lift(other)).sort != self.sort:
            raise CannotFollow(f"a comparison of {self.sort} with {theirs.sort}")
        return self.term == theirs.term or Symbol(("==", self.term, theirs.term), "bool")

    def __ne__(self, other: object) -> Any:
        return Symbol(negate(lift(self == other).term), "bool")

    def __lt__(self, other: object) -> "Symbol":
        return _apply("<", self, other, "bool")

    def __le__(self, other: object) -> "Symbol":
        return _apply("<=", self, other, "bool")

    def __gt__(self, other: object) -> "Symbol":
        return _apply("<", other, self, "bool")

    def __ge__(self, other: object) -> "Symbol":
        return _apply("<=", other, self, "bool")

    def __add__(self, other: object) -> "Symbol":
        return _apply("+", self, other)

    def __sub__(self, other: object) -> "Symbol":
        return _apply("-", self, other)

    def __rsub__(self, other: object) -> "Symbol":
        return _apply("-", other, self)

    def __neg__(self) -> "Symbol":
        return _apply("-", 0, self)

    def __abs__(self) -> "Symbol":
        return -self if self < 0 else self

    def __mul__(self, other: object) -> "Symbol":
        if isinstance(other, Symbol):
            raise CannotFollow("a product of two variables")
        return _apply("*", self, other)

    def __floordiv__(self, other: object) -> "Symbol":
        return _apply("//", self, _divisor(other))

    def __mod__(self, other: object) -> "Symbol":
        return _apply("%", self, _divisor(other))

    def __and__(self, other: object) -> "Symbol":
        return Symbol(conjoin([_term("bool", self), _term("bool", other)]), "bool")

    def __or__(self, other: object) -> "Symbol":
        return Symbol(disjoin([_term("bool", self), _term("bool", other)]), "bool")

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise CannotFollow(f"the method .{name}")

    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__
    __hash__ = refusal("a field used as a dict key or in a set (use == or a tuple)")
    __int__ = __index__ = __float__ = __round__ = refusal("a conversion to a plain number")
    __str__ = __repr__ = __format__ = refusal("a conversion to text")
    __len__ = __iter__ = __contains__ = __getitem__ = refusal("indexing or searching a string")
    __truediv__ = __rtruediv__ = refusal("division with / (use // and a constant)")
    __pow__ = __rpow__ = __lshift__ = __rlshift__ = refusal("a power")
    __rfloordiv__ = __rmod__ = __divmod__ = __rdivmod__ = refusal("this kind of division")
    __xor__ = __rxor__ = __rshift__ = __rrshift__ = __invert__ = refusal("an operation on bits")

    @property
    def __class__(self) -> type:  # type: ignore[override]
        """Refuses `isinstance`, which reads this attribute when the real class does not match."""
        if sys._getframe(1).f_code is inspect.ismethod.__code__:
            return Symbol  # a `LockedMachine` asks that of each attribute, and no number is one
        raise CannotFollow("`isinstance` of a field, which has one type")


def lift(value: object) -> Symbol:
    if isinstance(value, Symbol):
        return value
    if type(value) is bool or type(value) is int or type(value) is str:
        return Symbol(constant(value), type(value).__name__)
    raise CannotFollow(f"a value of type {type(value).__name__} (use int, bool or str)")


def _term(sort: str, value: object) -> Term:
    symbol = lift(value)
    if symbol.sort == sort:
        return symbol.term
    if (symbol.sort, sort) == ("bool", "int"):  # Python counts True as 1
        return ("if", symbol.term, constant(1), constant(0))
    raise CannotFollow(f"a {symbol.sort} where it needs {sort}")


def _apply(op: str, left: object, right: object, result: str = "int") -> Symbol:
    return Symbol((op, _term("int", left), _term("int", right)), result)


def _divisor(value: object) -> int:
    if type(value) is not int or value <= 0:
        raise CannotFollow("division by anything but a positive constant")
    return value


class _Way:
    __slots__ = ("_given", "_pending", "_pinned", "decisions", "refusals")

    def __init__(
        self, decisions: Decisions, given: Mapping[Term, bool], pending: list[Decisions]
    ) -> None:
        self.decisions, self._given, self._pending = decisions, given, pending
        self._pinned: dict[Term, Term] = {}  # what equals one constant equals no other
        self.refusals: list[CannotFollow] = []

    def decide(self, term: Term) -> bool:
        pins = term[0] == "==" and term[2][0] in CONSTANTS
        if pins and term[1] in self._pinned:
            return self._pinned[term[1]] == term[2]
        if (holds := self._given.get(term, self.decisions.get(term))) is None:
            if len(self.decisions) > MOST_BRANCHES:
                raise CannotFollow("a loop whose length depends on a field")
            self._pending.append(self.decisions | {term: False})
            holds = self.decisions[term] = True
        if pins and holds:
            self._pinned[term[1]] = term[2]
        return holds


def ways_through(
    run: Callable[[], T], given: Mapping[Term, bool] | None = None
) -> Iterator[tuple[Decisions, T]]:
    """Yield each set of decisions, beyond those `given`, with what `run` returns under it."""
    given = given or {}
    pending: list[Decisions] = [{}]
    for _ in range(MOST_PATHS):
        way = _Way(pending.pop(), given, pending)
        token = _way.set(way)
        try:
            result = run()
            if way.refusals:
                raise way.refusals[0]
        except CannotFollow as error:
            raise Unfollowable(f"z3 cannot follow {_culprit(error)}: {error}") from None
        except DesignError:
            raise
        except Exception as error:
            raise DesignError(f"{_culprit(error)} raised {error!r}") from error
        finally:
            _way.reset(token)
        yield way.decisions, result
        if not pending:
            return
    raise Unfollowable(f"z3 cannot follow a step with more than {MOST_PATHS:,} code paths")


def condition(decisions: Decisions) -> Term:
    return conjoin(term if holds else negate(term) for term, holds in decisions.items())


def _culprit(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    outside = [f for f in frames if f.filename != __file__ and not f.name.startswith("<")]
    frame = outside[-1]
    return f"{frame.name} ({Path(frame.filename).name}:{frame.lineno})"
