"""`turns`, `conversations` and `delete_by_prefix`."""

import asyncio
import random
from functools import partial
from itertools import product

import pytest
from bulk import PAGES, START_MS, fill, typical, work_of
from controlled import Process, client, controlled
from harness import HANG, Model, Spy, ask, by_message, call, reaches

from turnproof.runtime import Message, NotFound, Runtime, TooLarge
from turnproof.runtime.commit import deleter
from turnproof.runtime.commit.deleting import delete
from turnproof.runtime.read.backlog import backlog
from turnproof.runtime.replay import verify_store
from turnproof.runtime.store import listing, store_at
from turnproof.runtime.store.listing import NEWEST, Listing

ODD = ["a%", "a_", "ab", "a\0", "a\0b", "A", "a\\", "é", "éa", "ê", "\U0010ffff", "\ud800", "a'?1"]
MANY_AND_NONE_NEW = (
    "prefix of old turns",
    "common status, old prefix",
    "both common, never together",
)


def web(store):
    return Runtime(None, store=store, worker=False)


async def every(page, cursor, **filters):
    found = []
    while more := await page(after=(found and getattr(found[-1], cursor)) or None, **filters):
        found += more
    return found


@controlled
async def test_turns_are_listed_newest_first_as_get_gives_them(store):
    model = by_message(
        Model(), bad=Model([ValueError()]), slow=Model(["Hel", HANG]), tool=Model([call("pay")])
    )
    async with Process(
        model, store, tools=[Spy("pay", needs_approval=True)], drain_ms=0
    ) as runtime:
        turns = [await ask(runtime, context=[1]), await ask(runtime, "bad")]
        turns.append(await reaches(runtime, await runtime.submit("b", "slow"), text="Hel"))
        turns.append(await reaches(runtime, await runtime.submit("c", "tool"), status="waiting"))
        turns.append(await runtime.submit("b", "behind"))
        assert await runtime.turns() == turns[::-1]
        for turn in turns:
            assert await runtime.turns(status=turn.status) == [turn]
            assert await runtime.turns(status=turn.status, prefix=turn.conversation) == [turn]
        assert await runtime.turns(status="cancelled") == []


async def test_a_prefix_is_plain_text_and_one_commits_turns_keep_their_order(store):
    async with web(store) as runtime:
        await asyncio.gather(*(runtime.submit(name, "Hi") for name in ODD))
        for prefix in (*ODD, "a", "", "%", "_"):
            expected = [name for name in reversed(ODD) if name.startswith(prefix)]
            assert [turn.conversation for turn in await runtime.turns(prefix=prefix)] == expected
            assert [each.id for each in await runtime.conversations(prefix=prefix)] == expected


async def test_pages_hold_what_a_plain_filter_finds(store, monkeypatch):
    monkeypatch.setattr(listing, "FEW", 3)
    monkeypatch.setattr(listing, "SORTED_FOR_ONE_WALKED", 1)
    chance, at_ms, made = random.Random(1), START_MS, []
    for _ in range(200):
        at_ms += chance.choice([0] * 30 + [900] * 9 + [10**5, 10**6, 10**7, 10**9])
        name = "".join(chance.choices("ab", [4, 1], k=6))
        made.append((at_ms, name, chance.choice(["completed"] * 4 + ["failed", "waiting"])))
    await fill(store, made)
    async with web(store) as runtime:
        turns = await runtime.turns(limit=10**30)
        assert [(t.conversation, t.status) for t in turns] == [each[1:] for each in made[::-1]]
        latest = {turn.conversation: turn.id for turn in reversed(turns)}.values()
        for status, prefix in product([None, "completed", "waiting"], ["", "a", "ab", "bbb"]):
            wanted = {"status": status, "prefix": prefix, "limit": 23 if len(prefix) < 2 else 5}
            ids = [
                turn.id
                for turn in turns
                if status in (None, turn.status) and turn.conversation.startswith(prefix)
            ]
            assert [turn.id for turn in await every(runtime.turns, "id", **wanted)] == ids
            chats = await every(runtime.conversations, "turn_id", **wanted)
            assert [chat.turn_id for chat in chats] == [each for each in ids if each in latest]


