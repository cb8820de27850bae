"""Verdicts on random machines, against firing copies of them with no engine in between."""

import operator
import os
import re
from random import Random

import networkx as nx
import pytest
from transitions import Machine, MachineError

from turnproof.properties import Spec, always, check, eventually, on_each_step

SEEDS = int(os.environ.get("TURNPROOF_SPEC_SEEDS", 13))
STATES, TRIGGERS = ["a", "b", "c"], ["t", "u", "v"]
MOST = 300  # states that brute force looks at


def a_test(dice):
    compare = dice.choice([operator.lt, operator.le, operator.ne, operator.ge])
    limit, state = dice.randint(0, 12), dice.choice(STATES)
    return dice.choice(
        [
            lambda m: compare(m.x, limit),
            lambda m: compare(m.y, limit),
            lambda m: compare(m.x, m.y + limit),
            lambda m: m.x % 2 == 0 or m.flag,
            lambda m: m.state != state or compare(m.x + m.y, limit),
        ]
    )


def an_update(dice, cap):
    amount = dice.randint(1, 3)
    new = dice.choice(
        [
            lambda m: (m.x + amount, m.y, m.flag),
            lambda m: (m.x + amount, m.y + 1, m.flag),
            lambda m: (max(m.x - 1, 0), m.y, not m.flag),
            lambda m: (0, m.x, m.flag),
            lambda m: (m.x, m.y + amount, m.x > m.y),
        ]
    )

    def update(m):
        m.x, m.y, m.flag = new(m)
        if cap:
            m.x, m.y = min(m.x, cap), min(m.y, cap)

    return update


def a_factory(dice, cap):
    rows, methods = [], {}
    for n in range(dice.randint(3, 6)):
        methods |= {f"if{n}": a_test(dice), f"do{n}": an_update(dice, cap)}
        row = {
            "trigger": dice.choice(TRIGGERS),
            dice.choice(["before", "after", "prepare"]): f"do{n}",
        }
        row |= {"source": dice.choice(["a", "*", *STATES]), "dest": dice.choice([None, *STATES])}
        rows.append(row | dice.choice([{}, {"conditions": f"if{n}"}, {"unless": f"if{n}"}]))

    def factory():
        m = type("Model", (), methods)()
        m.x, m.y, m.flag = 0, 0, False
        m.machine = Machine(m, STATES, "a", rows, auto_transitions=False)
        return m

    return factory


def values_of(m):
    return m.state, m.x, m.y, m.flag


def put(m, values):
    m.state, m.x, m.y, m.flag = values
    return m


def brute_force(m):
    graph, nodes = nx.MultiDiGraph(), [values_of(m)]
    graph.add_node(nodes[0])
    for node in nodes:
        if len(nodes) > MOST:
            return graph, False
        for trigger in m.machine.events:
            try:
                taken = put(m, node).trigger(trigger)
            except MachineError:
                continue
            if (after := values_of(m)) not in graph:
                nodes.append(after)
            if taken or after != node:
                graph.add_edge(node, after, trigger)
    return graph, True


def can_stay_fairly(graph, nodes):
    for part in nx.strongly_connected_components(graph.subgraph(nodes)):
        owed = set.intersection(*({t for *_, t in graph.edges(n, keys=True)} for n in part))
        if owed <= {t for *_, t in graph.subgraph(part).edges(keys=True)}:
            return True
    return False


@pytest.mark.parametrize("seed", range(SEEDS))
def test_verdicts_agree_with_brute_force(seed):
    dice = Random(seed)
    factory = a_factory(dice, cap=dice.choice([0, 0, 6]))
    invariant, before, after, goal = (a_test(dice) for _ in range(4))

    @always
    def of_states(m):
        return invariant(m)

    @on_each_step
    def of_steps(step):
        return step.event != "t" or not before(step.before) or after(step.after)

    @eventually
    def of_runs(m):
        return goal(m)

    m, other = factory(), factory()
    graph, is_whole = brute_force(m)
    steps = ((put(other, u), put(m, v)) for u, v, t in graph.edges(keys=True) if t == "t")
    waiting = [node for node in graph if not goal(put(m, node))]
    broken = {
        "of_states": not all(invariant(put(m, node)) for node in graph),
        "of_steps": any(before(u) and not after(v) for u, v in steps),
        "of_runs": is_whole and can_stay_fairly(graph, waiting),
    }
    spec = Spec(factory, [of_states, of_steps, of_runs])
    # A limit of one state leaves it all to z3.
    for max_states in (1, MOST + 1) if is_whole else (1,):
        for verdict in check(spec, max_states=max_states).properties[-3:]:
            if verdict.outcome == "unknown":
                assert max_states == 1
                assert re.search("no `eventually`|neither a proof|out of time", verdict.summary)
            elif is_whole or broken[verdict.name]:
                assert (verdict.outcome == "violated") == broken[verdict.name], verdict.name
            if verdict.name == "of_states" and verdict.counterexamples:
                fresh = factory()
                for trigger in verdict.counterexamples[0].to_dict()["triggers"]:
                    fresh.trigger(trigger)
                assert not invariant(fresh)
