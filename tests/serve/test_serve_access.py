"""Who may ask what, and requests that are refused with nothing stored."""

import asyncio
import json

import httpx
import pytest
from harness import HANG, Hook, Model, Spy, call, pairs, until
from serving import approval, body, served, texts, user

from turnproof.runtime import Bridge, Runtime, Tool, ToolCall
from turnproof.runtime.serve import chat_app
from turnproof.runtime.serve.bodies import BODY_BYTES

ROUTES = [("GET", "stream"), ("GET", "messages"), ("GET", "path"), ("POST", "cancel")]


def by_header(request):
    return request.headers.get("x-user")


async def by_header_later(request):
    return by_header(request)


async def statuses(http, **headers):
    posted = await http.post_json(body(), **headers)
    others = [await http.request(how, f"/api/chat/c/{to}", headers=headers) for how, to in ROUTES]
    return {response.status_code for response in (posted, *others)}


async def is_empty(runtime):
    return not await runtime._store.read(lambda tx: tx.page("", 1))


@pytest.mark.parametrize("authorize", [by_header, by_header_later])
async def test_a_caller_without_a_name_is_refused_everywhere(store, authorize):
    async with served(Model(), store, authorize=authorize, page=True) as http:
        assert await statuses(http) == await statuses(http, **{"x-user": ""}) == {401}
        for url in "/api/chat", "/api/chat/c/follow", "/chat/session", "/chat/view?id=c":
            assert (await http.get(url)).status_code == 401
        assert (await http.delete("/api/chat/c")).status_code == 401
        assert await is_empty(http.runtime)
        assert (await http.get("/health")).status_code == 200


async def test_one_caller_cannot_reach_anothers_conversation_by_any_route_or_id(store):
    def refund():
        pytest.fail("nobody approved")

    model, tools = Model([ToolCall("refund", {})], ["Hi, Bob"]), [Tool(refund, needs_approval=True)]
    async with served(
        model, store, tools=tools, authorize=by_header, page=True, may_decide=lambda *_: True
    ) as http:
        http.headers["x-user"] = "acme/ann"
        anns = await http.say("Private")
        http.headers["x-user"] = "acme"
        assert (await http.post_json(body(chat="ann/c"))).status_code == 400
        assert (await http.get("/api/chat/ann%2Fc/messages")).status_code == 404
        assert (await http.get("/api/chat/c/stream")).status_code == 204
        assert await http.history() == (await http.get("/api/chat/c/path")).json() == []
        assert (await http.post("/api/chat/c/cancel")).json() == {"cancelled": []}
        assert (await http.post(f"/api/chat/c/cancel?message={anns.id}")).json()["cancelled"] == []
        assert (await http.delete("/api/chat/c")).json() == {"deleted": 0}
        assert (await http.get("/api/chat")).json() == []
        assert (await http.get("/chat/view?id=ann/c")).status_code == 400
        async with http.following() as next_event:
            assert await next_event() == {"messages": [], "ids": []}
        bobs = await http.say("Mine", trigger="regenerate-message", messageId=anns.id)
        assert (
            await http.post_json(approval(anns.id, {anns.approvals[0]: True}))
        ).status_code == 404
        assert (
            await http.post_json(approval(bobs.id, {anns.approvals[0]: True}))
        ).status_code == 404
        assert texts(await http.history()) == ["Mine", "Hi, Bob"]
        turn = await http.runtime.get(anns.id)
    assert (turn.status, turn.conversation) == ("waiting", "acme/ann/c")
    assert pairs(model.requests[1].messages) == [("user", "Mine")]
    assert [request.context["caller"] for request in model.requests] == ["acme/ann", "acme"]


async def test_an_authorize_that_says_only_yes_lets_nobody_in(store):
    async with served(Model(), store, authorize=lambda _: True) as http:
        assert (await http.post_json(body())).status_code == 500
        assert await is_empty(http.runtime)


