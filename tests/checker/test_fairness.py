"""The search for fair cycles, on graphs small enough to judge by eye."""

from itertools import product

import networkx as nx
from hypothesis import given, settings
from hypothesis import strategies as st

from turnproof.checker.components import components
from turnproof.checker.fairness import Fairness
from turnproof.properties.explorer.world import TurnMove, WorldAction

DONE = 99  # the goal: every other node still waits for it
FAULTS = frozenset({"crash", "stall"})


def graph_of(*edges):
    """An edge is (source, target, event, the debt that it discharges)."""
    graph = {node: [] for edge in edges for node in edge[:2]}
    for source, target, name, debt in edges:
        fault = name if name in FAULTS else ""
        action = WorldAction(name, fault, 0, TurnMove(name, fault, discharges=debt))
        graph[source].append((action, target, ()))
    return graph


def fair(graph, faults=FAULTS):
    return sorted(map(sorted, Fairness(graph).components(set(graph) - {DONE}, FAULTS - faults)))


def names(loop):
    return [action.name for action in loop]


RETRY_LOOP = graph_of(
    (0, 1, "wake", "start"),
    (1, DONE, "finish", "call"),
    (1, 0, "crash", "call"),
)


def test_an_endless_retry_is_fair_though_every_attempt_could_succeed():
    assert fair(RETRY_LOOP) == [[0, 1]]
    assert names(Fairness(RETRY_LOOP).loop({0, 1}, FAULTS, 0)) == ["wake", "crash"]


def test_the_retry_loop_is_gone_once_its_fault_stops():
    assert fair(RETRY_LOOP, frozenset({"stall"})) == []


def test_a_self_loop_that_puts_off_due_work_is_unfair():
    assert fair(graph_of((0, 0, "chunk", ""), (0, DONE, "finish", "call"))) == []


def test_a_self_loop_that_does_the_due_work_in_vain_is_fair():
    graph = graph_of((0, 0, "wake", "start"), (0, DONE, "cancel", ""))
    assert fair(graph) == [[0]]
    assert names(Fairness(graph).loop({0}, FAULTS, 0)) == ["wake"]


def test_a_state_that_owes_nothing_may_stay_for_ever_though_it_has_a_way_out():
    graph = graph_of((0, 1, "wake", "start"), (1, DONE, "cancel", ""))
    assert fair(graph) == [[1]]
    assert Fairness(graph).loop({1}, FAULTS, 1) == []


def test_a_cycle_that_pays_one_debt_and_always_owes_another_is_unfair():
    busy = [(0, 1, "wake", "start"), (1, 0, "crash", "call"), (0, DONE, "allow", "review")]
    assert fair(graph_of(*busy, (1, DONE, "allow", "review"))) == []
    assert fair(graph_of(*busy)) == [[0, 1]]  # work that is only due now and then may be missed


def test_in_a_component_that_is_fair_only_in_part_the_loop_takes_the_fair_way():
    graph = graph_of(
        (0, 1, "chunk", ""),
        (1, 0, "chunk", ""),  # the shortest cycle, on which the call never ends
        (0, DONE, "finish", "call"),
        (1, 2, "stall", "call"),
        (2, 0, "wake", "start"),
    )
    assert list(Fairness(graph).traps({0, 1, 2}, frozenset())) == [({0, 1, 2}, {"stall"})]
    assert names(Fairness(graph).loop({0, 1, 2}, FAULTS, 0)) == ["chunk", "stall", "wake"]


def test_each_fault_that_keeps_a_loop_going_is_found_on_its_own():
    graph = graph_of((0, 1, "wake", "start"), (1, 0, "crash", "call"), (1, 0, "stall", "call"))
    found = {faults for _, faults in Fairness(graph).traps({0, 1}, frozenset())}
    assert found == {frozenset({"crash"}), frozenset({"stall"}), FAULTS}


def is_fair_by_definition(edges, home, walk, strong, passing):
    """Whether a closed walk rests, and pays what it always owes there, or ever if strong."""
    nodes = {home, *(source for source, *_ in walk)}
    debts = [[debt for u, *_, debt in edges if u == node] for node in nodes]
    owed = [{*each} for node, each in zip(nodes, debts, strict=True) if node != passing or not each]
    due = set.intersection(*owed) | set.union(*owed) & {strong} if owed else {"to rest"}
    return due - {""} <= {debt for *_, debt in walk}


def closed_walks(edges):
    """(a node, the edges used) for every closed walk, the empty ones too."""
    yield from ((node, []) for edge in edges for node in edge[:2] if node != DONE)
    for chosen in product((False, True), repeat=len(edges)):
        walk = [edge for edge, used in zip(edges, chosen, strict=True) if used]
        if walk and nx.is_strongly_connected(nx.DiGraph(edge[:2] for edge in walk)):
            yield walk[0][0], walk


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 2), st.sampled_from([0, 1, 2, DONE]), st.sampled_from(["", *"ab"])
        ),
        min_size=1,
        max_size=7,
    ),
    st.sampled_from([None, "a"]),
    st.sampled_from([None, 0]),
)
def test_the_search_agrees_with_trying_every_closed_walk(arrows, strong, passing):
    edges = [(u, v, str(number), debt) for number, (u, v, debt) in enumerate(arrows)]
    graph = graph_of(*edges)
    expected = set()
    for home, walk in closed_walks(edges):
        if is_fair_by_definition(edges, home, walk, strong, passing):
            expected |= {home, *(source for source, *_ in walk)}
    fairness = Fairness(graph, {strong} - {None}, lambda node: node == passing)
    found = list(fairness.components(set(graph) - {DONE}, frozenset()))
    assert {node for component in found for node in component} == expected
    for component in found:
        for entry in component:
            loop = [edges[int(n)] for n in names(fairness.loop(component, FAULTS, entry))]
            assert [entry, *(v for _, v, *_ in loop)] == [*(u for u, *_ in loop), entry]
            assert is_fair_by_definition(edges, entry, loop, strong, passing)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=30))
def test_components_are_those_that_networkx_finds(edges):
    graph = nx.DiGraph(edges)
    ours = components({node: list(graph[node]) for node in graph})
    assert sorted(map(sorted, ours)) == sorted(map(sorted, nx.strongly_connected_components(graph)))
