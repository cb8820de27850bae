"""The checker alone, on models small enough to work out by hand."""

import os
import threading
from typing import NamedTuple

import pytest
from one_core import forking

from turnproof.checker.checking import Check, explore
from turnproof.checker.counterexample import Counterexample
from turnproof.checker.model import PROVED, Model, Proof, Prover, Subject
from turnproof.checker.parallel import ForkPool
from turnproof.checker.rules import Property, Rule
from turnproof.model import DesignError


class Move(NamedTuple):
    name: str
    fault: str = ""
    discharges: str = ""


class Told(Counterexample):
    def __init__(self, run):
        super().__init__("broken", None if run.loop is None else len(run.loop))
        vars(self)["moves"] = [*run.stem, *(run.loop or ())]

    steps = property(lambda self: [move.name for move in self.moves])
    faults = property(lambda self: sorted({move.fault for move in self.moves} - {""}))


class Numbers(Model):
    def __init__(self, moves, rules, replays=True):
        self.moves, self.rules, self.replays = moves, rules, replays

    def initial_states(self):
        return [0]

    def successors(self, state):
        return [(move, after, (move.name,), ()) for move, after in self.moves(state)]

    def broken_in(self, state):
        return [rule for rule in self.rules if rule.kind == "state" and not rule.holds(state)]

    def replay(self, rule, run, deadline):
        return Told(run) if self.replays else None


class Says(Prover):
    def __init__(self, proof):
        self.proof = proof

    def decide(self, rules, broken):
        return dict.fromkeys(rules, self.proof)

    def reaches(self, parts):
        return {}


class Small(Subject):
    name = "small"

    def __init__(self, rule, *moves, proof=None, **options):
        self.properties, self.proof, self.is_exact = [Property.of(rule)], proof, len(moves) == 1
        self.models = [Numbers(each, [rule], **options) for each in moves]

    def prover(self, graphs, deadline, fail_fast):
        return self.proof and Says(self.proof)


def up_to(last):
    return lambda n: [(Move("up", discharges="up"), n + 1)] if n < last else []


def table(*rows):
    return lambda n: [(move, after) for before, move, after in rows if before == n]


def verdict(subject, **options):
    return Check(subject, **options).result.properties[0]


def runs(subject):
    return [story.steps for story in verdict(subject).counterexamples]


BELOW_FIVE = Rule("state", lambda n: n < 5)
NATURAL = Rule("state", lambda n: n >= 0)
GETS_TO_TWO = Rule("eventually", lambda n: n == 2)
ENDLESS = up_to(10**9)
SPIN, BACK, GO = Move("spin"), Move("back", discharges="back"), Move("go", discharges="go")


def test_a_whole_search_settles_a_rule():
    assert verdict(Small(BELOW_FIVE, up_to(4))).summary == "holds in all 5 reachable states"
    assert runs(Small(BELOW_FIVE, up_to(5))) == [["up"] * 5]


def test_each_minimal_set_of_faults_gets_its_shortest_run():
    crash, stall = Move("crash", "crash"), Move("stall", "stall")
    moves = table((0, crash, 1), (0, stall, 2), (1, stall, 5), (1, GO, 3), (3, GO, 5), (2, GO, 5))
    assert sorted(runs(Small(BELOW_FIVE, moves))) == [["crash", "go", "go"], ["stall", "go"]]


def test_a_finding_that_does_not_replay_is_no_verdict():
    assert verdict(Small(BELOW_FIVE, up_to(5), replays=False)).outcome == "unknown"


@pytest.mark.parametrize(
    ("proof", "outcome"),
    [(None, "unknown"), (Proof("unknown", why="too hard"), "unknown"), (PROVED, "holds")],
)
def test_only_a_proof_makes_up_for_a_search_that_was_stopped(proof, outcome):
    assert verdict(Small(NATURAL, ENDLESS, proof=proof), max_states=50).outcome == outcome


def test_a_run_outweighs_a_proof():
    assert verdict(Small(BELOW_FIVE, up_to(5), proof=PROVED)).outcome == "violated"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param([(0, SPIN, 0), (0, GO, 2)], [], id="work that stays due is done"),
        pytest.param([(0, SPIN, 2)], [[]], id="what is not owed may never come"),
        pytest.param([(0, GO, 1)], [["go"]], id="a dead end"),
        pytest.param(
            [(0, Move("on", discharges="on"), 1), (1, BACK, 0), (1, GO, 2)],
            [["on", "back"]],
            id="work that is due only now and then may be put off",
        ),
    ],
)
def test_fairness_is_weak(rows, expected):
    assert runs(Small(GETS_TO_TWO, table(*rows))) == expected


def test_a_given_that_is_never_true_fails():
    def promised_at(place):
        return Rule("eventually", GETS_TO_TWO.holds, lambda n: n == place)

    assert verdict(Small(promised_at(1), up_to(2))).outcome == "holds"
    [story] = verdict(Small(promised_at(7), up_to(2))).counterexamples
    assert "true in no reachable state" in story.breaks


def test_a_part_that_no_run_reaches_is_listed():
    subject = Small(NATURAL, up_to(2))
    subject.parts = {"up": "going up", "down": "going down"}
    assert Check(subject).result.unreached == ("going down",)


@forking()
@pytest.mark.parametrize("faulty", [None, 1, 2, 3])
def test_searches_that_are_shared_among_processes_give_the_same_result(faulty):
    def result(**options):
        models = [up_to(5 if at == faulty else at + 1) for at in range(4)]
        return Check(Small(BELOW_FIVE, *models), **options).result.to_dict()

    assert result() == result(keep_graphs=True)
    assert result()["outcome"] == ("violated" if faulty else "holds")


@forking()
def test_the_search_of_a_process_that_dies_is_made_again():
    parent = os.getpid()

    def deadly(n):
        return up_to(5)(n) if os.getpid() == parent else os._exit(1)

    assert verdict(Small(BELOW_FIVE, up_to(1), deadly, deadly)).outcome == "violated"


@forking()
def test_a_process_with_threads_is_not_forked():
    done = threading.Event()
    threading.Thread(target=done.wait).start()
    try:
        with ForkPool(abs, [1, 2]) as helpers:
            assert (helpers.count, list(helpers.tasks_left())) == (0, [1, 2])
    finally:
        done.set()


def test_explore_gives_the_whole_graph_or_none():
    assert sorted(explore(Small(NATURAL, up_to(2))).edges()) == [(0, 1), (1, 2)]
    with pytest.raises(DesignError, match="was stopped"):
        explore(Small(NATURAL, ENDLESS), max_states=50)
