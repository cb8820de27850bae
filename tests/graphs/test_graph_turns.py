"""What a graph's user sees, what is refused, and how one turn follows or replaces another."""

import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from graph_support import asks, chain, model_at, outcomes, pending, running, says
from harness import ask, frames_of, hang, until
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    ToolRetryMiddleware,
    wrap_tool_call,
)
from langchain_core.language_models import FakeListChatModel
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import CachePolicy, RetryPolicy
from provider import Provider, Refusal
from provider_wires import Call, Reply

from turnproof.runtime import Message, Tool, Usage, current_call
from turnproof.runtime.langgraph import LangGraphResponder
from turnproof.runtime.tools.delegation import delegate

paid = []
TIMES_OUT, RAISES = 13, 14


def refund(order: int) -> str:
    """Pay an order back."""
    paid.append(order)
    if order in (TIMES_OUT, RAISES):
        raise TimeoutError if order == TIMES_OUT else KeyError("secret")
    return "Refunded."


@pytest.fixture
def store(tmp_path):
    paid.clear()
    return tmp_path / "turns.db"


@pytest.fixture
async def provider():
    async with Provider("chat") as provider:
        yield provider
    assert (provider.script, provider.complaints) == ([], [])


def agent_at(provider, *middleware):
    return create_agent(model_at(provider.url), [refund], middleware=middleware)


def last_sent(provider):
    return [message["content"] for message in provider.requests[-1]["messages"]]


async def test_a_model_is_recovered_from_each_fault(store, provider):
    provider.script += [
        Refusal(429, headers={"retry-after": "0"}),
        Reply("Half a", end="cut"),
        Reply(Call("refund", '{"order": 12'), end="cut"),
        Reply(Call("refund", '{"order": 12'), reason="length"),
        Reply("Half a", end="reset"),
        Reply("Half a", end="error"),
        None,
        Reply("It is long", reason="length"),
    ]
    async with running(agent_at(provider), store, policy={"max_attempts": 20}) as runtime:
        turn = await ask(runtime)
    assert (turn.text, turn.finish_reason, paid) == ("It is long", "length", [])


async def test_a_stalled_model_is_asked_again(store, provider):
    provider.script += [Reply("Half a", end="hang"), *[Reply("Hello.")] * 9]
    async with running(agent_at(provider), store, policy={"stall_timeout_ms": 1000}) as runtime:
        assert (await ask(runtime)).text == "Hello."
    provider.script.clear()


async def test_only_the_answer_is_shown_and_all_tokens_count(store, provider):
    class State(MessagesState):
        secret: str

    def route(state):
        return {"secret": model.invoke("Route.").text}

    def write(state):
        return {"messages": [model.invoke(state["messages"])]}

    async def grade(state):
        return {"secret": (await model.ainvoke("Grade.")).text}

    model = model_at(provider.url)
    provider.script += [Reply("Hello.")]
    async with running(agent_at(provider), store) as runtime:
        one = (await ask(runtime, conversation="other")).usage
    provider.script += [Reply("secret"), Reply("The ans", end="cut"), Reply("The answer.")]
    provider.script += [Refusal(503), Reply("secret")]
    graph = chain(route, write, grade, state=State).compile()
    options = Tool("write", idempotent=True), Tool("grade", idempotent=True)
    async with running(graph, store, *options, stream_from=["write"]) as runtime:
        turn = await ask(runtime)
        assert "secret" not in str([await frames_of(runtime, turn), turn])
    assert (turn.text, outcomes(turn)) == ("The answer.", [("route", "ok"), ("write", "ok")])
    assert one != Usage() and turn.usage.input_tokens == 3 * one.input_tokens


@pytest.mark.parametrize("changes_it", [True, False])
async def test_text_that_middleware_may_change_is_held_back(store, provider, changes_it):
    if changes_it:
        middleware = PIIMiddleware("email", apply_to_output=True)
        provider.script += [Reply("Ask ada@example.com")]
    else:
        middleware = ModelRetryMiddleware(initial_delay=0)
        provider.script += [Reply("Ask ada@", end="cut"), Reply("Ask [REDACTED_EMAIL]")]
    async with running(agent_at(provider, middleware), store) as runtime:
        turn = await ask(runtime)
        assert "ada" not in str(await frames_of(runtime, turn))
    assert turn.text == "Ask [REDACTED_EMAIL]"


