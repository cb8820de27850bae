"""A real replica is promoted in the middle of a reply and of a refund."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from cluster import Cluster, Replica
from harness import Model, Spy, ask, by_message, call, frames_of, reaches, until

from turnproof.runtime import Policy, Runtime
from turnproof.runtime.replay import verify_store
from turnproof.runtime.transcript.text import fold


@pytest.fixture
def servers(cluster):
    """It asks for `cluster` only to be skipped without PostgreSQL."""
    with Cluster(fsync="off") as primary, Replica(primary) as replica:
        yield primary, replica


@pytest.mark.parametrize("lags", [False, True], ids=["synchronous", "asynchronous"])
async def test_no_text_is_garbled_and_no_effect_repeated(servers, lags):
    primary, replica = servers
    hosts = f"127.0.0.1:{primary.port},127.0.0.1:{replica.port}"
    store = f"postgresql://turnproof@{hosts}/postgres?target_session_attrs=read-write"
    lagging, promoted, refund = asyncio.Event(), asyncio.Event(), Spy("refund")
    count = Model(["1 ", lagging, "2 ", promoted, "3 "], ["One, two, three."])
    pay = Model([lagging, call("refund")], ["Paid.", promoted], [call("refund")], ["Unsure."])
    send, mail = Model(*[[call("mail")], ["Sent."]] * 2), Spy("mail")
    options = {"store": store, "policy": Policy(retry_delay_ms=0)}

    def streaming():
        return primary.sql(
            "SELECT sync_state, flush_lsn >= pg_current_wal_lsn() FROM pg_stat_replication"
        )

    async with AsyncExitStack() as stack:
        worker = Runtime(
            by_message(count=count, pay=pay, mail=send), tools=[refund, mail], **options
        )
        runtime = await stack.enter_async_context(worker)
        web = await stack.enter_async_context(Runtime(None, worker=False, **options))
        counting, paying = [await runtime.submit(name, name) for name in ("count", "pay")]
        readers = [asyncio.create_task(frames_of(each, counting)) for each in (runtime, web)]
        await reaches(web, counting, text="1 ")
        primary.set("synchronous_standby_names", "" if lags else "*")
        await until(lambda: streaming() == [("async" if lags else "sync", True)])
        if lags:
            replica.set("primary_conninfo", "")
            await until(lambda: not streaming())
        await ask(web, "mail", "mail", key="lost")
        lagging.set()
        await reaches(web, paying, text="Paid.")
        await reaches(web, counting, text="1 2 ")
        away = web.follow(counting.id)  # a reader that is gone during the failover
        read = [await anext(away) for _ in range(3)]
        await away.aclose()

        await asyncio.to_thread(primary.stop)
        await asyncio.to_thread(replica.sql, "SELECT pg_promote()")
        promoted.set()
        seen = [
            *await asyncio.gather(*readers),
            read + await frames_of(web, counting, read[-1].seq),
        ]
        whole = "One, two, three." if lags else "1 2 3 "
        assert {*map(fold, seen), (await web.get(counting.id)).text} == {whole}
        assert lags or all(frame.kind != "reset" for frames in seen for frame in frames)
        paid = await web.wait(paying.id)
        resent = await ask(web, "mail", "mail", key="lost")  # accepted while the replica lagged
    assert (resent.calls[0].status, len(mail.runs)) == ("unknown" if lags else "ok", 1)
    assert (paid.text, paid.calls[0].status) == (
        ("Unsure.", "unknown") if lags else ("Paid.", "ok")
    )
    assert (len(refund.runs), await verify_store(store)) == (1, [])
