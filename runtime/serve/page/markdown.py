"""A model's Markdown as HTML. Its own tags stay text, and it can make the browser load nothing."""

import re
import time
from contextlib import suppress

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markupsafe import Markup

# Past any of these a text stays plain, since a growing reply is drawn many times.
LONGEST_CHARACTERS = 100_000
LONGEST_CPU_S = 1  # a short table can stand for 65,000 empty cells
LINK_CHARACTERS = 1_000_000  # each use of a reference repeats its address
DEEPEST = 90  # the parser drops what is nested 100 deep
JSON = re.compile(r'\s*[{\[][\s{\[]*"')  # structured output, whose * and \ Markdown would eat
SURROGATE = re.compile("[\ud800-\udfff]")


class _TooMuch(Exception):
    pass


def is_link(url: str) -> bool:
    return url.lower().startswith(("https://", "http://", "mailto:"))


def markdown(text: str) -> Markup:
    if len(text) <= LONGEST_CHARACTERS and not JSON.match(text):
        with suppress(_TooMuch):
            source = SURROGATE.sub("\ufffd", text)  # a link with one cannot be encoded
            html = _parser.render(source, {"until": time.thread_time() + LONGEST_CPU_S})
            return Markup(re.sub(r"<(pre|table)\b", r'<\1 tabindex="0"', html))  # these scroll
    return Markup('<p class="plain">{}</p>').format(text)


def _keep_limits(state: StateBlock | StateInline, *_: object) -> bool:
    """A rule that is tried before all others, and never matches."""
    if state.level > DEEPEST or time.thread_time() > state.env["until"]:
        raise _TooMuch
    return False


def _fit_into_page(state: StateCore) -> None:
    link_characters = 0
    for token in (each for block in state.tokens for each in (block, *(block.children or ()))):
        if token.type.startswith("heading_"):  # below the page's own
            token.attrs, token.tag = {"class": token.tag} if token.nesting > 0 else {}, "h3"
        elif style := token.attrs.pop("style", None):  # which the page's policy forbids
            token.attrs["class"] = str(style).removeprefix("text-align:")
        elif token.type == "link_open":
            link_characters += sum(len(str(value)) for value in token.attrs.values())
            token.attrs |= {"target": "_blank", "rel": "noreferrer"}
        # A block takes its direction from its first letters, skipping what has its own `dir`.
        if token.type == "code_inline":
            token.attrs["dir"] = "ltr"
        elif token.block and token.level == 0 and token.nesting > 0:
            token.attrs["dir"] = "auto"
    if link_characters > LINK_CHARACTERS:
        raise _TooMuch


_parser = MarkdownIt("js-default", {"html": False, "breaks": True}).disable("image")
_parser.validateLink = is_link
_parser.block.ruler.before("table", "keep_limits", _keep_limits, {"alt": ["reference"]})
_parser.inline.ruler.before("text", "keep_limits", _keep_limits)
_parser.core.ruler.push("fit_into_page", _fit_into_page)
