"""The commands on a plain machine, starting from the manual's page."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree as ET

import networkx as nx
import pytest
import z3
from click.testing import CliRunner

from turnproof.cli.main import main

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/transitions.md").read_text()
FAULTY = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[0]
SOUND = FAULTY.replace("notfy", "notify").replace('"ship", "paid"', '"ship", ["paid", "held"]')
LEAKY = SOUND.replace('"hold", "paid"', '"hold", "*"')
needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.freeze", lambda: None)
    write({"orders.py": FAULTY, "old/orders.py": SOUND, "leaky.py": LEAKY})


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def run(line, status):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout if status != 2 else result.stderr


def test_the_page_shows_what_the_check_says():
    shown = re.search(r"\$ turnproof (.*?)\n(.*?)\.\.\.\n(.*?)```", PAGE, re.DOTALL)
    said = run(shown[1], 1)
    assert said.startswith(shown[2]) and said.endswith(shown[3])
    assert run("check old/orders.py:Order", 0).endswith("all 6 properties hold.\n")


@needs_dot
def test_the_pages_other_commands_run():
    lines = re.findall(r"^turnproof ([^#\n]*)", PAGE, re.MULTILINE)
    for line, status in zip(lines, [1, 0, 0, 1, 0], strict=True):
        run(line, status)
    failed = ET.parse("reports/order.xml").findall("*/testcase[failure]")
    assert [case.get("name") for case in failed] == [
        "callbacks_exist",
        "a_final_state_can_be_reached",
    ]
    assert "2. hold() -> held" in Path("reports/order.md").read_text()
    assert "no way to a final state" in Path("diagrams/machine.svg").read_text()
    assert "removed" in Path("turnproof-diff.svg").read_text()
    write({"orders.py": SOUND})
    assert "out of date" in run(lines[2], 1)


def test_json_has_the_paths_and_the_warnings():
    found = json.loads(run("check orders.py:Order --json", 1))
    assert found["properties"][-1]["counterexamples"][0]["triggers"] == ["pay", "hold"]
    assert (found["outcome"], len(found["warnings"]), len(found["notes"])) == ("violated", 1, 1)
    assert "no verdict" in run("check old/orders.py:Order --max-states 1", 3)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("check orders.py:State", "without arguments"),
        ("check held.py:nope", "its machines: order"),
        ("check orders.py:Order --policy p.toml", "--policy is for a design"),
        ("diff orders.py:Order default", "the other a plain machine"),
        ("draw orders.py:Order --check --base default", "the other a plain machine"),
        ("mutate held.py:order", "this needs a design"),
        (f"export {ROOT}/examples/orders.py:right --format smt2", "would lose the data"),
        ("draw wide.py:machine --check", "too many for one picture"),
    ],
)
def test_bad_input(line, words):
    wide = "machine = Machine(states=list(map(str, range(1001))), auto_transitions=False)"
    write({"held.py": f"{SOUND}\norder = Order()", "wide.py": f"{SOUND}\n{wide}"})
    assert words in run(line, 2)


def test_a_file_in_a_package_with_callbacks_named_by_module():
    text = """
from transitions import Machine
from .names import STATES
def ping(): ...
class Held: machine = Machine(states=STATES, initial="a", on_final=[f"{__name__}.ping", "shop_app.mail.send"])
held = Held()
"""  # noqa: E501
    files = {"__init__": "", "names": "STATES = ['a']", "mail": "send = print", "flow": text}
    write({f"src/shop_app/{name}.py": source for name, source in files.items()})
    run("check src/shop_app/flow.py:held.machine", 0)


def test_two_checkouts_each_get_their_own_modules():
    for folder, source in (("one", SOUND), ("two", LEAKY)):
        write(
            {f"{folder}/app.py": "from its_orders import Order", f"{folder}/its_orders.py": source}
        )
    found = json.loads(run("diff one/app.py:Order two/app.py:Order --json --out d.dot", 1))
    assert {edit["name"] for edit in found["transitions"]} >= {"hold: shipped -> held"}
    assert [verdict["name"] for verdict in found["verdicts"]] == ["final_states_are_never_left"]
    del sys.modules["its_orders"]


def test_a_spec_gets_both_kinds_of_check():
    file = ROOT / "examples/orders.py"
    found = json.loads(run(f"check {file}:wrong --json", 1))
    summaries = {verdict["name"]: verdict["summary"] for verdict in found["properties"]}
    assert (summaries["states_exist"], summaries["refunds_are_covered"]) == ("holds", "VIOLATED")


@pytest.mark.parametrize(("file", "holds"), [("old/orders.py", True), ("leaky.py", False)])
def test_other_tools_agree(file, holds):
    graph = nx.parse_graphml(run(f"export {file}:Order --format graphml", 0))
    assert [label for _, label in graph.nodes(data="label")][:2] == ["new", "paid"]
    solver = z3.SolverFor("HORN")
    solver.from_string(run(f"export {file}:Order --format smt2", 0))
    assert solver.check() == (z3.sat if holds else z3.unsat)


@pytest.mark.thorough
@pytest.mark.skipif(not (shutil.which("spin") and shutil.which("gcc")), reason="needs SPIN")
@pytest.mark.parametrize(("file", "errors"), [("old/orders.py", 0), ("leaky.py", 1)])
def test_spin_agrees(file, errors):
    write({"m.pml": run(f"export {file}:Order --format promela", 0)})
    assert f"errors: {errors}" in subprocess.check_output(["spin", "-run", "m.pml"], text=True)


@needs_dot
def test_names_stay_text():
    name = '<script>"\\N*/```\x01'
    machine = f"m = Machine(states=[{name!r}], transitions=[[{name!r}, 'initial', {name + 'x'!r}]])"
    write({"odd.py": f"{SOUND}\n{machine}"})
    run("draw odd.py:m --out out", 0)
    assert "<script>" not in Path("out/review.html").read_text()
    ET.parse("out/machine.svg")
    nx.parse_graphml(run("export odd.py:m --format graphml", 0))
    assert "<" not in run("export odd.py:m --format promela", 0)
