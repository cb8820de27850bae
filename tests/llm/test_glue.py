"""The glue in examples/ refuses what it cannot protect."""

import importlib

import pytest
from agent_workers import EXAMPLES


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    return importlib.import_module


def test_an_openai_agent_with_more_than_functions(example):
    async def slow(): ...

    glue = example("openai_agent")
    other, [tool, _] = glue.agent.clone(name="Billing"), glue.agent.tools
    guarded = glue.replace(tool, tool_input_guardrails=[object()])
    for changes, named in [
        ({"handoffs": [other]}, "handoffs"),
        ({"tools": [other.as_tool("billing", "Pays")]}, "billing, which is no function"),
        ({"tools": [guarded]}, "the guardrails of lookup"),
        ({"tools": [glue.function_tool(slow, timeout=1)]}, "the timeout or is_enabled of slow"),
    ]:
        with pytest.raises(ValueError, match=f"cannot protect {named}"):
            glue.bridge(glue.agent.clone(**changes))
