"""Which tools may be run again as far as their sub-agent."""

import asyncio
import json
import logging
import time
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import pytest

from turnproof.runtime.tools.rerun import harmless, judge

log, shared, tasks = logging.getLogger("shop"), [], []
account, paid = {"credits": 9}, 0
judged = harmless(partial(judge))


@harmless
async def child(*_):
    return judged(tasks).rerun


def pay():
    shared.append("paid")


def worded(order):
    return f"Order {json.dumps(order)}".strip()


@dataclass
class Deps:
    order: int


async def only_asks():
    log.info("asking")
    notes = []
    notes.append(worded(7))
    return await child(notes, Deps(7))


async def asks_through_a_helper():
    return await only_asks()


async def asks_several():
    return (await asyncio.gather(only_asks(), only_asks()))[0]


async def pays_afterwards():
    verdict = await child()
    pay()
    return verdict


async def pays_first():
    pay()
    return await child()


async def pays_in_a_loop():
    for _ in range(2):
        verdict = await child()
        pay()
    return verdict


async def pays_in_a_caller():
    shared.append("paid")
    return await only_asks()


async def pays_while_it_asks():
    asking = asyncio.create_task(only_asks())
    await asyncio.sleep(0)
    pay()
    return await asking


async def pays_after_giving_up():
    async with asyncio.timeout(60):
        verdict = await child()
    pay()
    return verdict


async def calls_what_it_is_given(effect=pay):
    effect()
    return await child()


async def pays_in_a_helper():
    return [await pays_afterwards() for _ in range(2)][-1]


async def pays_after_a_comprehension():
    verdicts = [await child() for _ in range(2)]
    pay()
    return verdicts[-1]


async def keeps_its_own_books(words="a"):
    books, count = {"began": (time.monotonic(), datetime.now())}, 0
    books["notes"] = count
    count += 1
    words += "b"
    del books["notes"]
    return await child(books, words)


async def assigns():
    account["credits"] -= 1
    return await child()


async def assigns_through_its_own():
    books = {"account": account}
    books["account"]["credits"] = 0
    return await child()


async def assigns_a_global():
    global paid
    paid += 1
    return await child()


async def appends_to_an_alias():
    notes = []
    notes = shared
    notes.append("paid")
    return await child()


async def adds_to_an_alias():
    notes = shared
    notes += ["paid"]
    return await child()


async def prints():
    print("paid")
    return await child()


VERDICTS = {
    "always": [only_asks, asks_through_a_helper, asks_several, keeps_its_own_books],
    "until_resumed": [pays_afterwards, pays_after_a_comprehension],
    "never": [
        *(pays_first, pays_in_a_loop, pays_in_a_caller, pays_while_it_asks),
        *(pays_after_giving_up, calls_what_it_is_given, pays_in_a_helper, prints),
        *(assigns, assigns_through_its_own, assigns_a_global),
        *(appends_to_an_alias, adds_to_an_alias),
    ],
}


@pytest.mark.parametrize(("verdict", "tool"), [(v, t) for v in VERDICTS for t in VERDICTS[v]])
async def test_only_code_without_an_effect_is_run_again(verdict, tool):
    tasks[:] = [asyncio.create_task(tool())]
    assert await tasks[0] == verdict


async def test_code_without_source_counts_as_an_effect():
    exec("async def tool(): return await child()", scope := {"child": child})
    tasks[:] = [asyncio.create_task(scope["tool"]())]
    assert await tasks[0] == "never"
