"""Post-processes Graphviz's SVG: a dark theme, and labels that fit the viewer's font."""

import re
from itertools import product

from .style import IN_THE_DARK

NUMBER = r"(-?[\d.]+)"
MEASURED = re.compile(
    rf'"pt": \[{NUMBER},\s*{NUMBER}\],\s*"align": "\w",\s*"width": {NUMBER}'
)  # a text, in Graphviz's JSON
TEXT = re.compile(rf'<text[^>]*? x="{NUMBER}" y="{NUMBER}"')
THEME = "".join(
    f'.diagram [{paint}="{light}"]{{{paint}:{dark}}}'
    for light, dark in IN_THE_DARK.items()
    for paint in ("fill", "stroke")
)


def finished(document: str, measures: str) -> str:
    """Styles an SVG and drops its prologue, so that it serves both as a file and inside a page."""
    svg = document[document.index("<svg") :].replace("\r\n", "\n")
    opening, rest = _fitted(svg, measures).split(">", 1)
    style = f"<style>@media (prefers-color-scheme:dark){{{THEME}}}</style>"
    return f'{opening} class="diagram">\n{style}{rest}'


def _fitted(svg: str, measures: str) -> str:
    """Holds each text to the width that the layout left for it."""
    widths = {_spot(x, y): float(width) for x, y, width in MEASURED.findall(measures)}

    def fit(text: re.Match[str]) -> str:
        x, y = _spot(text[1], text[2])
        near = product((x, x - 1, x + 1), (-y, -y - 1, -y + 1))  # the two formats round apart
        width = next(filter(None, map(widths.get, near)), None)
        held = f' textLength="{width:g}" lengthAdjust="spacingAndGlyphs"' if width else ""
        return text[0] + held

    return TEXT.sub(fit, svg)


def _spot(x: str, y: str) -> tuple[int, int]:
    return round(float(x)), round(float(y))
