"""The HTML that the server draws for the page."""

from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from turnproof.runtime import Attachment, CallInfo, Exchange, ModelStep, Part
from turnproof.runtime.serve.page.markdown import LONGEST_CHARACTERS, markdown
from turnproof.runtime.serve.page.view import drawn

MARKUP = '"><script>x</script>'
PIECES = [
    *("<script>", "<img src=x onerror=x>", "<pre>", "</p>", "<!--", '"', "&#106;", "\\", "\ud800"),
    *(
        "[",
        "![",
        "](",
        ")",
        "]: ",
        "<",
        ">",
        "javascript:x",
        "data:image/png;,",
        "https://a.example",
    ),
    *("`", "```", "\n", "\n\n", "# ", "> ", "- ", "*", "a|b\n:-|-:\n", " ", "x"),
]
TAGS = "p br h3 a em strong s code pre blockquote ul ol li hr table thead tbody tr th td"


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
@example("![x](https://a.example/secret) [x](JAVASCRIPT:x) [x](/api) [x](https://a.example/\ud800)")
@example('```"onclick="x\nx\n```')
def test_a_models_text_can_run_and_load_nothing(text):
    for tag, attributes in elements(markdown(text)):
        assert tag in TAGS.split()
        assert attributes.keys() <= {"dir", "class", "href", "target", "rel", "title", "tabindex"}
        assert attributes.get("href", "https://").startswith("https://")


def test_a_very_long_text_is_shown_whole_and_plain():
    text = "**<b>" * LONGEST_CHARACTERS
    assert markdown(text) == f'<p class="plain">{text.replace("<b>", "&lt;b&gt;")}</p>'


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("> " * 100 + "Deep", id="quotes"),
        pytest.param("- " * 50 + "Deep", id="lists"),
        pytest.param(f"[a]: https://{'x' * 10_000}\n\n" + "[a] " * 101, id="references"),
        pytest.param(r'[{"note": "*a* \"b\" __init__"}]', id="structured output"),
    ],
)
def test_a_text_that_would_lose_words_or_swell_is_shown_whole_and_plain(text):
    assert unescape(markdown(text)) == f'<p class="plain">{text}</p>'


@pytest.mark.parametrize("text", ["[a](" * 20_000, "a\n\n" * 30_000], ids=["inline", "block"])
def test_a_text_that_takes_too_long_is_shown_whole_and_plain(text, monkeypatch):
    monkeypatch.setattr("turnproof.runtime.serve.page.markdown.LONGEST_CPU_S", 0.001)
    assert markdown(text) == f'<p class="plain">{text}</p>'


def test_nothing_else_that_a_turn_holds_is_markup_either():
    calls = [
        CallInfo(MARKUP, MARKUP, MARKUP, {MARKUP: MARKUP}, status, reason, MARKUP, None, MARKUP)
        for status, reason in [("ok", None), ("denied", "user_denied"), ("awaiting_approval", None)]
    ]
    parts = [
        Part("reasoning", MARKUP),
        Part("source-url", {"url": "javascript:x", "title": MARKUP}),
        Part("source-url", {"url": f"https://a.example/{MARKUP}"}),
        Part("source-document", {"title": MARKUP}),
        Part(f"data-{MARKUP}", MARKUP),
    ]
    files = [Attachment(b"", kind, MARKUP) for kind in ("image/png", "image/svg+xml", MARKUP)]
    steps = [ModelStep(MARKUP, [], calls)]
    turn = Exchange("t", None, MARKUP, MARKUP, None, MARKUP, steps, attachments=files, parts=parts)
    question, reply = drawn(
        turn, "m", [dict.fromkeys(("event", "transition", "state"), MARKUP)], [MARKUP]
    )
    found = elements(question["html"] + reply["html"] + reply["path"])
    assert [tag for tag, _ in found if tag in ("script", "img")] == ["img"]
    links = {attributes["href"][:17] for tag, attributes in found if tag == "a"}
    assert links == {"data:application/", "https://a.example"}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"status": "completed", "finish_reason": "length"}, "cut short at the model"),
        ({"status": "moderating"}, "moderating"),
        ({"status": "blocked", "failure": "That is not allowed."}, "That is not allowed."),
    ],
)
def test_no_reply_looks_complete_that_is_not(fields, words):
    _, reply = drawn(Exchange("t", "m", "Hi", **fields), "m", [], ())
    assert words in reply["html"]
    assert reply["ended"] == (fields["status"] != "moderating")


def test_every_interruption_is_counted_once():
    steps = "wake starting,stall recovering,allow recovering,wake starting,stall recovering,"
    steps += "wake starting,handover recovering"
    path = [dict(zip(("event", "state"), step.split(), strict=True)) for step in steps.split(",")]
    _, reply = drawn(
        Exchange("t", "m", "Hi"), "m", [step | {"transition": ""} for step in path], ()
    )
    assert "the model went silent (2 times), the server handed it over." in reply["html"]


@pytest.mark.parametrize(
    ("ending", "status", "client", "words"),
    [
        ("superseded", "denied", False, "A newer message ended this reply"),
        ("cancelled", "denied", False, "before anybody decided"),
        ("cancelled", "denied", True, "before a client answered"),
        ("cancelled", "error", False, "before this call could finish"),
    ],
)
def test_a_closed_call_says_why(ending, status, client, words):
    call = CallInfo("t-1-0", "id", "refund", {}, status, "turn_ended", "", None, client=client)
    turn = Exchange("t", "m", "Hi", ending, steps=[ModelStep("", [], [call])])
    assert words in drawn(turn, "m", [], ())[1]["html"]


def test_what_a_sub_agent_does_stands_under_its_own_call():
    def made(key, parent=None):
        return CallInfo(key, key, key, {}, "running", None, None, None, parent=parent, progress=1)

    steps = [[made("t-a"), made("t-b")], [made("t-b1", "t-b"), made("t-a1", "t-a")]]
    said = Part("data-sub-agent", {"parent": "t-a", "name": "billing", "text": "Paid"}, step=2)
    turn = Exchange("t", "m", "Hi", steps=[ModelStep("", [], each) for each in steps], parts=[said])
    found = elements(drawn(turn, "m", [], ())[1]["html"])
    order = [a.get("data-target", tag) for tag, a in found if a.get("role") or tag == "details"]
    assert order == ["t-a", "t-a1", "details", "t-b", "t-b1"]
    assert not any(a.get("class") == "result" for _, a in found)  # progress is no result
