"""`turnproof hooks`"""

import click

from ..runtime import Runtime
from .acting import ServiceAccess, as_the_service
from .exits import BadInput
from .output import json_option, say, say_json, say_table


@click.command()
@click.argument("turns", metavar="[TURN]...", nargs=-1)
@click.option("--put-back", is_flag=True, help="Have the calls made again.")
@json_option
@as_the_service
def hooks(service: ServiceAccess, turns: tuple[str, ...], put_back: bool, as_json: bool) -> None:
    """List the calls of hooks that are set aside for killing workers: all, or these turns'."""

    async def work(runtime: Runtime) -> dict[str, str]:
        calls = await runtime.calls_set_aside()
        for turn_id in (each for each in turns if each not in calls):
            raise BadInput(f"no call of a hook is set aside for turn {turn_id!r:.80}")
        calls = {turn_id: calls[turn_id] for turn_id in turns or calls}
        for turn_id in calls if put_back else ():
            await runtime.put_back(turn_id)
        return calls

    calls = service.run(work)
    if as_json:
        say_json([{"turn": turn_id, "hook": hook} for turn_id, hook in calls.items()])
    elif put_back and calls:
        say(*(f"{turn_id} has its call of {hook} put back" for turn_id, hook in calls.items()))
    else:
        say_table(("TURN", "HOOK"), list(calls.items()), if_empty="No call is set aside.")