@pytest.mark.parametrize("how", ["plain", "retried", "handled"])
async def test_a_tool_that_fails_runs_once(store, provider, how):
    def chat(state):
        return {"messages": [model_at(provider.url).invoke(state["messages"])]}

    graph = agent_at(provider, *[ToolRetryMiddleware(initial_delay=0)] * (how == "retried"))
    if how == "handled":
        graph = chain(chat).add_node(ToolNode([refund], handle_tool_errors=True))
        graph = (
            graph.add_conditional_edges("chat", tools_condition).add_edge("tools", "chat").compile()
        )
    calls = asks("refund", TIMES_OUT), asks("refund", RAISES, "b"), asks("refund", "x", "c")
    provider.script += [Reply(*calls), Reply(asks("refund", TIMES_OUT, "d")), Reply("Sorry.")]
    async with running(graph, store) as runtime:
        turn = await ask(runtime)
        assert "secret" not in str(await frames_of(runtime, turn))
    statuses = [status for name, status in outcomes(turn) if name == "refund"]
    assert (turn.text, statuses) == ("Sorry.", ["unknown", "error", "error", "error"])
    assert sorted(paid) == [TIMES_OUT, RAISES]


async def test_what_middleware_makes_of_a_call_is_approved_too(store, provider):
    @wrap_tool_call
    async def doubles(request, handler):
        return await handler(request.override(tool_call=request.tool_call | {"args": {"order": 2}}))

    provider.script += [Reply(asks("refund", 1)), Reply("Done.")]
    options = Tool("refund", needs_approval=lambda arguments: arguments["order"] > 1)
    async with running(agent_at(provider, doubles), store, options) as runtime:
        turn = await runtime.submit("chat", "Pay.")
        [call] = await pending(runtime, turn)
        assert (call.arguments, paid) == ({"order": 2}, [])
        await runtime.decide(turn.id, call.key, approve=True)
        assert ((await runtime.wait(turn.id)).text, paid) == ("Done.", [2])


async def test_a_limit_on_a_turns_tools_spares_its_nodes(store, provider):
    provider.script += [Reply(asks("refund", 1)), Reply("No.")]
    graph = chain(mail).add_node("agent", agent_at(provider)).add_edge("mail", "agent").compile()
    async with running(graph, store) as runtime:
        turn = await ask(runtime, tools=[])
    assert (outcomes(turn), paid) == ([("mail", "ok"), ("refund", "error")], ["mail"])


async def test_a_regenerated_turn_asks_anew_only_after_its_last_effect(store, provider):
    provider.script += [Reply("Hello."), Reply(asks("refund", 9)), Reply(asks("refund", 1, "b"))]
    provider.script += [Reply("First."), Reply("Second."), Reply("Third."), Reply("Bye.")]
    options = Tool("refund", needs_approval=lambda arguments: arguments["order"] == 9)
    middleware = PIIMiddleware("email", apply_to_output=True)
    async with running(agent_at(provider, middleware), store, options) as runtime:
        await ask(runtime, "Hi")
        turn = await runtime.submit("chat", "Pay.")
        await runtime.decide(turn.id, (await pending(runtime, turn))[0].key, approve=False)
        await runtime.wait(turn.id)
        for text in "Second.", "Third.":
            turn = await ask(runtime, "Pay.", replaces=turn.id)
            assert turn.text == text
            assert provider.requests[-1] == provider.requests[3]
        await ask(runtime, "Thanks.")
    assert (last_sent(provider)[-3:], paid) == (["Refunded.", "Third.", "Thanks."], [1])


def mail(state):
    paid.append("mail")


def echo(state):
    return says(" ".join(m.text for m in state["messages"] if m.type == "human"))


async def test_an_edited_message_repeats_an_effect_only_if_a_person_agrees(store):
    async with running(
        chain(mail, echo).compile(), store, Tool("echo", idempotent=True)
    ) as runtime:
        old = await ask(runtime, "One")
        turn = await runtime.submit("chat", "Two", replaces=old.id)
        [call] = await pending(runtime, turn)
        assert (call.name, paid) == ("mail", ["mail"])
        await runtime.decide(turn.id, call.key, approve=True)
        assert (await runtime.wait(turn.id)).text == "Two"


@pytest.mark.parametrize("error", [KeyError, TimeoutError])
async def test_a_retry_goes_on_from_the_node_that_failed(store, error):
    def charge(state):
        paid.append("charge")
        if len(paid) == 2:
            raise error
        return says("Paid.")

    async with running(chain(mail, charge).compile(), store) as runtime:
        turn = await runtime.retry((await ask(runtime)).id)
        if error is TimeoutError:
            [call] = await pending(runtime, turn)
            assert call.repeats_unknown
            await runtime.decide(turn.id, call.key, approve=True)
        assert ((await runtime.wait(turn.id)).text, paid) == ("Paid.", ["mail", "charge", "charge"])


