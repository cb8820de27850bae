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
from ..runtime.read.survey import setups_in_use
from ..runtime.store.listing import Listing
from ..runtime.store.rows import SetupRow
from ..runtime.store.transaction import Transaction
from .exits import BadInput
from .policies import read_policy
from .stores import designs_at_hand, reading, store_option
from .surveying import read

T = TypeVar("T")


@dataclass(frozen=True)
class Service:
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
        setups = read(store, _setups)
        found = _built_in(setups) if design is None else designs_at_hand([design])[0]
        values = read_policy(policy, found.policy_type) if policy else _stored_policy(setups, found)
        command(Service(store, found, values), **arguments)

    return run


def _setups(tx: Transaction) -> list[SetupRow]:
    if not Listing(tx).is_migrated:
        # To migrate it here would keep the service's older processes from starting again.
        raise ValueError("the store has an older schema; deploy this release to the service first")
    return setups_in_use(tx)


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
