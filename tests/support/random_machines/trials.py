"""Holds the checker's verdicts on one random machine against the oracle's."""

import warnings
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from turnproof.model import DesignError
from turnproof.properties import Spec, always, check, eventually, on_each_step

from .firing import TooLarge
from .oracle import Oracle
from .plans import Plan
from .writing import source


class Trial(NamedTuple):
    seed: int
    is_spec: bool
    outcome: str
    verdicts: dict
    faults: dict
    """By the oracle. It is empty if the machine was too large for it."""
    doubts: list

    @property
    def is_faulty(self):
        said = set(self.faults.values())
        return True in said or (False if said == {False} else None)

    @property
    def wrong_passes(self):
        """A property that the check leaves out has passed too."""
        passed = (name for name in self.faults if self.verdicts.get(name, "holds") == "holds")
        return [name for name in passed if self.faults[name] and self.outcome != "refused"]

    @property
    def false_alarms(self):
        alarms = (name for name, outcome in self.verdicts.items() if outcome == "violated")
        return [name for name in alarms if self.faults.get(name) is False]


def loaded(plan, folder):
    """From a file, since the check reads no code that has none."""
    (path := Path(folder) / "random_machine.py").write_text(source(plan))
    module = ModuleType(path.stem)
    exec(compile(path.read_text(), path, "exec"), vars(module))
    return module


def checked(plan, module):
    if not plan.is_spec:
        return check(module.factory)
    properties = [always(module.of_states), on_each_step(module.of_steps)]
    properties.append(eventually(given=module.given)(module.of_runs))
    spec = Spec(module.factory, properties, arguments=module.ARGUMENTS, skip=module.SKIP, callers=1)
    return check(spec, max_states=1) if plan.is_left_to_z3 else check(spec)


def trial(seed, folder):
    plan, faults = Plan(seed), {}
    with warnings.catch_warnings():
        # On an async machine, some state features drop a coroutine.
        warnings.filterwarnings("ignore", "coroutine .* was never awaited")
        with suppress(TooLarge):
            faults = Oracle(plan, loaded(plan, folder)).faults()
        try:
            result = checked(plan, loaded(plan, folder))
        except DesignError as error:
            return Trial(seed, plan.is_spec, "refused", {}, faults, [str(error)])
    verdicts = {each.name: each.outcome for each in result.verdicts}
    doubts = [each.why_open for each in result.verdicts if each.outcome == "unknown"]
    return Trial(seed, plan.is_spec, result.outcome, verdicts, faults, doubts)
