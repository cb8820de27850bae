"""The runtime is the model: paths from the explored graph, and Think's recorded events."""

import json
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner
from controlled import FaultyStore, Process, controlled
from harness import HANG, Hook, Model, answered, ending, pairs, reaches, recovery_events, until
from paths import (
    NOT_DRIVEN,
    Driver,
    about_extras,
    about_holds,
    about_spending,
    about_timeouts,
    about_tools,
    covering_paths,
)
from searching import searched

from turnproof.checker.checking import collector_paused
from turnproof.cli.main import main
from turnproof.model import DEFAULT
from turnproof.properties import load_design
from turnproof.properties.explorer.bounds import (
    Bounds,
    extras_bounds,
    outage_bounds,
    small_policy,
    spending_bounds,
    timeout_bounds,
    tool_bounds,
)
from turnproof.properties.explorer.replay import ConversationReplay
from turnproof.runtime import Policy
from turnproof.runtime.replay import verify_store

RECORDINGS = Path(__file__).parents[1] / "data" / "recordings"
PARTS = 4
SEARCHES = {
    "text": Bounds(1, small_policy(DEFAULT)),
    "tools": tool_bounds(DEFAULT),
    "extras": extras_bounds(DEFAULT),
    "holds": outage_bounds(DEFAULT),
    "timeouts": timeout_bounds(DEFAULT),
    "spending": spending_bounds(DEFAULT),
}
WANTED = {
    "text": lambda *_: True,
    "tools": about_tools,
    "extras": about_extras,
    "holds": about_holds,
    "timeouts": about_timeouts,
    "spending": about_spending,
}


@cache
@collector_paused()
def paths(search):
    run = searched(DEFAULT, (), SEARCHES[search])
    return covering_paths(run.to_networkx(), run.starts, WANTED[search])


def test_the_paths_cover_every_transition_of_the_three_machines_that_changes_a_turn():
    edges = (edge for search in SEARCHES for _, path in paths(search) for edge in path)
    covered = {name for edge in edges for name in edge["transitions"]}
    rows = (*DEFAULT.turn.transitions, *DEFAULT.incident.transitions, *DEFAULT.call.transitions)
    assert covered == {row.name for row in rows if not row.refuses} - NOT_DRIVEN.keys()


def thinned(all_paths, stride):
    """Every so many, and any other that takes a transition for the first time."""
    kept, covered = [], set()
    for number, path in enumerate(all_paths):
        taken = {name for edge in path[1] for name in edge["transitions"]}
        if number % stride == 0 or taken - covered:
            kept.append(path)
            covered |= taken
    return kept


def comparable(turn):
    """The model's steps take no time, and its ids are made up."""
    values = {name: value for name, value in asdict(turn).items() if not name.endswith("_ms")}
    return values | {"superseded_by": bool(turn.superseded_by)}


@controlled
async def drive(store, policy, edges):
    model = (
        ConversationReplay(DEFAULT, policy, alone=True)
        .play(edge["action"] for edge in edges)
        .states[0]
    )
    async with Driver(store, DEFAULT, policy, edges) as driver:
        for edge in edges:
            await driver.play(edge)
        fired = await driver.fired()
        assert fired == [edge["transitions"] for edge in edges if edge["transitions"]]
        assert comparable(await driver.web.record(driver.turn)) == comparable(model.turn)
        assert await verify_store(FaultyStore(store)) == []
        history = await driver.web.messages("chat")
        last_step = [m for m in history if m.role == "assistant" and not m.calls]
        assert bool(last_step) == model.seen.text_shown
        turn = await driver.web.get(driver.turn.id)
        assert any(part.step == model.seen.batches for part in turn.parts) == model.seen.parts_shown
        runs = sum(edge["transitions"].count("run") for edge in edges)
        await until(lambda: driver.runs == runs)


@pytest.mark.parametrize("part", range(PARTS))
@pytest.mark.parametrize("search", SEARCHES)
def test_the_runtime_follows_each_path_into_the_models_state(new_store, stride, search, part):
    policy = SEARCHES[search].policy
    for continue_partial, edges in thinned(paths(search), stride**2)[part::PARTS]:
        try:
            drive(new_store(), replace(policy, continue_partial=continue_partial), edges)
        except Exception as error:
            error.add_note(f"{continue_partial=}: {[edge['action'].name for edge in edges]}")
            raise


def story(events):
    """What Think's logs and ours both say of a recovery."""
    keys = ("attempt", "maxAttempts", "recoveryKind", "reason")
    return [
        (event["type"], *map(event["payload"].get, keys))
        for event in events
        if event["type"].startswith("chat:recovery:")
    ]


def recorded(name):
    return story(map(json.loads, (RECORDINGS / f"{name}.jsonl").read_text().splitlines()))


@controlled
async def interrupted(store, design, fault):
    """One message, whose stream opens and stays empty. Only the design differs between runs."""
    model, outcomes = Model([HANG], ["Hello"]), Hook()
    policy = Policy(stall_timeout_ms=1_000)
    options = {"design": load_design(design), "policy": policy, "on_outcome": outcomes}
    async with Process(model, store, **options) as first:
        turn = await reaches(first, await first.submit("chat", "Hi"), status="running")
        if fault == "crash":
            await until_open(first, turn)
            await first.crash()
        async with Process(model, store, **options, on_event=first.events.append) as second:
            end, history = await ending(second, turn), pairs(await second.messages("chat"))
    return end, history, len(outcomes.calls), first.events


async def until_open(runtime, turn):
    while (await runtime.record(turn)).state != "open":
        pass


REPORTS = {"stall": "stall_before_first_chunk_1941", "crash": "kill_open_empty_stream_2105"}


@pytest.mark.parametrize("fault", REPORTS)
def test_thinks_design_drops_the_message_with_the_recorded_events(store, fault):
    end, history, outcomes, events = interrupted(store, "think-0.15", fault)
    assert (end, history, outcomes) == (answered(""), [("user", "Hi")], 0)
    assert story(events) == recorded(f"think-0.15.1/{REPORTS[fault]}")
    assert recovery_events(events)[-1] == "skipped"


@pytest.mark.parametrize("fault", REPORTS)
def test_the_default_design_answers_it_with_the_events_of_thinks_fix(store, fault):
    end, history, outcomes, events = interrupted(store, "default", fault)
    assert (end, history[-1], outcomes) == (answered("Hello"), ("assistant", "Hello"), 1)
    assert story(events) == recorded(f"think-0.23.0/{REPORTS[fault]}")


@pytest.mark.parametrize(
    ("design", "verdict", "status"), [("think-0.15", "dropped", 1), ("default", "recovered", 0)]
)
def test_audit_reads_our_own_logs(store, design, verdict, status):
    log = "".join(json.dumps(event) + "\n" for event in interrupted(store, design, "stall")[-1])
    result = CliRunner().invoke(main, ["audit", "-", "--json"], input=log)
    [incident] = json.loads(result.stdout)["incidents"]
    assert (result.exit_code, incident["verdict"], incident["flags"]) == (status, verdict, [])
