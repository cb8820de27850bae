"""Vets a design as its runtime opens, since `turnproof check` may never have seen it."""

import logging

from ..model import Design, DesignError
from ..vetting import faults_of

log = logging.getLogger("turnproof")


def admit(design: Design, *, strictly: bool) -> None:
    """Warns of each fault, or `strictly` raises `DesignError` with them all."""
    faults: list[str] = []
    try:
        for fault in faults_of(design):
            faults.append(fault)
    except Exception as error:  # a guard can refer to any object, and may run all the same
        faults.append(f"its functions could not be vetted: {error!r}")
    if faults and strictly:
        raise DesignError("\n".join([f"the design {design.name} is refused:", *faults]))
    for fault in faults:
        log.warning("the design %s runs, but cannot be checked: %s", design.name, fault)