async def test_a_page_costs_more_in_a_larger_store_only_if_its_prefix_has_more_turns(new_store):
    async def costs(turns):
        await fill(location := new_store(), typical(turns))
        await (store := store_at(location)).open()
        found = {}
        for (name, filters), page in product(PAGES.items(), (Listing.turns, Listing.latest_turns)):

            def read(tx, page=page, filters=filters):
                return page(Listing(tx, **filters), NEWEST, 10)

            found[name, page.__name__] = await store.read(partial(work_of, read))
        found["metrics"] = await store.read(partial(work_of, backlog))
        await store.close()
        return found

    small, large = await costs(1_000), await costs(8_000)
    usual = max(cost for key, cost in small.items() if key[0] not in MANY_AND_NONE_NEW)
    most = {key: 12 * small[key] if key[0] in MANY_AND_NONE_NEW else 2 * usual for key in small}
    assert {key: cost for key, cost in large.items() if cost > most[key]} == {}


@controlled
async def test_conversations_come_by_latest_activity_with_their_first_message(store):
    async with Process(Model(), store) as runtime:
        await runtime.import_history("old", [Message("system", "Secret"), Message("user", "Mine")])
        await ask(runtime, " First\n line ", "chat")
        typo = await ask(runtime, "Typo", "edited")
        await ask(runtime, "a" + "🎉" * 200, "edited", replaces=typo.id)
        await ask(runtime, "", "blank")
        last = await ask(runtime, "Second", "chat")
        chats = await runtime.conversations()
        assert [(chat.id, chat.title) for chat in chats] == [
            ("chat", "First line"),
            ("blank", ""),
            ("edited", "a" + "🎉" * 99),
            ("old", "Mine"),
        ]
        accepted_at_ms = (await runtime.record(last)).accepted_at_ms
        assert (chats[0].turn_id, chats[0].active_at_ms) == (last.id, accepted_at_ms)


@controlled
async def test_paging_goes_on_after_a_turn_that_was_deleted(store):
    async with client(store) as runtime:
        first, gone, _ = [await runtime.submit(name, "Hi") for name in "abc"]
        await runtime.delete("b")
        assert await runtime.turns(after=gone.id) == [first]
        assert [chat.id for chat in await runtime.conversations(after=gone.id)] == ["a"]
        assert [chat.id for chat in await runtime.conversations()] == ["c", "a"]


async def test_bad_arguments_are_named(tmp_path):
    async with web(tmp_path / "turns.db") as runtime:
        for error, arguments in [
            (ValueError, {"status": "streaming"}),
            (ValueError, {"limit": 0}),
            (TypeError, {"prefix": b"a"}),
            (TooLarge, {"prefix": "a" * 2_000}),
            (NotFound, {"after": "chat"}),
        ]:
            with pytest.raises(error, match=next(iter(arguments))):
                await runtime.turns(**arguments)
        for prefix in "", None:
            with pytest.raises((ValueError, TypeError), match="prefix"):
                await runtime.delete_by_prefix(prefix)


@controlled
async def test_deleting_by_prefix_takes_short_writes_and_spares_the_rest(store, monkeypatch):
    monkeypatch.setattr(deleter, "TURNS_AT_ONCE", 2)
    monkeypatch.setattr(deleter, "CONVERSATIONS_AT_ONCE", 2)
    async with Process(by_message(Model(), slow=Model([HANG])), store) as runtime:
        for name in ["u_1/a"] * 5 + ["u_1/b", "u_1/c", "u_1", "ux1/a"]:
            await ask(runtime, conversation=name)
        await reaches(runtime, await runtime.submit("u_1/a", "slow"), status="running")
        writes = []
        runtime.store.fault = lambda: writes.append(1)
        assert await runtime.delete_by_prefix("u_1/") == 8
        assert len(writes) >= 3
        assert [turn.conversation for turn in await runtime.turns()] == ["ux1/a", "u_1"]
        assert await runtime.delete_by_prefix("u_1/") == 0


async def test_a_message_that_shares_a_commit_with_part_of_a_deletion_comes_last(store):
    async with web(store) as runtime:
        for text in "one", "two":
            await runtime.submit("chat", text)
        part = runtime._change_conversation("chat", partial(delete, most=1))
        await asyncio.gather(part, runtime.submit("chat", "three"))
        assert [each.question for each in await runtime.exchanges("chat")] == ["two", "three"]
    assert await verify_store(store) == []