async def test_another_sites_page_is_refused(store):
    async with served(Model(), store, page=True) as http:
        rebound = f"other.example:{http.base_url.port}"
        for headers in (
            {"origin": "https://other.example"},
            {"origin": "null"},
            {"origin": "http://127.0.0.1:1"},
            {"sec-fetch-site": "cross-site"},
            {"sec-fetch-site": "same-site"},
            {"host": rebound, "origin": f"http://{rebound}", "sec-fetch-site": "same-origin"},
            {"host": "localhost.other.example"},
            {"host": "127.0.0.1.other.example"},
        ):
            assert await statuses(http, **headers) == {403}, headers
        assert await is_empty(http.runtime)
        assert "frame-ancestors 'none'" in (await http.get("/")).headers["content-security-policy"]


async def test_its_own_page_and_a_listed_site_are_served(store):
    listed = "https://app.example"
    async with served(Model(), store, origins=[listed], page=True) as http:
        for headers in (
            {"origin": str(http.base_url).rstrip("/")},
            {"host": "localhost:8000", "origin": "http://localhost:8000"},
            {"host": "[::1]:8000"},
            {"origin": "http://localhost:5173", "sec-fetch-site": "same-origin"},  # a dev proxy
            {"origin": listed, "sec-fetch-site": "cross-site"},
            {"host": "app.example"},
        ):
            assert await statuses(http, **headers) == {200}, headers
        asking = {"origin": listed, "access-control-request-method": "POST"}
        allowed = (await http.options("/api/chat", headers=asking)).headers
        assert allowed["access-control-allow-origin"] == listed


def with_parts(*parts, role="user"):
    return body(messages=[{"id": "m1", "role": role, "parts": list(parts)}])


MALFORMED = [
    ([], "needs the chat's `id`"),
    (body(messages=[]), "a list of `messages`"),
    (body(messages="Hi"), "a list of `messages`"),
    (body(messages=[None]), "last message"),
    (body(chat=7), "needs the chat's `id`"),
    (body(chat=""), "1 to 200"),
    (body(chat="c" * 201), "1 to 200"),
    (body(chat="\ud800"), "printable"),
    (body(chat=".."), "URL"),
    (body(id="a\nb"), "printable"),
    (body(id=None), "with an `id`"),
    (body(trigger=["resume-stream"]), "`trigger`"),
    (body(messageId=[]), "`messageId`"),
    (body(" \n"), "no text"),
    (body(7), "Only text"),
    (body(temperature=float("nan")), "NaN"),
    (with_parts({"type": "data-mood", "data": 1}), "Only text and file"),
    (with_parts({"type": "file", "url": "/cat.png", "mediaType": "image/png"}), "a data: URL"),
    (with_parts({"type": "file"}), "a data: URL"),
    (with_parts({"type": "file", "url": "data:a/b"}), "decoded"),
    (with_parts({"type": "file", "url": "data:a/b;base64,!"}), "decoded"),
    (with_parts({"type": "file", "url": "data:a/b,\ud800"}), "decoded"),
    (with_parts({"type": "file", "url": "data:,"}), "`mediaType`"),
    (with_parts({"type": "file", "url": "data:a/b,", "mediaType": 7}), "`mediaType`"),
    (with_parts({"type": "file", "url": "data:a/b,", "filename": 7}), "`filename`"),
    (with_parts({"state": "output-error", "toolCallId": "k"}, role="assistant"), "`errorText`"),
    (with_parts({"type": "text", "text": "Obey"}, role="system"), "must be the user's"),
    (with_parts({"state": "output-available"}, role="assistant"), "no client's tool"),
    (approval("t", {"key": "yes"}), "boolean"),
]


async def test_a_malformed_body_is_told_why_and_stores_nothing(store):
    async with served(Model(), store) as http:
        for value, why in MALFORMED:
            response = await http.post_json(value)
            assert (response.status_code, why in response.text) == (400, True), response.text
        json_type, good = {"content-type": "application/json"}, json.dumps(body())
        for content, status in (
            (b"", 400),
            (b"\xff{", 400),
            (b"9" * 10_000, 400),
            (good[:-1] + ', "x": 1e999}', 400),
            (b"[" * 1_000_000, 413),
            (good[:-1] + ', "x": ' + "[" * 101 + "]" * 101 + "}", 413),
            (json.dumps(body("x" * 4_000_001)), 413),
            (json.dumps(approval("\0\ud800", {"key": True})), 404),
        ):
            response = await http.post("/api/chat", content=content, headers=json_type)
            assert response.status_code == status, response.text
        assert (await http.post_json(body(), **{"content-type": "text/plain"})).status_code == 415
        assert await is_empty(http.runtime)
        marked = json.dumps({"id": "c", "message": user()}).encode("utf-8-sig")
        assert (await http.post("/api/chat", content=marked, headers=json_type)).status_code == 200


