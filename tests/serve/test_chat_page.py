"""In Chromium: the page shows what is stored, in every tab. test_chat_outbox.py has the rest."""

import base64
import json

import pytest
from browser import axe_violations
from chatting import LAPTOP, PHONE, browser_and_server, expect, no_chats_yet
from harness import HANG
from serving import (
    DROP,
    FAIL,
    FOR_STAFF,
    HURRY,
    REFUND,
    body,
    gate,
    scripted_process,
    scripts,
    server_process,
)

ONE, TWO = scripts(["One"]), scripts(["Two"])
ASKING = scripts(["May I?", REFUND], ["Over"])
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
MARKDOWN = f"""# Title

Some **bold** text, `code` and a [link](https://example.com/).

| Left | Right |
| --- | ---: |
| {"wide" * 40} | 1 |

```python
print("<b>{"long " * 40}</b>")
```
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with browser_and_server(tmp_path_factory.mktemp("page"), max_hold_ms=600_000) as both:
        yield both


@pytest.fixture
def server(running):
    return running[1]


@pytest.fixture
def tab(running):
    with no_chats_yet(*running) as tab:
        yield tab
    tab.page.set_viewport_size(LAPTOP)


def test_an_answer_survives_a_reload_and_a_killed_server_and_keeps_the_mark(tab, server):
    tab.say(text := scripts(["Hel", HANG], ["Ho", gate("on"), "la"]))
    expect(tab.replies).to_have_text("Hel")
    server.kill()
    tab.is_("reconnecting")
    server.start()
    expect(tab.replies).to_have_text("Ho")
    expect(tab("#path")).to_contain_text("crash · interrupt")
    expect(tab(".recovery")).to_have_text("Interrupted: the server died.")
    tab.page.reload()
    tab.is_("running")
    (server.folder / "on").touch()
    tab.shows([text], ["Hola"])
    expect(tab("#path b").last).to_have_text("completed")
    tab.say(ONE)
    tab.page.reload()
    tab.shows([text, ONE], ["Hola", "One"])
    expect(tab(".recovery")).to_have_text("Recovered: the server died.")


def test_two_tabs_on_two_processes_both_end_with_the_stored_history(tab, cluster, tmp_path):
    store, slow = next(cluster.empty_stores()), scripts(["Hel", gate("on"), "lo"])
    with scripted_process(tmp_path, store) as left, scripted_process(tmp_path, store) as right:
        tab.open(f"{left.url}/#shared")
        other = tab.another(f"{right.url}/#shared")
        tab.say(slow)
        expect(other.replies).to_have_text(["Hel"])
        other.say(TWO)
        for each in tab, other:
            each.shows([slow, TWO], ["Hel"])
            expect(each(".progress").last).to_contain_text("Queued.")
        (tmp_path / "on").touch()
        for each in tab, other:
            each.shows([slow, TWO], ["Hello", "Two"])
            each.is_("completed")
        other.say(ASKING)
        tab.press("Approve")
        other.shows([slow, TWO, ASKING], ["Hello", "Two", "May I?", "Over"])
        tab.press("New chat")  # these servers have no sign-in, so the browser keeps the list
        tab.say(ONE)
        tab.shows([ONE], ["One"])
        tab.page.reload()
        expect(tab.chats).to_contain_text([ONE, slow])
        tab.chats.last.click()
        tab.shows([slow, TWO, ASKING], ["Hello", "Two", "May I?", "Over"])
        other.press(f"Delete {slow}")
        other.press("Delete")
        tab.shows([], [])
        expect(tab.notice).to_have_text("This chat was deleted.")
        expect(tab.chats).to_have_count(1)
    assert len(left.log.read("refund")) == 1


def test_a_tab_out_of_sight_frees_its_connection_and_catches_up_later(tab):
    def set_hidden(hidden):
        script = """(value) => {
            Object.defineProperty(document, "hidden", { value, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }"""
        tab.page.evaluate(script, hidden)

    with tab.page.expect_event("requestfailed", lambda request: "chat/view" in request.url):
        set_hidden(True)
    tab.say(ONE)
    expect(tab.unsent).to_contain_text("Sent.")
    set_hidden(False)
    tab.shows([ONE], ["One"])


def test_a_stream_that_ends_in_good_order_is_followed_by_the_next(tab):
    ended = {"content_type": "text/event-stream", "body": "id: here\ndata: [DONE]\n\n"}
    tab.page.route("**/chat/view?*", lambda route: route.fulfill(**ended), times=1)
    with tab.page.expect_request(lambda request: request.headers.get("last-event-id") == "here"):
        tab.press("New chat")
    tab.say(ONE)
    tab.shows([ONE], ["One"])


def test_a_double_click_does_one_thing(tab):
    def click_slowly_twice(name):
        """The second click finds whatever has come to stand there."""
        tab.button(name).hover()
        tab.page.mouse.down(), tab.page.mouse.up()
        expect(tab.button("Retry")).to_be_enabled()
        tab.page.mouse.down(click_count=2), tab.page.mouse.up(click_count=2)
        tab.button("Retry").dispatch_event("click", {"detail": 2})

    tab.say(text := scripts(["Hel", HANG]))
    expect(tab.replies).to_have_text("Hel")
    with tab.answering_posts(lambda route: route.continue_()) as met:
        click_slowly_twice("Stop")
        tab.say(ONE)
        tab.shows([text, ONE], ["Hel", "One"])
    assert ["/cancel" in request.url for request in met] == [True, False]


def test_a_retry_keeps_showing_the_refund_that_was_paid(tab, server):
    tab.say(scripts(["May I?", REFUND], [FAIL]))
    tab.press("Approve")
    expect(tab(".ending")).to_contain_text("could not be finished")
    tab.press("Retry")
    expect(tab(".tool .badge")).to_have_text(["Done", "Needs your approval"])
    expect(tab(".tool").first).to_contain_text('{"refunded": 7}')
    expect(tab(".tool").first).to_contain_text("It was not run again.")
    assert len(server.log.read("refund")) == 1


def test_a_failed_reply_with_a_message_behind_it_can_be_asked_again(tab):
    kinds = {"a.gif": "image/gif", "b.pdf": "application/pdf"}
    files = [{"name": name, "mimeType": kind, "buffer": PIXEL} for name, kind in kinds.items()]
    tab("#picker").set_input_files(files)
    tab.say(text := scripts(["<b>", FAIL]))
    tab.is_("failed")
    expect(tab.button("Ask again")).to_have_count(0)
    tab.say(ONE)
    tab.shows([text, ONE], ["<b>", "One"])
    tab.press("Ask again")
    tab.shows([text, ONE, text], ["<b>", "One", "<b>"])
    first, _, again = tab.stored()[::2]
    assert again["parts"] == first["parts"]


def test_a_draft_stays_in_its_chat(tab):
    hold_reading = """() => {
        const read = FileReader.prototype.readAsDataURL;
        FileReader.prototype.readAsDataURL = function (file) {
            FileReader.prototype.readAsDataURL = read;
            window.finishReading = () => new Promise((resolve) => {
                this.addEventListener("loadend", resolve);
                read.call(this, file);
            });
        };
    }"""
    tab.box.fill(ONE)
    tab.page.evaluate(hold_reading)
    tab("#picker").set_input_files([{"name": "a.gif", "mimeType": "image/gif", "buffer": PIXEL}])
    tab.press("New chat")
    expect(tab.box).to_have_value("")
    expect(tab.button("Send")).to_be_enabled()
    tab.page.evaluate("finishReading()")
    expect(tab("#files li")).to_have_count(0)
    tab.box.fill(TWO)
    tab.page.go_back()
    expect(tab.box).to_have_value(ONE)
    expect(tab("#files li")).to_have_text(["a.gif"])
    tab.page.go_forward()
    expect(tab.box).to_have_value(TWO)


def test_each_way_that_an_approval_ends_reads_as_what_it_was(tab):
    tab.say(scripts([REFUND, REFUND], ["Over"]))
    tab.page.get_by_label("Reason for denying").last.fill("Wrong <b>order</b>")
    tab.button("Approve").first.click()
    expect(tab(".badge").first).to_have_text("Done")
    tab.press("Deny")  # what was typed has outlived the update
    tab.is_("completed")
    tab.say(scripts([HURRY], ["Late"]))
    expect(tab.replies.last).to_have_text("Late")
    tab.say(ASKING)
    tab.is_("waiting")
    tab.press("Stop")
    expect(tab(".badge")).to_have_text(["Done", "Denied", "Timed out", "Closed"])
    expect(tab(".detail")).to_have_text(
        [
            "Reason: Wrong <b>order</b>",
            "Nobody decided on this call in time, so it did not run.",
            "The reply ended before anybody decided. The call did not run.",
        ]
    )
    assert not tab.button("Approve").count()


def test_an_earlier_reply_waits_through_messages_and_a_stop_and_goes_on_when_approved(tab, server):
    tab.say(ASKING)
    tab.is_("waiting")
    tab.say(again := scripts([REFUND], ["Soon", HANG]))
    expect(tab.replies.last).to_have_text("Soon")
    tab.is_("running")
    tab.press("Stop")
    expect(tab(".ending")).to_have_text("The reply was stopped.")
    expect(tab(".badge")).to_have_text(["Needs your approval", "Not repeated"])
    expect(tab.button("Stop")).to_be_hidden()
    tab.press("Approve")
    tab.shows([ASKING, again], ["May I?", "Over", "Soon"])
    assert len(server.log.read("refund")) == 1


def test_messages_steer_a_reply_and_are_answered_once(tab, tmp_path):
    first = scripts(["On ", gate("on"), "it.", {"call": "look", "arguments": {}}])
    with scripted_process(tmp_path, str(tmp_path / "turns.db"), "--if-busy", "steer") as server:
        tab.open(server.url).say(first)
        expect(tab.replies).to_have_text("On")
        tab.say(ONE)
        tab.say(TWO)
        expect(tab(".progress.queued")).to_have_count(2)
        (tmp_path / "on").touch()
        tab.shows([first, ONE, TWO], ["On it.", "Two"])
        tab.is_("completed")
        expect(tab(".assistant")).to_have_count(2)
        expect(tab(".ending, .assistant[data-status=superseded] button")).to_have_count(0)


def test_a_reply_that_is_on_hold_says_so_and_can_be_stopped(tab):
    tab.say(scripts([DROP]))
    tab.is_("on hold")
    expect(tab(".progress")).to_contain_text("the model's provider is not answering")
    tab.press("Stop")
    expect(tab(".ending")).to_have_text("The reply was stopped.")
    tab.say(ONE)  # which ends the outage
    tab.is_("completed")


def test_the_script_reasons_and_does_not_deny_a_refund_that_may_be_paid(tab, tmp_path):
    with server_process(tmp_path) as server:
        tab.open(server.url).say("Think, and call it lost")
        tab.page.get_by_text("Reasoning").click()
        expect(tab(".reasoning")).to_contain_text("They would like to see me think.")
        tab.press("Approve")
        expect(tab(".badge")).to_have_text("Outcome unknown")
        expect(tab.replies.last).to_contain_text("I cannot tell whether the refund was paid.")
        expect(tab.chats).to_have_count(1)


def test_chats_are_listed_opened_and_deleted(tab, server):
    odd = "ü ber?#%20"
    tab.page.goto(f"{server.url}/#/%C3%BC%20ber%3F%23%2520")
    tab.say(ONE)
    tab.shows([ONE], ["One"])
    assert tab.page.request.get(f"{server.url}/api/chat").json()[0]["id"] == odd
    tab.press("New chat")
    tab.shows([], [])
    tab.say(TWO)
    expect(tab.chats).to_contain_text([TWO, ONE])
    tab.chats.last.click()
    tab.shows([ONE], ["One"])
    tab.press(f"Delete {ONE}")
    with tab.cut_off():
        tab.press("Delete")
        expect(tab.page.get_by_role("dialog")).to_contain_text("The deletion was not confirmed.")
    assert axe_violations(tab.page) == []
    tab.press("Delete")
    expect(tab.chats).to_have_count(1)
    tab.shows([], [])


def test_a_slow_deletion_shows_and_offers_no_keep_once_it_is_too_late(tab):
    hold_two_deletions = """() => {
        let [real, left] = [fetch, 2];
        window.fetch = (url, how) => how?.method !== "DELETE" || left-- <= 0 ? real(url, how)
            : new Promise((go, fail) => (window.held = { send: () => go(real(url, how)), fail }));
    }"""
    dialog = tab.page.get_by_role("dialog")
    tab.say(ONE)
    tab.shows([ONE], ["One"])
    tab.press("New chat")
    tab.shows([], [])
    tab.say(TWO)
    tab.shows([TWO], ["Two"])
    tab.box.fill("A draft")
    tab.page.evaluate(hold_two_deletions)
    tab.press(f"Delete {TWO}")
    tab.press("Delete")
    expect(dialog).to_contain_text("Deleting…")
    expect(tab.button("Keep")).to_have_count(0)
    expect(tab.button("Delete")).to_be_disabled()
    tab.press("Close")
    expect(tab.chats.first).to_contain_text("deleting")
    expect(tab.button("Send")).to_be_disabled()
    tab.page.evaluate("held.fail()")
    expect(dialog).to_contain_text("The deletion was not confirmed.")
    tab.press("Delete")
    tab.press("Close")
    tab.press(f"Delete {ONE}")
    tab.page.evaluate("held.send()")
    tab.shows([], [])
    tab.press("Keep")  # the other deletion has left this question open
    expect(tab.chats).to_contain_text([ONE])
    expect(tab.chats).to_have_count(1)
    with tab.page.expect_request("**/chat/view?*"):
        tab.page.go_back()
    expect(tab.box).to_have_value("")


def test_an_address_that_is_no_chat_says_why_and_offers_a_way_on(tab, server):
    tab.page.goto(f"{server.url}/#a/b")
    expect(tab.notice).to_contain_text("This address opens no chat. The chat's id must fit")
    tab.box.fill(ONE)
    tab.box.press("Enter")
    expect(tab.box).to_have_value(ONE)
    tab.press("New chat")
    expect(tab.notice).to_be_hidden()
    tab.say(ONE)
    tab.shows([ONE], ["One"])


def test_a_long_chat_shows_its_end_and_the_rest_on_request_and_keeps_the_readers_place(tab, server):
    def say_elsewhere(text):
        texts.append(text)
        tab.page.request.post(f"{server.url}/api/chat", data=body(text, str(len(texts)), "long"))

    def stays_while(text, line):
        top = line.bounding_box()["y"]
        say_elsewhere(text)
        expect(tab.replies.last).to_have_text(json.loads(text)[0][0])
        tab.is_("completed")
        assert line.bounding_box()["y"] == pytest.approx(top, abs=1)

    texts = []
    for n in range(53):
        say_elsewhere(scripts([f"Number {n}"]))
    tab.open(f"{server.url}/#long")
    expect(tab.questions).to_have_text(texts[3:])
    expect(tab.replies.last).to_be_in_viewport()
    tab.press("Show earlier messages")
    expect(tab.questions).to_have_text(texts)
    expect(tab.questions.nth(3)).to_be_in_viewport()
    expect(tab.button("Show earlier messages")).to_be_hidden()

    tab.page.reload()
    oldest = tab.page.get_by_text("Number 3", exact=True)
    oldest.scroll_into_view_if_needed()
    stays_while(ONE, oldest)  # which is no longer among the last 50 turns
    tab.say(TWO)
    expect(tab.replies.last).to_have_text("Two")
    tab.is_("completed")
    expect(tab.replies.last).to_be_in_viewport()
    tab("#scroller").evaluate("(it) => it.scrollBy(0, -10)")  # as a slow scroll begins
    stays_while(scripts(["Three"]), tab.page.get_by_text("Two", exact=True))


def test_right_to_left_text_runs_right_to_left(tab):
    def starts_at_the_right(locator):
        script = """(node) => {
            const text = document.createTreeWalker(node, NodeFilter.SHOW_TEXT).nextNode();
            const left = (at) => {
                const range = new Range();
                range.setStart(text, at), range.setEnd(text, at + 1);
                return range.getBoundingClientRect().left;
            };
            return left(0) > left(text.length - 1);
        }"""
        return locator.evaluate(script)

    hello = "שלום!"  # the mark goes to the wrong end unless the paragraph has a direction
    blocks = hello, f"# {hello}", f"- {hello}", f"> {hello}", f"|{hello}|\n|-|", "Hello!"
    tab.say(scripts(["\n\n".join([*blocks, f"`x` {hello}"]), REFUND], ["Over"]))
    tab.page.get_by_label("Reason for denying").fill(hello)
    expect(tab.page.get_by_label("Reason for denying")).to_have_css("direction", "rtl")
    tab.press("Deny")
    tab.is_("completed")
    drawn = tab.replies.first.locator("> *").all()
    directions = [each.evaluate("(it) => getComputedStyle(it).direction") for each in drawn]
    assert directions == [*["rtl"] * 5, "ltr", "rtl"]
    assert starts_at_the_right(tab(".detail").get_by_text(hello, exact=True))
    tab.press("New chat")
    tab.shows([], [])
    tab.box.fill(hello)
    expect(tab.box).to_have_css("direction", "rtl")
    with tab.cut_off():
        tab.press("Send")
        assert starts_at_the_right(tab(".pending .text"))
    tab.is_("failed")  # it is no script
    expect(tab.chats.first).to_contain_text(hello)
    tab.press(f"Delete {hello}")
    for each in tab.questions, tab.chats.first, tab("#doomed"):
        assert starts_at_the_right(each)
    tab.press("Keep")


def test_markup_from_the_user_a_file_and_the_model_stays_text(tab):
    markup = '<img src="x" onerror="throw 1"><button data-action="stop">bold</button>'
    files = [{"name": markup, "mimeType": "text/html", "buffer": markup.encode()}]
    tab("#picker").set_input_files(files)
    tab.say(text := scripts([markup]))
    tab.shows([text], [markup])
    expect(tab.chats).to_contain_text("<img src=")
    with tab.page.expect_download() as download:
        tab(".user").get_by_role("link", name=markup).click()
    assert download.value.path().read_text() == markup
    assert not tab("img, .text button").count()


def test_it_can_be_used_by_keyboard_alone(tab):
    def go_to(name, key="Tab", most=6):
        for _ in range(most):
            tab.page.keyboard.press(key)
            if tab.button(name).evaluate("(button) => button === document.activeElement"):
                return tab.page.keyboard.press("Enter")
        pytest.fail(f"{key} does not reach {name}")

    tab.box.focus()
    tab.page.keyboard.insert_text(scripts([REFUND], ["Hel", HANG]))
    tab.page.keyboard.press("Enter")
    tab.is_("waiting")
    go_to("Approve", "Shift+Tab")
    expect(tab.replies).to_have_text("Hel")
    go_to("Stop", most=2)
    expect(tab.button("Retry")).to_be_enabled()
    expect(tab.box).to_be_focused()
    tab.page.keyboard.press("Tab")
    expect(tab.button("Attach files")).to_be_focused()
    go_to("Retry", "Shift+Tab")
    tab.is_("waiting")


def test_it_fits_and_is_accessible_at_both_sizes_and_in_both_themes(tab):
    tab("#picker").set_input_files([{"name": "a.gif", "mimeType": "image/gif", "buffer": PIXEL}])
    tab.say(scripts([DROP], [MARKDOWN, FAIL]))
    tab.is_("failed")
    tab.say(ASKING)
    tab.is_("waiting")
    expect(tab(".recovery")).to_have_text("Interrupted: the call to the model broke off.")
    expect(tab(".text pre")).to_contain_text('print("<b>long')
    expect(tab(".text strong")).to_have_text("bold")
    expect(tab("td").last).to_have_css("text-align", "right")
    expect(tab.page.get_by_alt_text("a.gif")).to_have_js_property("naturalWidth", 1)
    for size, theme in (LAPTOP, "light"), (LAPTOP, "dark"), (PHONE, "dark"), (PHONE, "light"):
        tab.page.set_viewport_size(size)
        tab.page.emulate_media(color_scheme=theme)
        assert axe_violations(tab.page) == []
        for each in tab("html"), tab("#scroller"):
            assert each.evaluate("(it) => it.scrollWidth <= it.clientWidth")
        for name in "Approve", "Stop", "Send", "New chat":
            expect(tab.button(name)).to_be_in_viewport(ratio=1)
    for opener, content in ("Chats", tab.chats), ("Path through the machine", tab("#path")):
        expect(content).to_be_hidden()
        tab.press(opener)
        expect(content).to_be_in_viewport()
        assert axe_violations(tab.page) == []
        tab.page.keyboard.press("Escape")


def test_a_call_that_is_for_the_staff_has_no_buttons(tab):
    tab.say(scripts([FOR_STAFF], ["Over"]))
    expect(tab(".tool")).to_contain_text("Somebody else decides")
    expect(tab.button("Approve")).to_have_count(0)
