"""In Chromium: whatever the user asks of the page is carried out once, or shown as unsent."""

import json

import pytest
from browser import axe_violations
from chatting import Tab, browser_and_server, expect, no_chats_yet
from harness import HANG
from serving import FAIL, REFUND, approval, body, gate, scripts, user

ONE, TWO, THREE = (scripts([word]) for word in ("One", "Two", "Three"))
FOREVER = scripts(["Hel", HANG])
ASKING = scripts(["May I?", REFUND], ["Paid"])


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with browser_and_server(tmp_path_factory.mktemp("outbox")) as both:
        yield both


@pytest.fixture
def server(running):
    return running[1]


@pytest.fixture
def tab(running):
    with no_chats_yet(*running) as tab:
        yield tab


def waits(tab, count=1):
    expect(tab.unsent.filter(has_text="Not sent yet")).to_have_count(count)


def test_all_that_is_asked_of_a_dead_server_outlives_new_chats_and_the_tab(tab, server):
    links = {name: f"{server.url}/#{name}" for name in ("approved", "stopped")}
    tab.page.goto(f"{server.url}/health")  # so that it sends nothing itself
    closing = tab.another(links["stopped"])
    closing.say(ASKING)
    closing.is_("waiting")
    deciding = tab.another(links["approved"])
    deciding.say(ASKING)
    deciding.is_("waiting")

    server.kill()
    deciding.press("Approve")
    deciding.say(ONE)
    closing.press("Approve")
    closing.press("Stop")  # which takes the approval back
    waits(deciding, 2), waits(closing)
    closing.is_("reconnecting")
    closing.press("New chat")
    expect(closing.questions).to_have_count(0)
    for text in ONE, TWO:
        closing.say(text)
    waits(closing, 2)
    expect(closing.chats.filter(has_text="unsent")).to_have_count(3)
    assert axe_violations(closing.page) == []
    new = closing.page.url
    closing.page.close(), deciding.page.close()

    server.start()
    tab.open(server.url)  # a new chat, from which the others are sent
    expect(tab.chats).to_have_count(3)
    tab.page.goto(new)
    tab.shows([ONE, TWO], ["One", "Two"])
    tab.page.goto(links["approved"])
    tab.shows([ASKING, ONE], ["May I?", "Paid", "One"])
    tab.page.goto(links["stopped"])
    tab.is_("cancelled")
    assert len(server.log.read("refund")) == 1


def test_two_tabs_share_the_outbox_and_keep_its_order(tab, server):
    other = tab.another()
    with tab.cut_off():
        tab.say(ONE)
        expect(other.unsent).to_have_count(1)
        other.say(TWO)
        tab.page.reload()
        tab.say(THREE)
        waits(tab, 3), waits(other, 3)
    for each in tab, other:
        each.shows([ONE, TWO, THREE], ["One", "Two", "Three"])
    assert len(server.log.read("call")) == 3


def test_a_request_whose_answer_was_lost_counts_once(tab, server):
    def lose_the_first_answer(route):
        if len(met) > 1:
            return route.continue_()
        route.fetch()
        return route.abort()

    tab.say(ONE)
    tab.is_("completed")
    with tab.answering_posts(lose_the_first_answer) as met:
        with tab.page.expect_response(lambda response: response.request.method == "POST"):
            tab.press("Regenerate")
        tab.shows([ONE], ["One"])
    assert (len(met), len(server.log.read("call"))) == (2, 2)


def test_a_sign_in_page_in_the_servers_place_is_no_acknowledgement(tab):
    with tab.answering_posts(lambda route: route.fulfill(content_type="text/html", body="Hi")):
        tab.say(ONE)
        waits(tab)
    tab.shows([ONE], ["One"])


def test_a_stopped_message_stays_unsent_until_it_is_sent_again(tab):
    with tab.cut_off():
        tab.say(ONE)
        waits(tab)
        tab.press("Stop")
        waits(tab)  # the Stop, in case the message had arrived
    expect(tab.unsent).to_have_count(1)
    tab.page.reload()
    expect(tab.unsent).to_contain_text(f"{ONE}Not sent. You stopped it.")
    assert tab.stored() == []
    tab.press("Send again")
    tab.shows([ONE], ["One"])


