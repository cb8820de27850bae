"""The manual leaves out no call, folder, command or page."""

import inspect
import re
import tomllib
from pathlib import Path

from turnproof.cli.main import main
from turnproof.runtime import Runtime

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = {page.name: page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md")}


def names_in_first_columns(page):
    cells = " ".join(re.findall(r"(?m)^\| (.*?) \|", PAGES[page]))
    return set(re.findall(r"`(\w+)", cells))


def test_the_api_page_lists_every_call_and_argument():
    calls = {name for name in vars(Runtime) if not name.startswith("_")}
    options = {
        parameter.name
        for function in (Runtime, Runtime.submit)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind is parameter.KEYWORD_ONLY
    }
    assert (calls | options) - names_in_first_columns("runtime.md") == set()


def test_the_architecture_names_every_folder():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    folders = {package.rpartition(".")[2] for package in settings["packages"]} - {"turnproof"}
    assert folders - set(re.findall(r"(\w+)/`", PAGES["architecture.md"])) == set()


def test_every_command_is_shown():
    shown = re.findall(r"turnproof (\w+)", " ".join([README, *PAGES.values()]))
    commands = main.list_commands(main.make_context("turnproof", ["check"]))
    assert commands and set(commands) - set(shown) == set()


def test_the_readme_leads_to_every_page():
    assert PAGES.keys() - set(re.findall(r"\(docs/([\w.-]+)", README)) == set()
