"""Everything that `turnproof draw` says about a plain machine."""

from collections.abc import Mapping

from ..properties.plain.checking import Checked
from .ci import block
from .diagrams.plain import machine
from .page.templates import render


class PlainDrawing:
    def __init__(self, checked: Checked) -> None:
        self.result = checked.result
        self.diagrams = {"machine": machine(checked.reach.outline, checked.blamed).source}

    def documents(self, pictures: Mapping[str, str]) -> dict[str, str]:
        return {
            "README.md": render("plain.md.jinja", result=self.result, block=block),
            "review.html": render("plain.html", result=self.result, pictures=pictures),
        }
