"""What the diagrams say, read back from the DOT and the SVG."""

import os
import re
import shutil
import subprocess
import sys
from html import unescape
from xml.etree import ElementTree

import pygraphviz
import pytest

from turnproof.model import DEFAULT
from turnproof.properties.loading import BUILT_IN
from turnproof.review.cases import reported_cases
from turnproof.review.diagrams import layout
from turnproof.review.diagrams.chart import Arrow, Chart, States
from turnproof.review.diagrams.machines import machine
from turnproof.review.diagrams.stories import comparison
from turnproof.review.diagrams.style import IN_THE_DARK

SVG = "{http://www.w3.org/2000/svg}"
TABLES = {
    f"{design.name} {table.name}": table
    for design in BUILT_IN.values()
    for table in design.tables
    if design is DEFAULT or table not in DEFAULT.tables
}


def bold(node):
    return [unescape(name).lstrip("● ") for name in re.findall("<B>(.*?)</B>", node.attr["label"])]


def is_state(node):
    return (node.attr["class"] or "").startswith("state ")


def signed(node):
    text = re.search("<I>(.*?)</I>", node.attr["label"])[1].replace("<BR/>", " ")
    return [word for word in text.split()[1:] if word != "or"]


def words(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def heads(edge):
    drawn = {"both": (0, 1), "back": (0,)}.get(edge.attr["dir"], (1,))
    return [edge[end] for end in drawn if not edge.attr[("arrowtail", "arrowhead")[end]]]


def drawn_moves(dot):
    """Each (source, transition, destination), as the arrowheads alone tell it."""
    graph = pygraphviz.AGraph(string=dot)
    states = {node: bold(node)[0] for node in graph if is_state(node)}
    signposts = {node: signed(node) for node in graph if node.attr["shape"] == "plain"}
    ends = {node: [name] for node, name in states.items()} | signposts
    boxes, queue = {}, graph.subgraphs()
    for box in queue:
        boxes[box.name] = [states[node] for node in box if node in states]
        queue += box.subgraphs()
    for label in (node for node in graph if node.attr["style"] == "filled"):
        sources, dests = [], []
        for edge in (edge for edge in graph.edges(label) if edge.attr["style"] != "invis"):
            [state] = set(edge) - {label}
            [pointed_at] = heads(edge)
            if pointed_at == label:
                sources += boxes.get(edge.attr["ltail"] or edge.attr["lhead"]) or ends[state]
            else:
                dests += ends[state]
        yield from ((a, name, b) for a in sources for name in bold(label) for b in dests)


@pytest.mark.parametrize("name", TABLES)
def test_the_arrows_are_exactly_the_moves_of_the_table(name):
    rows = TABLES[name].transitions
    moves = {
        (a, row.name, row.dest) for row in rows for a in row.source if row.dest not in (None, a)
    }
    assert set(drawn_moves(machine(TABLES[name]).source)) == moves


@pytest.fixture(params=["program", "library"])
def lay_out(request, monkeypatch):
    if request.param == "library":
        monkeypatch.setenv("PATH", "")
    elif not shutil.which("dot"):
        pytest.skip("needs the dot program")
    return layout.find_layout()


@pytest.mark.parametrize("table", DEFAULT.tables, ids=lambda table: table.name)
def test_a_picture_names_every_row_and_guard_and_marks_the_endings(table, lay_out):
    svg = lay_out(machine(table).source)
    shown = set(re.findall(r"\w+", " ".join(words(svg))))
    for row in table.transitions:
        assert {row.name, *row.on, *(guard.__name__ for guard in row.when + row.unless)} <= shown
    nodes = [
        g for g in ElementTree.fromstring(svg).iter(f"{SVG}g") if "state" in g.get("class", "")
    ]
    doubled = [node for node in nodes if len(list(node.iter(f"{SVG}path"))) == 2]
    assert {next(node.iter(f"{SVG}text")).text for node in doubled} == set(table.endings)


@pytest.mark.parametrize("table", DEFAULT.tables, ids=lambda table: table.name)
def test_the_main_path_runs_straight_down(table):
    graph = pygraphviz.AGraph(string=machine(table).source)
    graph.layout("dot")
    places = {bold(n)[0]: n.attr["pos"].split(",") for n in graph if is_state(n)}
    xs, ys = zip(*(map(float, places[state]) for state in table.main_path), strict=True)
    assert max(xs) - min(xs) < 2
    assert list(ys) == sorted(ys, reverse=True)


@pytest.mark.parametrize("name", ['<b>"a"&amp;</b>', r"back\Nslash\\", "]>;x->y", "größe"])
def test_a_users_text_stays_text(name, lay_out):
    design = DEFAULT.replace("fail", name=name, reason=name)
    assert name in words(lay_out(machine(design.turn).source))


def test_every_label_is_held_to_its_width_and_every_colour_has_a_dark_twin(lay_out):
    svg = ElementTree.fromstring(lay_out(machine(DEFAULT.call).source))
    assert all(text.get("textLength") for text in svg.iter(f"{SVG}text"))
    paints = {part.get(paint) for part in svg.iter() for paint in ("fill", "stroke")}
    assert paints - {None, "none", "transparent"} <= IN_THE_DARK.keys()


def test_each_report_is_drawn_beside_the_default_designs_answer(lay_out):
    cases = {case.name: case for case in reported_cases()}
    faults = {name: case.story.faults for name, case in cases.items()}
    assert faults == {"report-2105": ["crash"], "report-1941": ["stall"]}
    for case in cases.values():
        shown = set(words(lay_out(comparison(case).source)))
        assert {"think-0.15", "skip_user_leaf (added), close_silently (added)"} < shown
        assert {"default", "plan_retry, interrupt", "The user has an answer."} < shown


def test_the_dot_does_not_depend_on_the_order_of_sets():
    code = (
        "from turnproof.properties import load_design\n"
        "from turnproof.properties.explorer.bounds import Bounds, small_policy\n"
        "from turnproof.properties.explorer.conversation import Conversation\n"
        "from turnproof.checker.search import Graph\n"
        "from turnproof.review.diagrams import machines, reachable\n"
        "design = load_design('think-0.15')\n"
        "run = Graph(Conversation(design, [], Bounds(1, small_policy(design)))).grow(500)\n"
        "print(*map(machines.machine, design.tables), reachable.reachable(design, run, run))"
    )
    one, other = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert b"skip_user_leaf" in one
    assert one == other


@pytest.mark.parametrize(("arrows", "boxes"), [([], []), ([Arrow(States("a"), "b", "")], ["ab"])])
def test_only_states_that_lead_to_one_another_share_a_box(arrows, boxes):
    shared = [Arrow(States("ab"), dest, "") for dest in "cd"]
    chart = Chart("chart", "", "abcd", "cd", (), shared + arrows)
    assert chart.boxes == list(map(States, boxes))
