"""Everything that `turnproof draw` says, before Graphviz lays any of it out."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

from ..checker.checking import Check
from ..checker.model import Subject
from ..properties.subject import DesignSubject
from .ci import block
from .design_view import DesignView
from .diff.comparison import Diff
from .machine_view import MachineView
from .page.content import Content
from .page.packing import DATA_BYTES
from .page.play import games
from .page.templates import render
from .view import View

STEP_BYTES = 2_500  # of a counterexample, as markup and as data


def view_of(subject: Subject) -> View:
    return DesignView(subject) if isinstance(subject, DesignSubject) else MachineView(subject)


class Drawing:
    def __init__(self, check: Check, base: View | None = None, diff: Diff | None = None) -> None:
        """The check must have kept its graphs."""
        self.result, self._check, self._view = check.result, check, view_of(check.subject)
        self._content = replace(self._view.content(check, base, bool(diff)), diff=diff)
        self.diagrams = dict(self._content.diagrams)
        """DOT, by the name of the picture."""
        if diff and (diff.edits["Transitions"] or diff.edits.get("States")):
            self.diagrams["changes"] = diff.picture().source

    def documents(self, pictures: Mapping[str, str]) -> dict[str, str]:
        """Returns the documents' text by file name, given the SVG of each diagram."""
        readme = render("README.md.jinja", page=self._content, block=block)
        return {"README.md": readme, "review.html": self.page(pictures.__getitem__)}

    def page(self, picture: Callable[[str], str]) -> str:
        return render("review.html", page=self._playable, picture=picture, drawn=self.diagrams)

    @cached_property
    def _playable(self) -> Content:
        room = DATA_BYTES - STEP_BYTES * sum(len(walk.steps) for walk in self._content.walks)
        with self._check.subject.checking():
            return replace(self._content, games=games(self._view, self._check, room))
