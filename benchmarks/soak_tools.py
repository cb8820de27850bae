"""The tools of `soak.py --tools`. Each effect is a line in a file, which outlives any kill."""

import asyncio
import random
from collections import Counter
from pathlib import Path

from turnproof.model import Frame
from turnproof.runtime import Tool, ToolCall, current_call
from turnproof.runtime.replay import Replay

REFUNDING_SHARE = 0.1
TOOL_MS = 25  # before the effect and again after it, so that kills fall on both sides


async def lookup(order: int) -> str:
    await asyncio.sleep(2 * TOOL_MS / 1000)
    return f"order {order}"


async def charge(order: int) -> str:
    return await _take_effect(f"charge {order}")


async def refund(order: int) -> str:
    return await _take_effect(f"refund {order}")


async def _take_effect(effect: str) -> str:
    await asyncio.sleep(TOOL_MS / 1000)
    with Path(current_call().context["ledger"]).open("a") as ledger:
        ledger.write(f"{effect}\n")
    await asyncio.sleep(TOOL_MS / 1000)
    return effect


TOOLS = [Tool(lookup, idempotent=True), Tool(charge), Tool(refund, needs_approval=True)]


def decision(order: int) -> bool | None:
    """What the person will say about this order's refund, if it has one."""
    rng = random.Random(f"person {order}")
    return rng.random() < 0.5 if rng.random() < REFUNDING_SHARE else None


def calls(order: int) -> list[ToolCall]:
    names = ["lookup", "charge"] + ["refund"] * (decision(order) is not None)
    return [ToolCall(name, {"order": order}, id="reused") for name in names]


def statuses(order: int, replay: Replay) -> dict[tuple[str, int], str]:
    """The last status of each of a turn's calls."""
    names = [call.name for call in calls(order)]
    effects = (effect for step in replay.steps for effect in step.taken.effects)
    frames = (effect for effect in effects if isinstance(effect, Frame) and effect.kind == "call")
    return {(names[frame.position], order): frame.status for frame in frames}


def reconcile(ledger: Path, statuses: dict[tuple[str, int], str]) -> Counter[str]:
    """Compare what happened with what the model was told, for each tool and order."""
    effects = Counter(ledger.read_text().splitlines())
    counts = Counter(f"calls {status}" for status in statuses.values())
    counts["effects repeated"] = effects.total() - len(effects)
    counts["effects misreported"] = 0
    for (name, order), status in statuses.items():
        happened = f"{name} {order}" in effects
        if name != "lookup" and status != "unknown":
            counts["effects misreported"] += happened != (status == "ok")
        if name == "refund" and not decision(order):
            counts["effects without approval"] += happened
    return counts
