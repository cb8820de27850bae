"""`turnproof export`, with networkx and z3 as the readers. SPIN has test_spin.py."""

from dataclasses import replace

import networkx as nx
import pytest
import z3
from click.testing import CliRunner

from turnproof.checker.smt.terms import FALSE
from turnproof.cli.main import main
from turnproof.model import DEFAULT
from turnproof.properties import explore
from turnproof.properties.prover.extraction import extract
from turnproof.properties.subject import rules_of
from turnproof.review.export.smt2 import Clauses, script

DESIGNS = """
from dataclasses import dataclass
from broken_designs import CLOSED
from turnproof.model import DEFAULT, Policy
print("loading")

@dataclass(frozen=True, kw_only=True)
class Frugal(Policy):
    max_recoveries: int = 0

def holds_no_lease(s):
    return s.turn.leased is False

frugal = DEFAULT.using(policy=Frugal).named("<frugal> & é")
unfollowable = frugal.replace("start", when=holds_no_lease)
unexplained = CLOSED.replace("start", reason="")
"""


@pytest.fixture
def designs(tmp_path):
    (file := tmp_path / "designs.py").write_text(DESIGNS, encoding="utf-8")
    return file


def export(*arguments):
    return CliRunner().invoke(main, ["export", *arguments])


def answer(text):
    solver = z3.SolverFor("HORN", ctx=z3.Context())  # as fresh as for `z3 FILE`
    solver.from_string(text)
    return solver.check()


def test_graphml_holds_the_explored_graph(designs):
    graph = nx.parse_graphml(export(f"{designs}:frugal", "--format", "graphml").stdout)
    explored = explore(f"{designs}:frugal")
    assert graph.graph["name"] == "<frugal> & é"
    assert sorted((int(u), int(v), name) for u, v, name in graph.edges(data="label")) == sorted(
        (u, v, action.name) for u, v, action in explored.edges(data="action")
    )
    assert {int(node): state for node, state in graph.nodes(data="turn1_state")} == {
        node: turns[0].state for node, turns in explored.nodes(data="turns")
    }
    assert len({key for *_, key in graph.edges(keys=True)}) == explored.number_of_edges()


def test_z3_reads_the_horn_clauses_and_gives_the_verdict(designs, pytestconfig):
    safe = "default" if pytestconfig.getoption("thorough") else f"{designs}:CLOSED"
    assert answer(export(safe, "--format", "smt2").stdout) == z3.sat
    assert answer(export(f"{designs}:unexplained", "--format", "smt2").stdout) == z3.unsat


def test_a_wrong_lemma_cannot_hide_a_violation():
    without_lease = DEFAULT.transition("start").but(do=())
    design = replace(DEFAULT, turn=replace(DEFAULT.turn, transitions=(without_lease,)))
    rules = [rule for rule in rules_of(design) if rule.name == "lease_covers_the_call"]
    clauses = Clauses(extract(design, rules), rules)
    clauses.lemmas["starting", "none"] = FALSE  # this would make the bad place look unreachable
    assert answer(script([clauses])) == z3.unsat


def test_a_guard_that_z3_misreads_is_named_and_nothing_is_written(designs):
    result = export(f"{designs}:unfollowable", "--format", "smt2")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "holds_no_lease" in result.stderr


@pytest.mark.parametrize("arguments", [[], ["--format", "tla"], ["nowhere", "--format", "smt2"]])
def test_bad_usage_exits_2(arguments):
    assert export(*arguments).exit_code == 2
