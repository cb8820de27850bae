"""Pages of the history, imported turns, files, and the ids of retried messages."""

from base64 import b64encode

from harness import Model
from serving import body, served, texts, user

from turnproof.runtime import Attachment, Finish, Message
from turnproof.runtime.limits import ATTACHMENT_BYTES, ATTACHMENTS

REGENERATE = {"trigger": "regenerate-message"}


async def test_pages_make_up_the_history_and_bad_ones_are_refused(store):
    async with served(Model(), store) as http:
        for number in range(3):
            await http.say(id=f"m{number}")
        whole, foreign = await http.history(), await http.say(chat="other", id="x")

        async def page(**query):
            return await http.get("/api/chat/c/messages", params=query)

        assert (await page(limit=2)).json() == whole[2:]
        for message in whole[4:]:
            assert (await page(limit=1, before=message["id"])).json() == whole[2:4]
            assert (await page(before=message["id"])).json() == whole[:4]
        assert (await page(limit=10**17, before="m0")).json() == []
        for limit in "", 0, -1, 1.5, "²", "9" * 5_000:
            assert (await page(limit=limit)).status_code == 400
        for before in "", "x", "\0", "a" * 5_000, foreign.id:
            assert (await page(before=before)).status_code == 400


async def test_imported_turns_show_only_what_was_said(store):
    files = [Attachment(b"hi", "text/plain")]
    imported = [Message("system", "Be kind"), Message("assistant", "Welcome")]
    imported += [Message("user", "See", attachments=files, metadata=[1])]
    async with served(model := Model(), store) as http:
        await http.runtime.import_history("c", imported)
        greeting, asked = await http.history()
        assert (greeting["role"], texts([greeting, asked])) == ("assistant", ["Welcome", "See"])
        assert (asked["parts"][0]["url"], asked["metadata"]) == ("data:text/plain;base64,aGk=", [1])
        assert (await http.get("/api/chat/c/stream")).status_code == 204
        last = (await http.history())[-1]["id"]
        assert (await http.chat({"id": "c", "messageId": last} | REGENERATE)).text == "Hello"
        assert (await http.history())[:2] == [greeting, asked]
    assert model.requests[0].messages == imported


async def test_a_turn_retried_in_python_keeps_its_messages_id(store):
    async with served(Model(*[[ValueError()]] * 3, ["One"], ["Two"]), store) as http:
        turn = await http.runtime.submit("c", "Hi")
        message = (await http.history())[0]
        for _ in range(2):
            turn = await http.runtime.retry((await http.runtime.wait(turn.id)).id)
            assert (await http.history())[0] == message
        await http.runtime.wait(turn.id)
        for _ in range(2):
            assert (
                await http.say(messages=[message], messageId=turn.id, **REGENERATE)
            ).text == "One"
        assert (await http.say(messages=[message], **REGENERATE)).text == "Two"
        assert (await http.history())[:-1] == [message]


async def test_only_a_body_without_a_trigger_retries_by_being_sent_again(store):
    async with served(model := Model([ValueError()], ["One", Finish("odd")]), store) as http:
        assert (await http.say()).id == (await http.say()).id
        for _ in range(2):
            reply = await http.chat({"id": "c", "message": user()})
            assert (reply.text, reply.chunks[-1]["finishReason"]) == ("One", "other")
    assert len(model.requests) == 2


async def test_files_past_a_limit_are_a_413(store):
    def files(count, size):
        url = f"data:a/b;base64,{b64encode(bytes(size)).decode()}"
        return body(messages=[user() | {"parts": [{"type": "file", "url": url}] * count}])

    async with served(Model(), store) as http:
        for value in files(2, ATTACHMENT_BYTES // 2 + 1), files(ATTACHMENTS + 1, 1):
            refused = await http.post_json(value)
            assert (refused.status_code, "the limit is" in refused.text) == (413, True)
        assert await http.history() == []
