"""examples/support_service.py on PostgreSQL, through a deploy and a kill."""

import json

import psycopg
from cluster import url_at
from harness import PATIENCE_S, until
from provider import Provider
from provider_wires import INPUT_TOKENS, OUTPUT_TOKENS, Call, Reply
from serving import approval, body, example_under_uvicorn, texts

from turnproof.runtime import Runtime
from turnproof.runtime.replay import verify_store

AS_STAFF = {"authorization": "Bearer staff"}


def service(folder, database, provider):
    settings = {"OPENAI_BASE_URL": f"{provider.url}/v1", "OPENAI_API_KEY": "key"}
    settings |= {"CUSTOMERS": '{"customer": "ada"}', "STAFF": '{"staff": "bob"}'}
    return example_under_uvicorn(
        "support_service", folder, "customer", DATABASE_URL=database, **settings
    )


async def test_the_support_service_pays_one_refund_through_a_deploy_and_a_kill(cluster, tmp_path):
    def sql(query):
        with psycopg.connect(database) as db:
            return (cursor := db.execute(query)).description and cursor.fetchall()

    async def is_done():
        return texts(await http.history())[-1] == "All done."

    cluster.sql("CREATE DATABASE shop")
    database = url_at(cluster.port, "shop")
    async with Provider("responses") as provider:
        provider.script += [
            Reply("One moment.", Call("ask_billing", '{"task": "Refund 7"}', "a")),
            Reply(Call("refund", '{"order": 7}', "b")),
            Reply("Once it is approved."),
            Reply(end="hang"),
            Reply("Refunded."),
            Reply("All done."),
        ]
        async with service(tmp_path, database, provider) as (process, http):
            asked = await http.say("Refund order 7.")
            [key] = asked.approvals
            assert (await http.post_json(approval(asked.id, {key: True}))).status_code == 403
            process.terminate()
            process.wait(PATIENCE_S)

        async with service(tmp_path, database, provider) as (process, http):
            assert (await http.say("Mail me the receipt.", "m2")).text == "Once it is approved."
            assert (await http.get("/staff/approvals")).status_code == 401
            [pending] = (await http.get("/staff/approvals", headers=AS_STAFF)).json()
            assert (pending["customer"], pending["refund"]) == ("ada", {"order": 7})
            url = f"/staff/approvals/{asked.id}/{key}"
            assert (await http.post(url, json={"approve": True}, headers=AS_STAFF)).is_success
            await until(lambda: len(provider.requests) == 4)
            async with http.reading(body("To my new address.", "m3")) as read:
                await read("queued")

        async with service(tmp_path, database, provider) as (_, http):
            await until(is_done)
            async with Runtime(None, store=database, worker=False) as client:
                first = await client.get(asked.id)
            assert (first.reason, first.calls[1].decided_by) == ("steered", "bob")
            assert await verify_store(database) == []
            used = 5 * (INPUT_TOKENS + OUTPUT_TOKENS)
            await until(lambda: sql("SELECT sum(tokens) FROM spending") == [(used,)])

            sql("INSERT INTO spending VALUES ('last month', 'ada', 1000000)")
            refused = await http.say("One more thing.", "m4")
            assert "used up your plan" in refused.all("error", "errorText")[0]
            assert (await http.delete("/api/me")).is_success
            assert await http.history() == []
    assert sql("SELECT key, customer, order_number FROM refunds") == [(key, "ada", 7)]
    assert (provider.complaints, len(provider.requests)) == ([], 6)
    told = json.dumps(provider.requests[-1])
    assert all(text in told for text in ("Refunded.", "the receipt", "new address"))
