"""The `think-` designs give the table in docs/think.md, and the events that Think really logged."""

import json
from functools import cache
from itertools import combinations
from pathlib import Path

import networkx as nx
import pytest
from searching import ONE_RECOVERY, replayed, rules_named, search, stories, unhandled

from turnproof.model import DEFAULT, Event, Policy, Report, Turn, step
from turnproof.properties import load_design

RECORDINGS = Path(__file__).parents[1] / "data" / "recordings"
NO_SKIP, ENDS, RECOVERS = "no_skip_while_unanswered", "eventually_ends", "recovers_when_healed"

# The sets of faults through which a message is dropped.
TABLE = {
    "think-0.15": [["crash"], ["stall"]],
    "think-0.19": [["stall"], ["crash", "new_message"]],
    "think-0.23": [["crash", "new_message"]],
    "think-0.15-fallback": [],
    "think-0.15-error": [],
}

STORY_2105 = """\
Through crash (continue_partial off):
   1. A worker picks the turn up.
        turn starting, nothing stored  [start]
   2. The model's stream opens.
        turn open, nothing stored  [open_stream]
   3. The worker dies.
        turn recovering, incident detected (continue, attempt 1), nothing stored  [continue_any_stream, interrupt]
   4. The application agrees to a recovery.
        turn recovering, incident scheduled (continue, attempt 1), nothing stored  [schedule, back_off]
   5. The recovery timer fires.
        turn completed, incident skipped, no reason, nothing stored, message UNANSWERED  [skip_user_leaf, close_silently]
  This breaks: No incident is skipped while its user message is unanswered."""  # noqa: E501


@cache
def explored(name):
    design = load_design(name)
    return search(design, rules_named(design, NO_SKIP, ENDS, RECOVERS), **ONE_RECOVERY)


@cache
def found(name, subject=NO_SKIP):
    return stories(explored(name), rules_named(load_design(name), subject))


def story_of(name, faults):
    return next(story for story in found(name) if story.faults == faults)


def recorded(file):
    events = map(json.loads, (RECORDINGS / f"{file}.jsonl").read_text().splitlines())
    return [
        Report(e["type"], p["attempt"], p["recoveryKind"], p.get("reason", ""))
        for e in events
        if e["type"].startswith("chat:recovery:") and (p := e["payload"])
    ]


def reports(effects):
    return [effect for effect in effects if isinstance(effect, Report)]


def log_of(name, script, **facts):
    turn, logged, policy = Turn(), [], Policy(continue_partial=True)
    for word in script.split():
        event = Event(word, lease=turn.lease, text="Hi", **facts)
        turn, effects = step(turn, event, 0, policy, load_design(name))
        logged += reports(effects)
    return logged


@pytest.mark.parametrize("name", TABLE)
def test_messages_are_dropped_through_the_faults_in_the_table_and_every_turn_still_ends(name):
    assert [story.faults for story in found(name)] == TABLE[name]
    assert found(name, ENDS) == []
    assert list(unhandled(explored(name))) == []


def test_the_fallback_recovers_and_the_visible_error_does_not():
    assert found("think-0.15-fallback", RECOVERS) == []
    assert [story.faults for story in found("think-0.15-error", RECOVERS)] == TABLE["think-0.15"]


@pytest.mark.parametrize(
    ("name", "faults", "file"),
    [
        ("think-0.15", ["crash"], "think-0.15.1/kill_open_empty_stream_2105"),
        ("think-0.15", ["stall"], "think-0.15.1/stall_before_first_chunk_1941"),
        ("think-0.19", ["stall"], "think-0.19.0/stall_before_first_chunk_1941"),
        ("think-0.23", ["crash", "new_message"], "think-0.23.0/kill_with_queued_message"),
    ],
)
def test_a_counterexample_logs_what_the_real_package_logged(name, faults, file):
    story = story_of(name, faults)
    assert story.events == [report.type for report in recorded(file)]
    assert reports(e for m in story.moments if m.change for e in m.change.effects) == recorded(file)
    state, _ = replayed(load_design(name), story)
    assert (state.turn.incident, state.unanswered) == ("skipped", True)


@pytest.mark.parametrize(
    ("name", "before", "file"),
    [
        ("think-0.15", "crash", "think-0.15.1/kill_before_stream_retry"),
        ("think-0.15", "open chunk crash", "think-0.15.1/kill_after_partial_continue"),
        ("think-0.15", "open chunk stall", "think-0.15.1/stall_after_partial_continue"),
        ("think-0.19", "open crash", "think-0.19.0/kill_open_empty_stream_2105"),
        ("think-0.23", "open crash", "think-0.23.0/kill_open_empty_stream_2105"),
        ("think-0.23", "open stall", "think-0.23.0/stall_before_first_chunk_1941"),
    ],
)
def test_where_the_real_package_recovered_so_does_its_design(name, before, file):
    assert log_of(name, f"wake {before} allow wake open chunk finish") == recorded(file)


def test_the_first_release_drops_a_message_with_another_queued_as_the_real_one_did():
    logged = log_of("think-0.15", "wake crash allow wake", newer_message=True)
    assert logged == recorded("think-0.15.1/kill_with_queued_message")


def test_report_2105_reads_as_a_numbered_story():
    assert str(story_of("think-0.15", ["crash"])) == STORY_2105


@pytest.mark.parametrize("name", ["think-0.15", "think-0.19"])
def test_no_run_is_shorter_than_a_counterexample_or_needs_fewer_faults(name):
    run = explored(name)
    bad = {spot.node for spots in run.broken.values() for spot in spots}

    def fewest_steps(faults):
        edges = run.to_networkx().edges(data="action")
        graph = nx.DiGraph((u, v) for u, v, action in edges if action.fault in ("", *faults))
        distances = nx.multi_source_dijkstra_path_length(graph, set(run.starts))
        return min((distances[node] for node in bad if node in distances), default=None)

    for story in found(name):
        assert fewest_steps(story.faults) == len(story.actions)
        for fewer in combinations(story.faults, len(story.faults) - 1):
            assert fewest_steps(fewer) is None


@pytest.mark.parametrize("name", TABLE)
def test_a_think_design_only_adds_a_few_rows_to_the_default(name):
    rows = set(load_design(name).transitions)
    assert rows > set(DEFAULT.transitions)
    assert len(rows) - len(DEFAULT.transitions) <= 5
