"""The explored graph, and what the explorer reports beside the properties."""

import networkx as nx
import pytest
from broken_designs import CLOSED, also
from searching import ONE_RECOVERY, rules_named, search, stories, unhandled, violations

from turnproof.checker.model import UNCONFIRMED
from turnproof.model import DEFAULT, Transition
from turnproof.model.turn import END
from turnproof.properties import check, explore, load_design
from turnproof.properties.language import FAULTS


@pytest.fixture(scope="module")
def graph():
    return explore(load_design("default"))


def test_the_graph_has_the_size_that_it_had(graph):
    """A change here is a change to the machines, the world or the abstraction. Is it meant?"""
    assert (graph.number_of_nodes(), graph.number_of_edges()) == (13_044, 85_982)


def test_every_state_is_reached_from_a_start_with_continue_partial_off_or_on(graph):
    assert isinstance(graph, nx.MultiDiGraph)
    assert [graph.nodes[start]["continue_partial"] for start in (0, 1)] == [False, True]
    assert {0, 1} | nx.descendants(graph, 0) | nx.descendants(graph, 1) == set(graph)


def test_either_message_can_end_in_any_way_that_two_messages_allow(graph):
    pairs = [turns for _, turns in graph.nodes(data="turns") if len(turns) == 2]
    first, second = ({turns[at].state for turns in pairs if turns[at].ended} for at in (0, 1))
    assert first == {"completed", "failed", "cancelled", "superseded"}
    assert second == first - {"superseded"}


def test_the_world_brings_every_fault_and_only_the_refused_ones_leave_no_edge(graph):
    on_edges = {action.fault for *_, action in graph.edges(data="action")}
    assert set(FAULTS) - on_edges == {"repeated_wake", "stale_write", "own_event"}  # it has none


def never(s):
    return False


@pytest.mark.parametrize(
    ("design", "events"),
    [
        (DEFAULT.remove("hand_over"), ["wake", "handover"]),
        (DEFAULT.replace("fail", when=never), ["wake", "permanent_error"]),
        (DEFAULT.replace("schedule", when=never), ["wake", "crash", "allow"]),
    ],
    ids=["no row", "a false guard in the turn", "a false guard in the incident"],
)
def test_an_event_that_must_be_handled_and_is_not_gets_its_story(design, events):
    story = next(unhandled(search(design, stop_at_first=True)))
    assert [moment.name for moment in story.moments] == events
    assert "refused, so nothing changes" in story.steps[-1]


def test_an_unhandled_event_fails_the_check():
    result = check(CLOSED.remove("deliver_outcome"))
    assert "Unhandled event" in str(result)
    assert result.to_dict()["unhandled"][0]["faults"] == []


def test_parts_that_no_run_reaches_are_listed():
    row = Transition("idle", on="wake", source="queued", when=never, reason="idling", do=END)
    result = check(CLOSED.add(row))
    expected = {"turn state open", "incident state detected", "transition idle", "reason idling"}
    assert expected <= set(result.unreached)
    assert {"turn state failed", "transition start", "reason closed"}.isdisjoint(result.unreached)
    assert "never reached" in str(result)


def test_a_design_that_fails_every_turn_passes_all_but_recovers_when_healed():
    outcomes = {verdict.name: verdict.outcome for verdict in check(CLOSED).properties}
    assert outcomes.pop("recovers_when_healed") == "violated"
    assert set(outcomes.values()) == {"holds"}


def test_an_ending_that_breaks_a_rule_is_not_folded_into_one_that_keeps_it():
    design = DEFAULT.replace("overrun", reason="")  # `fail` reaches a sound `failed` sooner
    rules = rules_named(design, "ending_has_reason")
    story = stories(search(design, rules, messages=2, stop_at_first=True), rules)[0]
    assert [moment.name for moment in story.moments] == ["wake", "open", "reply_too_long"]


def is_over_an_hour_old(s):
    return s.now_ms - s.turn.accepted_at_ms > 3_600_000


def test_a_time_limit_written_into_a_guard_is_reached():
    row = Transition("expire", on="wake", source="queued", dest="failed", do=END)
    verdict = check(CLOSED.add(row.but(when=is_over_an_hour_old)))["ending_has_reason"]
    assert (verdict.exhaustive, verdict.z3) == ("violated", "refuted")
    assert [moment.name for moment in verdict.counterexamples[0].moments] == ["leap", "wake"]


def pause_a_second_longer(s):
    s.turn.due_at_ms += 1_000


def test_a_timer_that_a_design_sets_for_later_is_waited_for():
    design = also("back_off", pause_a_second_longer)
    rules = rules_named(design, "eventually_ends", "recovers_when_healed")
    run = search(design, rules, **ONE_RECOVERY)
    assert (list(unhandled(run)), stories(run, rules)) == ([], [])


def past_ten_recoveries(s):
    return s.turn.recoveries > 10


def test_a_loop_that_ends_at_a_count_beyond_the_bounds_is_not_called_endless():
    design = DEFAULT.remove("exhaust_attempts")
    design = design.replace("exhaust_recoveries", when=past_ten_recoveries).remove("plan_continue")
    (rule,) = rules_named(design, "eventually_ends")
    assert set(violations(search(design, [rule], **ONE_RECOVERY), rule)) == {UNCONFIRMED}
