"""`turnproof cancel`"""

import sys

import click

from ..runtime import Runtime
from ..runtime.commit.command_queue import REFUSALS
from .acting import ServiceAccess, as_the_service
from .exits import FINDING, OK
from .output import say


@click.command()
@click.argument("turns", metavar="TURN...", nargs=-1, required=True)
@as_the_service
def cancel(service: ServiceAccess, turns: tuple[str, ...]) -> None:
    """Cancel turns, in whatever process they run.

    Exit status: 0 all are cancelled, 1 some are not.
    """

    async def cancel_one(runtime: Runtime, turn_id: str) -> bool:
        try:
            status = (await runtime.cancel(turn_id)).status
        except REFUSALS as refusal:
            say(f"{turn_id:.80} is not cancelled: {refusal}")
            return False
        said = "is cancelled" if status == "cancelled" else f"is not cancelled: it is {status}"
        say(f"{turn_id} {said}")
        return status == "cancelled"

    async def cancel_each(runtime: Runtime) -> list[bool]:
        return [await cancel_one(runtime, turn_id) for turn_id in turns]

    sys.exit(OK if all(service.run(cancel_each)) else FINDING)