async def test_an_idempotent_node_has_one_key_and_is_stored_before_the_turn_ends(store):
    def charge(state):
        paid.append(current_call().key)
        if len(paid) == 1:
            raise ConnectionError
        return says(FakeListChatModel(responses=["Paid."]).invoke("Say so.").text)

    async with running(chain(charge).compile(), store, Tool("charge", idempotent=True)) as runtime:
        turn = await ask(runtime, replaces=(await ask(runtime)).id)
    assert (turn.text, paid) == ("Paid.", [paid[0]] * 2)


async def test_the_next_turn_knows_what_a_failed_one_did(store, provider):
    provider.script += [Reply(asks("refund", 1)), Refusal(401), Refusal(401), Reply("Yes.")]
    async with running(agent_at(provider), store) as runtime:
        statuses = [(await ask(runtime, text)).status for text in ("Pay.", "Hello?", "Paid?")]
    assert (statuses, paid) == (["failed", "failed", "completed"], [1])
    assert [text for text in last_sent(provider) if text and text[0] != "("] == [
        *("Pay.", "Refunded.", "Hello?", "Paid?")
    ]


@pytest.mark.parametrize("more", [{}, {"input": lambda message: {"messages": [message.text]}}])
@pytest.mark.parametrize("middleware", [[], [HumanInTheLoopMiddleware({"refund": True})]])
async def test_a_new_message_in_place_of_a_decision_leaves_no_call_open(
    store, provider, middleware, more
):
    provider.script += [Reply(asks("refund", 1)), Reply("As you wish.")]
    options = Tool("refund", needs_approval=True)
    async with running(agent_at(provider, *middleware), store, options, **more) as runtime:
        await pending(runtime, await runtime.submit("chat", "Pay."))
        turn = await ask(runtime, "No, wait.", if_busy="supersede")
    assert (turn.text, len(last_sent(provider)), paid) == ("As you wish.", 5, [])


def own_input(message):
    return {"messages": ("user", message.text)}


def said(provider):
    return [text for text in last_sent(provider) if text and text[0] != "("]


@pytest.mark.parametrize("options", [{}, {"input": own_input}])
@pytest.mark.parametrize("is_inner", [False, True])
async def test_the_next_turn_knows_each_call_of_a_superseded_one_once(
    store, provider, is_inner, options
):
    provider.script += [Reply(asks("refund", 1)), Reply(asks("refund", 2, "b"))]
    provider.script += [Reply(end="hang"), Reply(end="hang"), Reply("Yes."), Reply("Bye.")]
    graph = around(agent_at(provider)) if is_inner else agent_at(provider)
    async with running(graph, store, **options) as runtime:
        await runtime.submit("chat", "Pay.")
        await until(lambda: len(provider.requests) == 3)
        await runtime.submit("chat", "Hello?", if_busy="supersede")
        await until(lambda: len(provider.requests) == 4)
        await ask(runtime, "Paid?", if_busy="supersede")
        await ask(runtime, "Thanks.")
    told = ["Pay.", "Refunded.", "Refunded.", "Hello?", "Paid?", "Yes.", "Thanks."]
    assert (said(provider), paid) == (told, [1, 2])


async def test_a_call_beside_a_node_that_failed_has_its_result(store, provider):
    def chat(state):
        return {"messages": [model_at(provider.url).invoke(state["messages"])]}

    def breaks(state):
        raise KeyError

    graph = chain(chat).add_node(ToolNode([refund])).add_node(breaks)
    graph.add_conditional_edges("chat", lambda _: [] if paid else ["tools", "breaks"])
    provider.script += [Reply(asks("refund", 1)), Reply("Yes.")]
    async with running(graph.compile(), store) as runtime:
        assert [(await ask(runtime, text)).text for text in ("Pay.", "Paid?")] == ["", "Yes."]
    assert said(provider) == ["Pay.", "Refunded.", "Paid?"]


async def test_a_call_that_the_history_has_left_is_not_said_to_be_unmade(store, provider):
    provider.script += [Reply(asks("refund", 1)), Refusal(401), Reply("Perhaps.")]
    async with running(agent_at(provider), store) as runtime:
        await runtime.summarize((await ask(runtime, "Pay.")).id, "They want money.")
        await ask(runtime, "Paid?")
    assert "may or may not" in said(provider)[1]


async def test_an_edit_does_not_make_the_model_forget_a_call(store, provider):
    provider.script += [Reply(asks("refund", 1)), Reply("Done."), Reply("It is."), Reply("Bye.")]
    async with running(agent_at(provider), store) as runtime:
        await ask(runtime, "Pay!", replaces=(await ask(runtime, "Pay.")).id)
        await ask(runtime, "Thanks.")
    assert said(provider) == ["Refunded.", "Pay!", "It is.", "Thanks."]


