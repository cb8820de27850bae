"""The look that all diagrams share, and the one way in which text gets into them."""

import html
from collections.abc import Iterable
from hashlib import sha256
from textwrap import wrap

from graphviz import Digraph

INK, GREY, FAINT, PAPER = "#1f2328", "#59636e", "#afb8c1", "#f6f8fa"
BLUE, GREEN, RED, AMBER = "#0a4fa8", "#1a7f37", "#cf222e", "#9a6700"
TINT = {BLUE: "#ddecff", GREEN: "#dafbe1", RED: "#ffebe9", AMBER: "#fff8c5", GREY: "#eaeef2"}
WHITE = "#ffffff"
IN_THE_DARK = {
    **{WHITE: "#0d1117", PAPER: "#161b22", FAINT: "#656c76", GREY: "#a5aeba", INK: "#e6edf3"},
    **{BLUE: "#79c0ff", GREEN: "#56d364", RED: "#ff938a", AMBER: "#e3b341"},
    **{TINT[BLUE]: "#102a4c", TINT[GREEN]: "#0f2f1b", TINT[RED]: "#3d1418"},
    **{TINT[AMBER]: "#33280a", TINT[GREY]: "#262c36"},
}


def canvas(**attributes: str) -> Digraph:
    font = {"fontname": "Arial,Helvetica,sans-serif", "fontsize": "13", "fontcolor": INK}
    return Digraph(
        graph_attr=font | {"bgcolor": WHITE, "pad": "0.1", "tooltip": " "} | attributes,
        node_attr=font | {"shape": "box", "style": "rounded,filled", "tooltip": " "},
        edge_attr=font | {"color": GREY, "arrowsize": "0.8", "tooltip": " "},
    )


def token(state: str) -> str:
    """Returns the CSS class by which the review page finds a state and its outgoing labels."""
    return f"at_{sha256(state.encode(errors='replace')).hexdigest()[:8]}"


def escape(words: str) -> str:
    """Escapes a label, in which Graphviz reads markup and then expands `\\N` and the like."""
    printable = "".join(char if char.isprintable() else " " for char in words)
    return html.escape(printable).replace("\\", "\\\\")


def text(words: str, colour: str = INK, *, size: int = 13, tag: str = "", width: int = 40) -> str:
    """Returns markup for wrapped text. `tag` is B for bold, I for italic or S for struck out."""
    lines = (
        line for part in words.split("\n") for line in wrap(part, width, break_long_words=False)
    )
    markup = "<BR/>".join(map(escape, lines)) or " "
    markup = f"<{tag}>{markup}</{tag}>" if tag else markup
    return f'<FONT COLOR="{colour}" POINT-SIZE="{size}">{markup}</FONT>'


def cell(markup: str, **attributes: str) -> str:
    written = "".join(f' {name.upper()}="{escape(value)}"' for name, value in attributes.items())
    return f"<TD{written}>{markup}</TD>"


def table(rows: Iterable[str], padding: int = 2) -> str:
    """Returns a label with these rows, each of them one or more cells."""
    body = "".join(f"\n\t\t<TR>{row}</TR>" for row in rows)
    return f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="{padding}">{body}</TABLE>>'
