"""Refuses a design whose code would get a verdict that means nothing."""

from collections.abc import Iterator

from ..model import Design, DesignError
from ..vetting import fault_in, faults_of
from .language import Property


def vet(design: Design) -> None:
    if fault := next(faults_of(design), None) or next(_property_faults(design), None):
        raise DesignError(fault)


def _property_faults(design: Design) -> Iterator[str]:
    rules = (rule for own in design.properties if isinstance(own, Property) for rule in own.rules)
    for function in (function for rule in rules for function in (rule.holds, rule.given)):
        if function and (fault := fault_in(function, "property", design)):
            yield f"{design.name}: {fault}"
