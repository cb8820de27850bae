"""A graph whose turn is steered, is overtaken while it waits, or runs out of tokens."""

import asyncio
import operator
from typing import Annotated, TypedDict

import pytest
from graph_support import asks, chain, model_at, pending, running, says
from harness import ask, until
from langchain.agents import AgentState, create_agent
from langgraph.channels import DeltaChannel
from langgraph.graph import MessagesState, add_messages
from langgraph.types import interrupt
from provider import Provider
from provider_wires import INPUT_TOKENS, Reply

from turnproof.runtime import Policy, Runtime, Tool
from turnproof.runtime.langgraph import LangGraphResponder
from turnproof.runtime.prompts.sendable import NO_REPLY
from turnproof.runtime.transcript.calls import NEVER_STARTED, PENDING


def add_all(known, batches):
    return add_messages(known, [message for batch in batches for message in batch])


class Deltas(AgentState):
    messages: Annotated[list, DeltaChannel(add_all)]


class Appended(AgentState):
    messages: Annotated[list, operator.add]


@pytest.fixture
def store(tmp_path):
    return tmp_path / "turns.db"


@pytest.fixture
async def provider():
    async with Provider("chat") as provider:
        yield provider
    assert (provider.script, provider.complaints) == ([], [])


def refund(order: int) -> str:
    """Pay an order back."""
    return f"Paid {order}."


def shop(provider, store, **options):
    agent = create_agent(model_at(provider.url), [refund], **options)
    return running(agent, store, Tool("refund", needs_approval=True))


def texts(body):
    return [each["content"] for each in body["messages"] if each["content"] not in (None, NO_REPLY)]


async def waiting(runtime, text):
    turn = await runtime.submit("chat", text)
    return turn.id, (await pending(runtime, turn))[0].key


async def test_a_steered_agent_keeps_its_call(provider, store):
    async def mail(order: int) -> str:
        """Send a receipt."""
        sent.append(order)
        await returns.wait()
        return "Sent."

    sent, returns = [], asyncio.Event()
    provider.script += Reply(asks("mail", 7)), Reply("Done.")
    async with running(create_agent(model_at(provider.url), [mail]), store) as runtime:
        first = await runtime.submit("chat", "Mail it")
        await until(lambda: sent)
        second = await runtime.submit("chat", "Thanks", if_busy="steer")
        returns.set()
        assert (await runtime.wait(first.id)).id == second.id
    assert (sent, texts(provider.requests[-1])) == ([7], ["Mail it", "Sent.", "Thanks"])


async def test_a_workflow_is_not_left_half_done(store):
    async def charge(state):
        done.append(f"charge {state['messages'][-1].text}")
        await returns.wait()

    def ship(state):
        done.append(f"ship {state['messages'][-1].text}")
        return says("Shipped.")

    done, returns = [], asyncio.Event()
    async with running(chain(charge, ship).compile(), store) as runtime:
        await runtime.submit("chat", "a")
        await until(lambda: done)
        second = await runtime.submit("chat", "b", if_busy="steer")
        returns.set()
        await runtime.wait(second.id)
    assert done == ["charge a", "ship a", "charge b", "ship b"]


async def test_an_own_input_gets_all_of_a_burst(store):
    class State(TypedDict):
        text: str

    def echo(state):
        return state

    options = {"input": lambda message: {"text": message.text}, "answer": lambda s: s["text"]}
    async with Runtime(None, store=store, worker=False) as client:
        first, _ = [await client.submit("chat", text, if_busy="steer") for text in "ab"]
    async with running(chain(echo, state=State).compile(), store, **options) as runtime:
        assert (await runtime.wait(first.id)).text == "a\n\nb"


@pytest.mark.parametrize("state", [None, Deltas, Appended])
async def test_overtaken_turns_reach_the_model_once_in_the_order_that_they_ended(
    provider, store, state
):
    provider.script += Reply(asks("refund", 1)), Reply(asks("refund", 2)), *map(Reply, "CABD")
    async with shop(provider, store, state_schema=state) as runtime:
        waits = [await waiting(runtime, text) for text in "ab"]
        await ask(runtime, "c")
        for turn_id, key in waits:
            await runtime.decide(turn_id, key, approve=True)
            await runtime.wait(turn_id)
        await ask(runtime, "d")
    assert list(map(texts, provider.requests[2:])) == [
        ["a", PENDING, "b", PENDING, "c"],
        ["b", PENDING, "c", "C", "a", "Paid 1."],
        ["c", "C", "a", "Paid 1.", "A", "b", "Paid 2."],
        ["c", "C", "a", "Paid 1.", "A", "b", "Paid 2.", "B", "d"],
    ]


async def test_a_call_that_is_cancelled_is_no_longer_told_as_waiting(provider, store):
    provider.script += Reply(asks("refund", 1)), *map(Reply, "BC")
    async with shop(provider, store) as runtime:
        turn_id, _ = await waiting(runtime, "a")
        await ask(runtime, "b")
        await runtime.cancel(turn_id)
        await ask(runtime, "c")
    assert texts(provider.requests[-1]) == ["a", NEVER_STARTED, "b", "B", "c"]


async def test_an_overtaker_that_is_edited_leaves_the_state(provider, store):
    provider.script += Reply(asks("refund", 1)), *map(Reply, "BAC")
    async with shop(provider, store) as runtime:
        turn_id, key = await waiting(runtime, "a")
        second = await ask(runtime, "b")
        await runtime.decide(turn_id, key, approve=True)
        await runtime.wait(turn_id)
        await ask(runtime, "c", replaces=second.id)
    assert texts(provider.requests[-1]) == ["a", "Paid 1.", "A", "c"]


async def test_the_state_of_the_turn_that_has_ended_last_goes_on(store):
    class State(MessagesState):
        day: str

    def book(state):
        if state["messages"][-1].text == "Book":
            return {"day": interrupt("Which day?")}
        return {}

    def tell(state):
        return says(f"{state.get('day')}: {' '.join(each.text for each in state['messages'])}")

    graph = chain(book, tell, state=State).compile()
    async with running(graph, store, Tool("book", idempotent=True)) as runtime:
        turn_id, key = await waiting(runtime, "Book")
        assert (await ask(runtime, "Hm")).text == f"None: Book  {PENDING} {NO_REPLY} Hm"
        await runtime.answer(turn_id, key, "Monday")
        await runtime.wait(turn_id)
        assert (await ask(runtime, "When?")).text.startswith("Monday: Hm None:")


@pytest.mark.parametrize("reason", ["max_tokens_exceeded", "request_refused"])
@pytest.mark.parametrize("idempotent", [False, True])
async def test_the_tokens_of_a_node_count_before_the_next_one_starts(
    provider, store, reason, idempotent
):
    async def draft(state):
        return {"messages": [await model_at(provider.url).ainvoke("Hi")]}

    async def polish(state):
        return await draft(state)

    provider.script.append(Reply("Hello"))
    limit = {"on_request": lambda turn: not turn.usage.input_tokens}
    limit = limit if reason == "request_refused" else {"policy": Policy(max_tokens=1)}
    respond = LangGraphResponder(
        chain(draft, polish).compile(), tool_options=[Tool("polish", idempotent=idempotent)]
    )
    async with Runtime(respond, store=store, **limit) as runtime:
        turn = await ask(runtime)
    assert (turn.reason, turn.usage.input_tokens) == (reason, INPUT_TOKENS)