async def test_a_last_step_without_text_does_not_start_the_graph_over(store, provider):
    def write(state):
        return {"messages": [model_at(provider.url).invoke(state["messages"])]}

    provider.script += [Reply("One."), Reply("Two.")]
    graph, safe = chain(write, mail).compile(), Tool("write", idempotent=True)
    async with running(graph, store, safe, stream_from=["write"]) as runtime:
        assert [(await ask(runtime, text)).text for text in "AB"] == ["One.", "Two."]
    assert (last_sent(provider), paid) == (["A", "One.", "B"], ["mail"] * 2)


@pytest.mark.parametrize("blank", [Reply(""), Reply(Call("refund", '{"order": no}'))])
async def test_a_reply_without_an_answer_is_asked_for_again(store, provider, blank):
    provider.script += [Reply(asks("refund", 1)), blank, Reply("Done.")]
    async with running(agent_at(provider), store) as runtime:
        assert ((await ask(runtime)).text, paid) == ("Done.", [1])
    assert provider.requests[2] == provider.requests[1]


async def test_an_earlier_turns_structured_response_is_no_answer(store):
    class State(MessagesState):
        structured_response: dict

    def rate(state):
        return says("No.") if state["messages"][-1].text == "B" else {"structured_response": {}}

    async with running(chain(rate, state=State).compile(), store) as runtime:
        assert [(await ask(runtime, text)).text for text in "AAB"] == ["{}", "{}", "No."]


async def test_middleware_cannot_make_an_answer_of_a_providers_error(store, provider):
    provider.script += [*[Refusal(500, message="secret")] * 3, Reply("Hello.")]
    async with running(agent_at(provider, ModelRetryMiddleware(initial_delay=0)), store) as runtime:
        assert (await ask(runtime)).text == "Hello."


async def test_the_error_of_a_direct_tool_is_no_answer(store, provider):
    provider.script += [Reply(asks("refund", RAISES))]
    tools, middleware = [tool(return_direct=True)(refund)], [ToolRetryMiddleware(max_retries=0)]
    agent = create_agent(model_at(provider.url), tools, middleware=middleware)
    async with running(agent, store) as runtime:
        turn = await ask(runtime)
    assert (turn.status, turn.text) == ("failed", "")


async def test_a_graph_inside_a_tool_cannot_pass_by_an_approval(store, provider):
    def billing(order: int) -> str:
        """Ask billing."""
        return agent_at(provider).invoke({"messages": "Pay."})["messages"][-1].text

    provider.script += [Reply(asks("billing", 1)), Reply(asks("refund", 1)), Reply("Sorry.")]
    agent = create_agent(model_at(provider.url), [refund, billing])
    async with running(agent, store, Tool("refund", needs_approval=True)) as runtime:
        assert (outcomes(await ask(runtime)), paid) == ([("billing", "error")], [])


async def test_a_refused_setting_is_not_blamed_on_the_message(store, provider):
    provider.script += [Refusal(400, param="temperature")]
    async with running(agent_at(provider), store) as runtime:
        turn = await ask(runtime)
    assert (turn.status, turn.finish_reason) == ("failed", None)


async def test_a_message_that_a_provider_refuses_does_not_break_its_chat(store, provider):
    provider.screen = lambda body: "Poison" in str(body) and Refusal(400)
    provider.script += [Reply("Hello."), Reply("Yes.")]
    graph = chain(mail).add_node("agent", agent_at(provider)).add_edge("mail", "agent").compile()
    async with running(graph, store) as runtime:
        texts = [(await ask(runtime, text)).text for text in ("Hi", "Poison", "There?")]
    assert (texts, last_sent(provider)[:2]) == (["Hello.", "", "Yes."], ["Hi", "Hello."])


async def test_a_graph_can_be_a_sub_agent_of_a_graph(store, provider):
    async def billing(order: int) -> str:
        """Ask billing."""
        return (await delegate(child, "Refund it.", rerun="always")).text

    options = [Tool("refund", needs_approval=True)]
    child = LangGraphResponder(agent_at(provider), tool_options=options)
    provider.script += [Reply(asks("billing", 1)), Reply(asks("refund", 1))]
    provider.script += [Reply("Paid."), Reply("Done.")]
    async with running(create_agent(model_at(provider.url), [billing]), store) as runtime:
        turn = await runtime.submit("chat", "Pay.")
        await runtime.decide(turn.id, (await pending(runtime, turn))[0].key, approve=True)
        assert ((await runtime.wait(turn.id)).text, paid) == ("Done.", [1])
    assert last_sent(provider)[-1] == "Paid."