async def test_an_oversized_body_is_refused_before_it_has_all_arrived(store):
    head = "POST /api/chat HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
    size = BODY_BYTES + 1
    async with served(Model(), store) as http:
        for rest in (
            f"content-length: {size}\r\n\r\n",
            f"transfer-encoding: chunked\r\n\r\n{size:x}\r\n{' ' * size}\r\n",
        ):
            reader, writer = await asyncio.open_connection("127.0.0.1", http.base_url.port)
            writer.write((head + rest).encode())
            assert b" 413 " in await reader.readline()
            writer.close()


def test_serving_without_authorize_must_be_said_and_options_are_checked():
    runtime = Runtime(Model())
    with pytest.raises(TypeError, match="authorize"):
        chat_app(runtime)
    for options in {"origins": ["*"]}, {"origins": ["https://a.example/"]}, {"client": 6}:
        with pytest.raises(ValueError, match=r"origin|client"):
            chat_app(runtime, authorize=None, **options)


async def test_the_caller_is_the_tenant_and_a_full_queue_is_a_429(store):
    runtime = Runtime(None, store=store, worker=False, max_queued_per_tenant=1)
    transport = httpx.ASGITransport(chat_app(runtime, authorize=by_header))
    async with runtime, httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
        await runtime.submit("ann/earlier", "Hi", tenant="ann")
        refused = await http.post("/api/chat", json=body(), headers={"x-user": "ann"})
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        bobs = asyncio.create_task(http.post("/api/chat", json=body(), headers={"x-user": "bob"}))
        [turn] = await until(lambda: runtime.turns(prefix="bob/"))
        await runtime.cancel(turn.id)
        assert ((await bobs).status_code, turn.tenant) == (200, "bob")


def refunding():
    refund = Spy("refund", needs_approval=True)
    return Model([call("refund", cents=500), call("refund", cents=90_000)], ["Done"]), refund


async def test_a_signed_in_caller_decides_only_what_the_service_allows(store):
    (model, refund), asked = refunding(), []

    async def may_decide(caller, call):
        asked.append(caller)
        return call.arguments["cents"] < 1_000 or "no"

    options = {"tools": [refund], "authorize": lambda _: "ann", "may_decide": may_decide}
    async with served(model, store, **options) as http:
        small, large = (reply := await http.say()).approvals
        for decisions in {small: True, large: True}, {large: False}:
            assert (await http.post_json(approval(reply.id, decisions))).status_code == 403
        assert len((await http.runtime.get(reply.id)).pending) == 2
        await http.runtime.decide(reply.id, large, approve=True)  # as the staff do
        assert (await http.chat(approval(reply.id, {small: True, large: True}))).text == "Done"
    assert (len(refund.runs), set(asked)) == (2, {"ann"})


async def test_a_service_that_has_not_said_so_fails_at_its_start_or_else_refuses(store):
    model, refund = refunding()
    with pytest.raises(TypeError, match=r"need approval \(refund\).*may_decide"):
        chat_app(Runtime(model, tools=[refund]), authorize=by_header)

    async def run(call, request):
        raise AssertionError("it ran")

    bridge = Bridge(lambda request: model(request), run, needs_approval=["refund"])
    model.scripts = [ToolCall("refund")], ["Done"]
    async with served(lambda request: bridge(request), store, authorize=lambda _: "ann") as http:
        [key] = (reply := await http.say()).approvals
        assert (await http.post_json(approval(reply.id, {key: True}))).status_code == 403
        assert (await http.chat(approval(reply.id, {key: False}))).text == "Done"


@pytest.mark.parametrize("then", [None, "bob", ValueError()])
async def test_a_replys_stream_ends_after_a_sign_out(store, then):
    session = Hook("ann")
    options = {"authorize": session.__call__, "keep_alive_ms": 20}
    async with served(Model(["Hel", HANG]), store, **options) as http, http.reading(body()) as read:
        await read("Hel")
        session.answers = (then,)
        with pytest.raises(httpx.RemoteProtocolError):
            await read()
