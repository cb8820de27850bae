"""A request that comes late or twice changes nothing newer, and brings no deleted chat back."""

import pytest
from harness import HANG, Model, Spy, call, reaches
from serving import body, served, texts, user

REGENERATE = "regenerate-message"


def edit(text, **fields):
    return body(text, messageId="m1", **fields)


@pytest.mark.parametrize("later", [0, 3])
@pytest.mark.parametrize(
    "old",
    [edit("A"), edit("B"), body("A"), body("B", trigger=REGENERATE), edit("B", trigger=REGENERATE)],
    ids=["resent first", "edit", "first", "regeneration", "named regeneration"],
)
async def test_an_old_text_does_not_come_back(store, old, later):
    async with served(Model(), store) as http:
        for request in body("A"), edit("B"), edit("C"), *(body(id=f"n{n}") for n in range(later)):
            await http.chat(request)
        before = await http.history()
        assert (await http.post_json(old)).status_code == 409
        assert await http.history() == before


async def test_a_client_that_has_seen_the_last_reply_may_go_back_to_one(store):
    async with served(Model(), store) as http:
        first = await http.say("A")
        second = await http.chat(edit("B"))
        assert (await http.post_json(edit("New", lastSeenId=first.id))).status_code == 409
        back = edit("A", lastSeenId=second.id)
        assert (await http.chat(back)).id == (await http.chat(back)).id
        assert texts(await http.history()) == ["A", "Hello"]


@pytest.mark.parametrize("named", ["message", "reply", "nothing"])
async def test_a_regeneration_that_comes_again_spares_what_has_followed(store, named):
    async with served(Model(), store) as http:
        target = {"message": "m1", "reply": (await http.say()).id, "nothing": None}[named]
        again = {"id": "c", "trigger": REGENERATE, "messageId": target}
        await http.post_json(again)
        await http.say("More", "m2")
        before = await http.history()
        await http.post_json(again)
        assert await http.history() == before


async def test_a_repeat_does_not_undo_a_stop(store):
    async with served(model := Model(["Hel", HANG]), store) as http:
        async with http.reading(bare := {"id": "c", "message": user()}) as read:
            await read("Hel")
            await http.post("/api/chat/c/cancel?message=m1", json={"read": {"m1": "Hel"}})
        assert ((await http.chat(bare)).statuses[-1], len(model.requests)) == ("cancelled", 1)


async def test_nothing_of_a_deleted_chat_brings_it_back(store):
    refund = Spy("refund")
    async with served(Model([call("refund")], ["Paid"]), store, tools=[refund]) as http:
        reply = await http.say()
        keyless = await reaches(http.runtime, await http.runtime.submit("c", "Hi"), text="Paid")
        await http.delete("/api/chat/c")
        for late, status in [
            (body(), 410),
            (edit("Other"), 410),
            (body(trigger=REGENERATE), 410),
            (body(id=f"{keyless.id}-user", trigger=REGENERATE), 409),
            ({"id": "c", "trigger": REGENERATE, "messageId": reply.id}, 404),
            (body("And?", "m2", lastSeenId=reply.id), 409),
            (body(messages=[user(), user("And?", "m2")]), 409),
        ]:
            assert (await http.post_json(late)).status_code == status, late
        assert (await http.history(), len(refund.runs)) == ([], 1)
        assert (await http.say("Afresh", "m3")).text == "Paid"


async def test_a_deletion_that_names_a_message_spares_a_chat_that_has_begun_anew(store):
    async with served(Model(), store) as http:
        url = f"/api/chat/c?lastSeenId={(await http.say()).id}"
        assert [(await http.delete(url)).json()["deleted"] for _ in range(2)] == [1, 0]
        await http.say("Afresh", "m2")
        assert (await http.delete(url)).status_code == 409
        assert texts(await http.history()) == ["Afresh", "Hello"]