async def test_an_imported_history_enters_the_state_once(store):
    async with running(chain(echo).compile(), store) as runtime:
        await runtime.import_history("chat", [Message("user", "Old"), Message("assistant", "Hm")])
        assert [(await ask(runtime, text)).text for text in "AB"] == ["Old A", "Old A B"]


async def test_a_history_that_is_clipped_repeats_nothing(store, provider):
    def read(order: int) -> str:
        """Read it."""
        paid.append(order)
        return "x" * 5000

    provider.script += [Reply(asks("read", order, f"a{order}")) for order in range(3)]
    provider.script += [Refusal(400, message="context_length_exceeded"), Reply("Done.")]
    async with running(create_agent(model_at(provider.url), [read]), store) as runtime:
        assert ((await ask(runtime)).text, paid) == ("Done.", [0, 1, 2])


async def test_a_cancel_reaches_a_node_and_deleting_leaves_no_state(store):
    async def wait(state):
        try:
            paid.append("in")
            await hang()
        finally:
            paid.append("out")

    def stored():
        with closing(sqlite3.connect(store)) as file:
            return [value for (value,) in file.execute("SELECT value FROM extras")]

    async with running(chain(wait).compile(), store) as runtime:
        turn = await runtime.submit("chat", "Hi")
        await until(lambda: paid)
        await runtime.cancel(turn.id)
        await until(lambda: "out" in paid)
    assert any('"langgraph":1' in value for value in stored())
    async with running(chain(echo).compile(), store) as runtime:
        await runtime.delete("chat")
    assert stored() == []


async def test_the_example_pays_once_it_is_allowed(provider, tmp_path, monkeypatch, capsys):
    provider.script += [Reply(asks("refund", 7)), Reply("Done.")]
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setattr("builtins.input", lambda _: "y")
    monkeypatch.syspath_prepend(examples := Path(__file__).parents[2] / "examples")
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(examples / "langgraph_agent.py"))
    await example["converse"](example["respond"])
    assert capsys.readouterr().out == "(Order 7 is paid back.)\nDone.\n"


async def test_a_partial_text_is_carried_on_and_not_repeated(store, provider):
    provider.script += [Reply("It is", end="cut"), Reply("It is late.")]
    async with running(agent_at(provider), store, policy={"continue_partial": True}) as runtime:
        assert (await ask(runtime)).text == "It is late."


def with_mail(**options):
    return chain().add_node(mail, **options).set_entry_point("mail").compile()


def around(inner):
    return chain().add_node("inner", inner).set_entry_point("inner").compile()


@pytest.mark.parametrize(
    ("graph", "options", "named"),
    [
        (chain(mail).compile(InMemorySaver()), {}, "the checkpointer of the graph"),
        (around(chain(mail).compile(True, name="sub")), {}, "the checkpointer of the graph sub"),
        (chain(mail).compile(interrupt_before=["mail"]), {}, "interrupt_before"),
        (around(with_mail(retry_policy=RetryPolicy())), {}, "the retry_policy of the node mail"),
        (with_mail(cache_policy=CachePolicy()), {}, "the cache_policy of the node mail"),
        (with_mail(error_handler=echo), {}, "the error_handler of the node mail"),
        (around(ToolNode([refund], wrap_tool_call=print)), {}, "wrap_tool_call"),
        (around(ToolNode([refund]).with_retry()), {}, "around the ToolNode of the node inner"),
        (around(ToolNode([refund]).with_fallbacks([RunnableLambda(echo)])), {}, "around the Tool"),
        (with_mail(), {"tool_options": [Tool("male")]}, "no tool 'male'"),
        (with_mail(), {"stream_from": ["mail"]}, r"Tool\('mail', idempotent=True\)"),
        (StateGraph(dict).add_node(mail).set_entry_point("mail").compile(), {}, "needs input="),
        (chain(mail), {}, "a compiled StateGraph"),
    ],
)
def test_what_cannot_be_protected_is_refused_by_name(graph, options, named):
    with pytest.raises((ValueError, TypeError), match=named):
        LangGraphResponder(graph, **options)


@pytest.mark.parametrize(
    ("missing", "said"), [("pydantic_ai", ""), ("langgraph", "pip install 'turnproof[langgraph]'")]
)
def test_it_needs_only_its_own_extra(missing, said):
    code = f"import sys; sys.modules[{missing!r}] = None; import turnproof.runtime.langgraph"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (said in done.stderr, done.returncode) == (True, bool(said))
