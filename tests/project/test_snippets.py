"""Every Python block of the README and the manual runs, in an empty folder.

The blocks of a page share one module, and may use `await` at the top level. Further:

- A block whose first line is `# NAME.py` is saved under that name, for later blocks to import.
- A text block straight after a Python block is what that block prints.
- A function `test_...` is called. It must fail if its first line ends in `# fails`, and else pass.
"""

import ast
import asyncio
import builtins
import dis
import inspect
import re
import sys
from pathlib import Path
from types import CodeType, ModuleType

import pytest
from provider import Provider
from provider_wires import Call, Reply

ROOT = Path(__file__).parents[2]
FILES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = {file.name: file.read_text(encoding="utf-8") for file in FILES}
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)

# What the loopback provider answers to each page's requests, in order.
REPLIES = {
    "README.md": [Reply(Call("refund", '{"order": 7}')), Reply("It is refunded.")],
    "agents.md": [Reply(Call("lookup", '{"order": 7}')), Reply("It has shipped.")],
    "langgraph.md": [Reply(Call("lookup", '{"order": 7}')), Reply("It has shipped.")],
    "models.md": [Reply("It has shipped.")],
    "openai-agents.md": [
        Reply(Call("transfer_to_orders", "{}", "a")),
        Reply(Call("lookup", '{"order": 7}', "b")),
        Reply("It has shipped."),
    ],
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, from which modules can be imported until the test ends."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.fixture
async def provider(monkeypatch):
    async with Provider("responses") as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.url)
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
        yield provider


def globals_read_by(code):
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from globals_read_by(instruction.argval)


def run(source, file, namespace):
    file.write_text(source, encoding="utf-8")
    code = compile(source, file, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    result = eval(code, namespace)
    if inspect.iscoroutine(result):
        asyncio.run(result)
    # This covers the functions that the page defines and does not call.
    assert set(globals_read_by(code)) - namespace.keys() - vars(builtins).keys() == set()
    for name, fails in re.findall(r"(?m)^def (test_\w+)\(\):(  # fails)?", source):
        if fails:
            with pytest.raises(AssertionError):
                namespace[name]()
        else:
            namespace[name]()


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if "```python" in text])
async def test_the_snippets_run(page, folder, provider, monkeypatch, capsys):
    blocks = BLOCK.findall(PAGES[page])
    assert len(blocks) == PAGES[page].count("```python")
    provider.script += REPLIES.get(page, [])
    module = ModuleType("snippets")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for number, (source, output) in enumerate(blocks, start=1):
        named = re.match(r"# (\w+\.py)\n", source)
        file = folder / (named[1] if named else f"block_{number}.py")
        await asyncio.to_thread(run, source, file, vars(module))  # this loop serves the provider
        printed = capsys.readouterr().out
        assert not output or printed == output
    assert (provider.script, provider.complaints) == ([], [])
