"""Validates a runtime's design, which `turnproof check` may never have seen, and its events."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ..model import Design, DesignError, Policy
from ..model.policy import LARGEST_VALUE
from ..model.vocabulary import OwnEvent, Vocabulary
from ..vetting import design_errors
from . import limits
from .commit.journal import Setup
from .logs import log
from .values import Send

OVERRIDE = 'No check would hold for it. To run it all the same, pass if_impure="warn".'


def setup_of(design: Design, policy: Policy | None) -> Setup:
    if not isinstance(design, Design):
        raise TypeError("design must be a Design, such as turnproof.properties.load_design returns")
    if policy is not None and not isinstance(policy, Policy):
        raise TypeError(f"policy must be a Policy, not {type(policy).__name__}")
    if not isinstance(policy, design.policy_type):  # the design's own values take their defaults
        policy = design.policy_type(**(asdict(policy) if policy else {}))
    return Setup(design, policy)


def handlers_of(design: Design, duties: Mapping[str, Any], *, works: bool) -> dict[str, Any]:
    declared = {state.duty for state in design.vocabulary.states if state.duty}
    for name, handler in duties.items():
        if name not in declared:
            raise ValueError(f"the design {design.name} has no duty {name!r}")
        limits.check_hook(f"the handler of {name}", handler)
    if works and (missing := sorted(declared - duties.keys())):
        raise ValueError(f"a worker needs a handler for each duty: duties={{{missing[0]!r}: ...}}")
    return dict(duties)


def vet(design: Design, *, strictly: bool) -> None:
    """Warns of each fault, or `strictly` raises `DesignError` with them all."""
    faults: list[str] = []
    try:
        for fault in design_errors(design):
            faults.append(fault)
    except Exception as error:  # a guard can refer to any object, and may run all the same
        faults.append(f"its functions could not be vetted: {error!r}")
    if faults and strictly:
        raise DesignError("\n".join([f"the design {design.name} is refused:", *faults, OVERRIDE]))
    for fault in faults:
        log.warning("the design %s runs, but cannot be checked: %s", design.name, fault)


def declared(vocabulary: Vocabulary, name: object, sender: str) -> OwnEvent:
    events = {event.name: event for event in vocabulary.events if event.sender == sender}
    if not isinstance(name, str) or name not in events:
        known = ", ".join(events) or "none"
        raise ValueError(f"the design has no event {name!r:.80} of the {sender}'s; it has {known}")
    return events[name]


def fields_of(send: Send) -> dict[str, Any]:
    return {"own": True, "delay_ms": min(send.delay_ms, LARGEST_VALUE), "text": send.text}
