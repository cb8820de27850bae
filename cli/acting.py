"""What the commands that change turns share: a runtime with the service's design and policy."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click

from ..model import DEFAULT, Design, Policy
from ..properties.loading import BUILT_IN
from ..runtime import Runtime
from ..runtime.commit.journal import fingerprint, same_rows
from ..runtime.read.turn_query import setups_in_use
from ..runtime.store.rows import SetupRow
from .exits import BadInput
from .policies import read_policy
from .querying import read
from .stores import designs_at_hand, reading, store_option

T = TypeVar("T")


@dataclass(frozen=True)
class ServiceAccess:
    store: str
    design: Design
    policy: Policy

    def run(self, work: Callable[[Runtime], Awaitable[T]]) -> T:
        async def run() -> T:
            options: dict[str, Any] = {"design": self.design, "policy": self.policy}
            options["if_impure"] = "warn"  # the service has chosen to run it
            async with Runtime(print, store=self.store, worker=False, **options) as runtime:
                return await work(runtime)

        with reading(self.store):
            return asyncio.run(run())


def as_the_service(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that describe the service, and passes it as the first argument."""

    @store_option
    @click.option("--design", metavar="FILE.py:NAME", help="The service's, if it has its own.")
    @click.option(
        "--policy", type=Path, metavar="FILE.toml", help="In place of the one in the journal."
    )
    @wraps(command)
    def run(store: str, design: str | None, policy: Path | None, **arguments: Any) -> None:
        setups = read(store, setups_in_use)
        found = _built_in(setups) if design is None else designs_at_hand([design])[0]
        values = read_policy(policy, found.policy_type) if policy else _stored_policy(setups, found)
        command(ServiceAccess(store, found, values), **arguments)

    return run


def _built_in(setups: list[SetupRow]) -> Design:
    design = BUILT_IN.get(setups[0].design, DEFAULT) if setups else DEFAULT
    known = fingerprint(design)
    for setup in setups:
        if setup.design != design.name or not same_rows(known, setup.fingerprint):
            raise BadInput(
                f"the service's design ({setup.design!r:.80}) is not at hand; name it with"
                " --design FILE.py:NAME, or --design default if it is an older release's default"
            )
    return design


def _stored_policy(setups: list[SetupRow], design: Design) -> Policy:
    try:
        policies = [design.policy_type(**json.loads(setup.policy)) for setup in setups]
    except (TypeError, ValueError) as error:
        raise BadInput(
            f"the service's policy does not fit the design {design.name} ({error});"
            " give its --design, or a --policy"
        ) from None
    if any(policy != policies[0] for policy in policies):
        raise BadInput("no journal tells which of the store's policies is in use; give --policy")
    return policies[0] if policies else design.policy_type()
