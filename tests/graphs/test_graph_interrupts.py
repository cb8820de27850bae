"""`interrupt()` waits for a person, and what came before it is not done twice."""

import json
import logging
from typing import TypedDict

import pytest
from graph_support import asks, chain, model_at, outcomes, pending, running, says
from harness import ask
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.runnables import RunnableLambda
from langgraph.graph import END
from langgraph.types import interrupt
from provider import Provider
from provider_wires import Reply

from turnproof.runtime import Tool

paid = []


@pytest.fixture
def store(tmp_path):
    paid.clear()
    return tmp_path / "turns.db"


async def answer(runtime, turn, result, question):
    [call] = await pending(runtime, turn)
    assert (call.name, call.client, call.arguments) == ("interrupt", True, {"value": question})
    await runtime.answer(turn.id, call.key, result)


def review(state):
    asked = {"count": len(state.get("messages"))}
    amount = interrupt(asked)
    while (sure := interrupt(f"Pay {amount}?")) not in (True, False):
        pass
    paid.append((amount, sure))
    return says("Paid.")


@pytest.mark.parametrize("idempotent", [False, True])
async def test_a_node_asks_several_questions_from_a_subgraph(store, idempotent):
    graph = chain().add_node("inner", chain(review).compile()).set_entry_point("inner").compile()
    async with running(graph, store, Tool("review", idempotent=idempotent)) as runtime:
        turn = await runtime.submit("chat", "Pay.")
        await answer(runtime, turn, 7, {"count": 1})
        for reply in "Hm", "Hm", "Hm", "Hm", False:
            await answer(runtime, turn, reply, "Pay 7?")
        assert ((await runtime.wait(turn.id)).text, paid) == ("Paid.", [(7, False)])


async def test_a_denial_is_not_taken_for_consent(store):
    async with running(chain(review).compile(), store) as runtime:
        turn = await runtime.submit("chat", "Pay.")
        await runtime.decide(turn.id, (await pending(runtime, turn))[0].key, approve=False)
        assert ((await runtime.wait(turn.id)).status, paid) == ("failed", [])


def pay(_):
    paid.append(1)


def ask_first(_):
    interrupt("Sure?")


def pays_first(state):
    pay(state)
    return says(interrupt("Sure?"))


def pays_in_the_question(state):
    interrupt(pay(state))


def pays_in_a_loop(state):
    for lap in range(2):
        if lap:
            interrupt("Sure?")
        paid.append(1)


def pays_before_a_helper(state):
    paid[:] = [*paid, 1]
    ask_first(state)


def pays_through_another_name(state):
    ledger = paid
    ledger.append(1)
    interrupt("Sure?")


def pays_in_a_graph(state):
    return INNER.invoke(state)


INNER = chain(pay, ask_first).compile()


@pytest.mark.parametrize(
    "node",
    [
        *(pays_first, pays_in_the_question, pays_in_a_loop, pays_before_a_helper, pays_in_a_graph),
        pays_through_another_name,
        RunnableLambda(pay) | ask_first,
        "edge",
    ],
)
async def test_an_effect_before_an_interrupt_ends_the_turn_and_is_named(store, node, caplog):
    graph = chain().add_node("act", pay if node == "edge" else node).set_entry_point("act")
    if node == "edge":
        graph.add_conditional_edges("act", lambda _: interrupt("Sure?") and END)
    async with running(graph.compile(), store) as runtime:
        turn = await ask(runtime)
    assert (turn.status, outcomes(turn), paid) == ("failed", [("act", "unknown")], [1])
    assert "declare Tool('act', idempotent=True)" in caplog.text


async def test_a_node_may_log_and_build_its_question_before_it_asks(store):
    class Question(TypedDict):
        words: str

    def review(state):
        print("--- review ---")
        logging.root.debug("asking")
        words = []
        for message in state["messages"]:
            words.append(message.content.strip().split()[0])
        while not (verdict := interrupt(Question(words=json.dumps(words)))).isalpha():
            pass
        return says(verdict)

    async with running(chain(review).compile(), store) as runtime:
        turn = await runtime.submit("chat", "Pay it.")
        await answer(runtime, turn, "Yes", {"words": '["Pay"]'})
        assert (await runtime.wait(turn.id)).text == "Yes"


async def test_an_idempotent_node_may_act_before_it_asks(store):
    graph = chain(pays_in_a_graph, pays_first).compile()
    options = Tool("pays_in_a_graph", idempotent=True), Tool("pays_first", idempotent=True)
    async with running(graph, store, *options) as runtime:
        turn = await runtime.submit("chat", "Pay.")
        for _ in range(2):
            await answer(runtime, turn, "Yes.", "Sure?")
        assert (await runtime.wait(turn.id)).text == "Yes."


def refund(order: int) -> str:
    """Pay an order back."""
    paid.append(order)
    return "Refunded."


async def test_a_tool_asks_while_another_runs_once(store):
    async def confirm(order: int) -> str:
        """Ask first."""
        return f"They say {interrupt(order)}."

    async with Provider("chat") as provider:
        provider.script += [Reply(asks("confirm", 1), asks("refund", 2, "b")), Reply("Done.")]
        async with running(create_agent(model_at(provider.url), [confirm, refund]), store) as r:
            turn = await r.submit("chat", "Pay.")
            await answer(r, turn, "yes", 1)
            assert ((await r.wait(turn.id)).text, paid) == ("Done.", [2])
    told = [message["content"] for message in provider.requests[1]["messages"][-2:]]
    assert told == ["They say yes.", "Refunded."]


EDIT = {"type": "edit", "edited_action": {"name": "refund", "args": {"order": 8}}}


@pytest.mark.parametrize("mode", [{}, {"interrupt_mode": "per_call"}])
@pytest.mark.parametrize(("decision", "orders"), [({"type": "approve"}, [7]), (EDIT, [8]), (0, [])])
async def test_the_middleware_for_a_human_in_the_loop(store, mode, decision, orders):
    async with Provider("chat") as provider:
        provider.script += [Reply("One moment.", asks("refund", 7)), Reply("Done.")]
        middleware = [HumanInTheLoopMiddleware({"refund": True}, **mode)]
        agent = create_agent(model_at(provider.url), [refund], middleware=middleware)
        async with running(agent, store) as runtime:
            turn = await runtime.submit("chat", "Pay.")
            [call] = await pending(runtime, turn)
            if decision:
                await runtime.answer(
                    turn.id, call.key, decision if mode else {"decisions": [decision]}
                )
            else:
                await runtime.decide(turn.id, call.key, approve=False)
            turn = await runtime.wait(turn.id)
    assert (turn.text, paid, provider.complaints) == ("One moment.\n\nDone.", orders, [])
    assert [c.arguments["order"] for c in turn.calls if "Refunded." in str(c.result)] == orders
