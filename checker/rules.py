"""Rules and properties. A rule is a plain function, and its docstring is its statement."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import getdoc
from typing import Any

from ..model import DesignError
from ..model.table import truth_of

Condition = Callable[[Any], bool]


@dataclass(frozen=True, eq=False)
class Rule:
    kind: str
    """An `eventually` is judged by fair loops, and a `graph` rule by `Model.inspect`. A model says
    itself where the others are broken: `state`, `step`, and any further kind that it knows."""
    holds: Callable[[Any], Any]
    given: Condition | None = None
    excused_by: frozenset[str] = frozenset()
    """The faults after which an `eventually` promises nothing."""

    @property
    def name(self) -> str:
        return self.holds.__name__

    @property
    def statement(self) -> str:
        return " ".join((getdoc(self.holds) or self.name.replace("_", " ")).split())

    def is_true_of(self, subject: Any) -> bool:
        return ask(self.holds, subject)

    def is_promised_in(self, subject: Any) -> bool:
        return self.given is None or ask(self.given, subject)


@dataclass(frozen=True)
class Property:
    name: str
    statement: str
    rules: tuple[Rule, ...]

    @classmethod
    def of(cls, rule: Rule) -> "Property":
        return cls(rule.name, rule.statement, (rule,))


def all_of(name: str, statement: str, *parts: Property) -> Property:
    return Property(name, statement, tuple(rule for part in parts for rule in part.rules))


def distinct(properties: Iterable[Any]) -> tuple[Property, ...]:
    """Removes repeats, and raises for what is no property or for two properties with one name."""
    known: dict[str, Property] = {}
    for each in properties:
        if not isinstance(each, Property):
            raise DesignError(
                f"{getattr(each, '__name__', each)} is not a property:"
                " decorate it with @always, @on_each_step or @eventually"
            )
        if known.setdefault(each.name, each) is not each:
            raise DesignError(f"two properties are named {each.name!r}")
    return tuple(known.values())


def ask(condition: Condition, subject: Any) -> bool:
    try:
        return truth_of(condition, subject, "property")
    except DesignError:
        raise
    except Exception as error:
        raise DesignError(f"the property {condition.__name__} raised {error!r}") from error