def test_retry_stays_beside_refused_and_unsent_messages_and_goes_ahead_of_them(tab, server):
    tab.say(failing := scripts([FAIL]))
    tab.is_("failed")
    with tab.cut_off():
        tab.say(ONE)
        waits(tab)
        tab.press("Stop")
        tab.say(TWO)
        waits(tab, 2)
        tab.press("Retry")
        waits(tab, 3)
        expect(tab.button("Retry")).to_be_disabled()
    expect(tab.replies).to_have_text(["Two"])
    expect(tab.button("Regenerate")).to_be_enabled()
    tab.press("Discard")
    tab.shows([failing, TWO], ["Two"])
    assert len(server.log.read("call")) == 3


def test_a_refusal_names_no_id(tab, server):
    tab.say(ASKING)
    tab.is_("waiting")
    chat, reply = tab.page.url.partition("#")[2], tab.stored()[1]
    denial = approval(reply["id"], {reply["parts"][-1]["toolCallId"]: False}, chat)
    with tab.cut_off():
        tab.press("Approve")
        waits(tab)
        tab.page.request.post(f"{server.url}/api/chat", data=denial)
    expect(tab(".delivery")).to_have_text("Approval: Not sent. It was denied already.")
    tab.press("Dismiss")
    unforeseen = {"status": 409, "content_type": "text/plain", "body": f"turn {reply['id']} is odd"}
    with tab.answering_posts(lambda route: route.fulfill(**unforeseen)):
        tab.say(ONE)
        expect(tab(".delivery")).to_have_text("Not sent. The chat has moved on.")
    tab.press("Discard")


def test_a_late_stop_or_retry_harms_no_newer_message(tab, server):
    def say_elsewhere(text, id):
        chat = tab.page.url.partition("#")[2]
        tab.page.request.post(f"{server.url}/api/chat", data=body(text, id, chat))

    tab.say(first := scripts(["Hel", gate("late"), "lo"]))
    expect(tab.replies).to_have_text(["Hel"])
    with tab.cut_off():
        tab.press("Stop")
        waits(tab)
        (server.folder / "late").touch()
        say_elsewhere(ASKING, "elsewhere-1")
    tab.shows([first, ASKING], ["Hello", "May I?"])
    tab.is_("waiting")
    tab.press("Stop")
    tab.is_("cancelled")
    with tab.cut_off():
        tab.press("Retry")
        waits(tab)
        say_elsewhere(TWO, "elsewhere-2")
    expect(tab.unsent).to_contain_text("Retry: Not sent. The chat has moved on")
    tab.press("Dismiss")
    tab.shows([first, ASKING, TWO], ["Hello", "May I?", "Two"])


