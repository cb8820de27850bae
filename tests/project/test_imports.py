"""The import rules: which folder may lean on which, and what each may load."""

import ast
import importlib.util
import re
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest

import turnproof.runtime

ROOT = Path(__file__).parents[2]
MAY_IMPORT = {
    "model": set(),
    "vetting": {"model"},
    "checker": {"model", "vetting"},
    "properties": {"model", "vetting", "checker"},
    "review": {"model", "vetting", "checker", "properties"},
    "runtime": {"model", "vetting"},
    "testing": {"model", "runtime"},
    "cli": {"model", "checker", "properties", "review", "runtime"},
}
ROOMS = {
    "store": set(),
    "transcript": set(),
    "prompts": {"transcript"},
    "tools": {"transcript"},
    "commit": {"store", "transcript", "tools"},
    "read": {"store", "transcript", "tools", "prompts"},
    "hooks": {"store", "commit"},
    "worker": {"store", "transcript", "tools", "commit", "read", "hooks"},
    "replay": {"store", "transcript", "commit"},
    "telemetry": {"store", "commit", "read", "hooks"},
    "sync": {"store"},
    "langgraph": {"transcript", "tools", "prompts"},
    "llm": {"tools", "prompts"},
    "openai_agents": {"tools", "prompts"},
    "serve": set(),
}
PURE = {"collections", "dataclasses", "difflib", "functools", "json", "operator", "types", "typing"}


def imports_by_module(folder):
    """Each import in a folder, as a dotted name from the top, with the module that makes it."""
    for file in (ROOT / folder).rglob("*.py"):
        package = ("turnproof", *file.relative_to(ROOT).parts[:-1])
        module = ".".join((*package, file.stem))
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) - node.level + 1] if node.level else ()
                for alias in node.names:
                    yield module, ".".join(filter(None, (*base, node.module, alias.name)))


def imports(folder):
    return [name for _, name in imports_by_module(folder)]


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_point_one_way(folder):
    ours = {name.split(".")[1] for name in imports(folder) if name.startswith("turnproof.")}
    assert ours - {folder} <= MAY_IMPORT[folder]


def modules_imported(folder):
    """Like `imports_by_module`, with each name cut back to the module that holds it."""
    for module, name in imports_by_module(folder):
        if name.startswith("turnproof."):
            path = ROOT.joinpath(*name.split(".")[1:])
            is_module = path.is_dir() or path.with_suffix(".py").exists()
            yield module.removesuffix(".__init__"), name if is_module else name.rpartition(".")[0]


def test_no_modules_import_each_other_in_a_circle_even_for_types():
    graph = nx.DiGraph(edge for folder in MAY_IMPORT for edge in modules_imported(folder))
    assert graph.has_edge("turnproof.runtime.node", "turnproof.runtime.worker.worker")
    assert list(nx.simple_cycles(graph)) == []


@pytest.mark.parametrize("room", ROOMS)
def test_a_message_goes_one_way_through_the_runtime(room):
    inside = (name.split(".")[2:3] for _, name in modules_imported(f"runtime/{room}"))
    assert {part for parts in inside for part in parts} & ROOMS.keys() - {room} <= ROOMS[room]


def test_the_checker_knows_nothing_of_turns():
    of_the_model = {name for name in imports("checker") if name.startswith("turnproof.model")}
    assert of_the_model == {"turnproof.model.DesignError", "turnproof.model.table.truth_of"}


def test_the_checkers_core_knows_none_of_its_adapters():
    core = {name for by, name in modules_imported("checker") if by.count(".") == 2}
    core -= {name for by, name in modules_imported("checker") if by.endswith(("spec", "machine"))}
    assert "turnproof.checker.model" in core
    assert not [name for name in core if name.split(".")[2:3] in (["machine"], ["spec"], ["smt"])]


def test_serving_needs_only_what_any_user_has():
    for name in imports("runtime/serve"):
        if name.startswith("turnproof.runtime.") and ".serve." not in name:
            assert name.removeprefix("turnproof.runtime.") in turnproof.runtime.__all__
    for file in (ROOT / "runtime/serve").rglob("*.py"):
        assert not re.search(r"runtime\._", file.read_text()), file


def test_the_model_has_no_clock_and_no_io():
    foreign = {name.split(".")[0] for name in imports("model")}
    assert foreign - PURE == {"turnproof", "transitions", "typing_extensions"}


def test_the_vetting_needs_only_the_standard_library():
    foreign = {name.split(".")[0] for name in imports("vetting")}
    assert foreign - sys.stdlib_module_names == {"turnproof"}


@pytest.mark.parametrize(
    "module", ["model", "vetting", "runtime", "testing", "properties", "cli.audit"]
)
def test_a_service_loads_no_engine(module):
    code = f"import sys, turnproof.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert f"turnproof.{module}" in loaded.split()
    assert not {"z3", "networkx", "graphviz"} & set(loaded.split())


def test_every_package_is_in_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {f.parent.relative_to(ROOT) for top in MAY_IMPORT for f in (ROOT / top).rglob("*.py")}
    assert {".".join(("turnproof", *f.parts)) for f in folders} == set(listed)


def test_every_folder_of_the_runtime_has_a_rule():
    assert {file.parent.name for file in ROOT.glob("runtime/*/__init__.py")} == ROOMS.keys()


@pytest.mark.parametrize("folder", ["tests", "benchmarks", "examples", "generated"])
def test_an_install_exposes_only_the_package(folder):
    assert importlib.util.find_spec(f"turnproof.{folder}") is None


def test_a_class_name_means_one_thing():
    files = (file for folder in MAY_IMPORT for file in (ROOT / folder).rglob("*.py"))
    names = Counter(n for f in files for n in re.findall(r"(?m)^class (\w+)", f.read_text()))
    released_twice = {"Frame", "Report", "Step"}
    assert {name for name, count in names.items() if count > 1} <= released_twice
