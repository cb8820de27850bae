"""The chat page as its user sees it, for tests in Chromium."""

import itertools
from contextlib import contextmanager
from urllib.parse import quote

from browser import chromium_page
from playwright.sync_api import expect
from serving import scripted_process

expect.set_options(timeout=60_000)
PHONE, LAPTOP = {"width": 360, "height": 740}, {"width": 1200, "height": 700}
_chats = itertools.count()


class Tab:
    def __init__(self, page):
        self.page = page
        page.emulate_media(reduced_motion="reduce")  # an animation keeps a core busy
        self.box = page.get_by_label("Message", exact=True)
        self.notice = page.locator("#notice")
        self.questions = page.locator(".user .text")
        self.replies = page.locator(".assistant .text")
        self.unsent = page.locator(".pending")
        self.chats = page.get_by_role("navigation").get_by_role("link")

    def open(self, url):
        self.page.goto(url)
        return self

    def another(self, url=None):
        tab = Tab(self.page.context.new_page()).open(url or self.page.url)
        expect(tab.button("Send")).to_be_enabled()
        return tab

    def __call__(self, selector):
        return self.page.locator(selector)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def say(self, text):
        self.box.fill(text)
        self.press("Send")

    def is_(self, status):
        expect(self.page.get_by_role("status")).to_have_text(status)

    def shows(self, questions, replies):
        """Exactly these, stored, and nothing on its way."""
        expect(self.replies).to_have_text(replies)
        expect(self.questions).to_have_text(questions)
        expect(self.unsent).to_have_count(0)

    def stored(self):
        """The history, by the public route."""
        fetch = "fetch(`api/chat/${location.hash.slice(1)}/messages`).then((it) => it.json())"
        return self.page.evaluate(fetch)

    def sign_in(self, name):
        self.page.context.add_cookies(
            [{"name": "user", "value": name, "domain": "127.0.0.1", "path": "/"}]
        )

    @contextmanager
    def answering_posts(self, answer):
        """Stands between the server and every tab. Yields the requests that it has met."""
        met = []

        def meet(route):
            if route.request.method == "GET":
                return route.continue_()
            met.append(route.request)
            return answer(route)

        self.page.context.route("**/api/chat**", meet)
        self.page.context.route("**/api/chat/**", meet)
        try:
            yield met
        finally:
            self.page.context.unroute_all(behavior="wait")

    def cut_off(self):
        return self.answering_posts(lambda route: route.abort())


@contextmanager
def browser_and_server(folder, **policy):
    """The server runs `serving.respond`, and takes its callers from a cookie."""
    store, access = str(folder / "turns.db"), ["--authorize", "serving:by_cookie"]
    access += "--may-decide", "serving:unless_staff"
    with (
        chromium_page(**LAPTOP) as page,
        scripted_process(folder, store, *access, **policy) as server,
    ):
        yield page, server


@contextmanager
def no_chats_yet(page, server):
    """It loads the page only if it must, since that costs more than most tests do."""
    if server.process.poll() is not None:  # an earlier test has failed while it was down
        server.start()
    tab = Tab(page)
    for chat in page.request.get(f"{server.url}/api/chat").json():
        page.request.delete(f"{server.url}/api/chat/{quote(chat['id'])}")
    server.log.file.write_text("")
    tab.open(f"{server.url}/#chat-{next(_chats)}")
    expect(tab("#hint")).to_be_visible()
    expect(tab.chats).to_have_count(0)
    yield tab
    for other in page.context.pages[1:]:
        other.close()