def drop_files(tab, *sizes):
    script = """(sizes) => {
        const dataTransfer = new DataTransfer();
        sizes.forEach((size, n) => dataTransfer.items.add(new File([new Uint8Array(size)], n)));
        document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    tab.page.evaluate(script, list(sizes))


def test_a_refused_message_is_kept_with_the_reason_and_holds_up_no_other(tab):
    drop_files(tab, 13_000_000)
    expect(tab.notice).to_have_text("0 is too large to send.")
    drop_files(tab, *[1] * 101)
    tab.say(ONE)
    expect(tab(".delivery")).to_contain_text("100")
    tab.say(TWO)
    expect(tab.replies).to_have_text(["Two"])
    tab.page.reload()
    tab.press("Edit")
    tab.press("Remove 100")
    expect(tab.unsent).to_have_count(1)
    tab.press("Send")
    tab.shows([TWO, ONE], ["Two", "One"])
    expect(tab(".user .file")).to_have_count(100)


@pytest.mark.thorough
def test_large_files_wait_in_the_outbox_or_are_refused(tab):
    drop_files(tab, 7_000_000, 7_000_000)
    tab.say(ONE)
    expect(tab.unsent).to_contain_text("Not sent. It is too large to send.")
    tab.press("Discard")
    with tab.cut_off():
        drop_files(tab, 9_000_000)
        tab.say(TWO)
        waits(tab)
        tab.page.reload()
    tab.shows([TWO], ["Two"])


def test_a_full_queue_is_shown_and_waited_out_and_a_stop_gets_past_it(tab):
    for text in FOREVER, ONE, TWO:
        tab.say(text)
        expect(tab.questions.last).to_have_text(text)
    tab.say(THREE)
    expect(tab.unsent).to_contain_text("Not sent yet. Too many of your messages are waiting.")
    tab(".assistant").get_by_role("button", name="Cancel").first.click()
    expect(tab.questions).to_have_text([FOREVER, ONE, TWO, THREE])
    assert [m["metadata"]["status"] for m in tab.stored()[1::2]] == [
        *("running", "cancelled", "queued", "queued")
    ]
    tab.press("Stop")
    expect(tab(".ending")).to_have_count(4)
    expect(tab.replies).to_have_text(["Hel"])  # none of the queued has started


FULL = "IDBObjectStore.prototype.put = () => { throw new DOMException('', 'QuotaExceededError') }"
OFF = """for (const name of ['indexedDB', 'sessionStorage']) Object.defineProperty(
    window, name, { get() { throw new DOMException('', 'SecurityError') } })"""


@pytest.mark.parametrize(
    "fault", [pytest.param(FULL, marks=pytest.mark.thorough), OFF], ids=["full", "off"]
)
def test_without_storage_it_says_so_and_still_sends(tab, server, fault):
    tab.page.goto(f"{server.url}/health")
    page = tab.page.context.new_page()
    page.add_init_script(fault)
    bare = Tab(page).open(server.url)
    with bare.cut_off():
        bare.say(ONE)
        expect(bare.unsent).to_contain_text("could not save it, so keep this tab open")
        with page.expect_event("dialog") as warning:
            page.close(run_before_unload=True)
        warning.value.dismiss()
    bare.shows([ONE], ["One"])


@pytest.mark.thorough
def test_what_one_caller_left_unsent_is_never_shown_or_sent_as_anothers(tab):
    tab.sign_in("first")
    tab.page.reload()
    with tab.cut_off():
        tab.say(ONE)
        waits(tab)
        tab.sign_in("second")
    expect(tab.unsent).to_contain_text("Somebody else has signed in")
    tab.page.reload()
    expect(tab("#hint")).to_be_visible()
    assert tab.stored() == []
    tab.sign_in("first")
    tab.page.reload()
    tab.shows([ONE], ["One"])


def test_a_message_that_the_first_release_left_unsent_is_sent(tab):
    chat = tab.page.url.partition("#")[2]
    asked = {"id": chat, "message": user(ONE), "trigger": "submit-message"}
    items = {chat: json.dumps({"url": "api/chat", "body": asked}), "sent": "null", "other": "{"}
    tab.page.evaluate("(items) => void Object.assign(sessionStorage, items)", items)
    tab.page.reload()
    tab.shows([ONE], ["One"])
    assert tab.page.evaluate("Object.keys(sessionStorage).sort()") == ["other", "sent"]


def test_a_stop_while_the_server_is_down_keeps_the_text_that_was_read(tab, server):
    tab.say(scripts(["What I had read", HANG], ["Something else", HANG]))
    expect(tab.replies).to_have_text(["What I had read"])
    with tab.cut_off():
        server.kill()
        tab.press("Stop")
        server.start()
        expect(tab.replies).to_have_text(["Something else"])
    tab.is_("cancelled")
    expect(tab.replies).to_have_text(["What I had read"])


def test_an_outbox_brings_no_deleted_chat_back(tab, server):
    tab.say(ONE)
    tab.shows([ONE], ["One"])
    with tab.cut_off():
        tab.say(TWO)
        waits(tab)
        tab.page.request.delete(tab.page.url.replace("#", "api/chat/"))
    expect(tab.unsent).to_contain_text("has been deleted")
    assert tab.stored() == []
    tab.press("Discard")
