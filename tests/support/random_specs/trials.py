"""The check's verdicts on one random Spec, beside what the oracle found."""

import sys
from dataclasses import dataclass
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from turnproof.properties import Spec, always, check

from .oracle import Findings, findings
from .writing import Plan

MOST_STATES = 2_000


@dataclass(frozen=True)
class Trial:
    seed: int
    feature: str
    verdicts: dict[str, str]
    doubts: list[str]
    oracle: Findings

    def said(self, outcome):
        return {name for name, verdict in self.verdicts.items() if verdict == outcome}

    @property
    def wrong_passes(self):
        return self.said("holds") & self.oracle.broken

    @property
    def unconfirmed(self):
        return self.said("violated") - self.oracle.broken

    @property
    def false_alarms(self):
        return self.unconfirmed if self.oracle.is_exhaustive else set()


def spec_of(plan, module):
    options = {"callers": plan.feature.callers}
    if plan.calls_outside:
        options["outcomes"] = {"client.ask": module.RESULTS}
    if plan.feature.crashes:
        options |= {"crashes": plan.feature.crashes, "restart": module.restart}
    properties = [always(getattr(module, name)) for name in plan.properties]
    return Spec(module.factory, properties, **options)


def checked(plan, path):
    # The check reads the callbacks' source, so they need a file.
    path.write_text(plan.source)
    found = spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = module_from_spec(found)
    try:
        found.loader.exec_module(module)
        return check(spec_of(plan, module), max_states=MOST_STATES)
    finally:
        del sys.modules[path.stem]


def trial(seed, folder):
    plan = Plan(seed)
    result = checked(plan, Path(folder) / f"random_spec_{seed}.py")
    verdicts = [result[name] for name in plan.properties]
    outcomes = {verdict.name: verdict.outcome for verdict in verdicts}
    doubts = [verdict.summary for verdict in verdicts if verdict.outcome == "unknown"]
    return Trial(seed, plan.feature.name, outcomes, doubts, findings(plan))
